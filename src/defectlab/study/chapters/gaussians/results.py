"""The recorded runs of the variants that params.yaml lists."""

from dataclasses import dataclass
from typing import Any

from defectlab.errors import DefectlabError
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.claims import undertrained
from defectlab.study.project import Project
from defectlab.study.records import read_facts

# What the paper's text fixes, and its data.
PAPER_SETTINGS = {
    "method": "gaussians",
    "backbone": "efficientnet_b4",
    "strides": [8, 16, 32],
    "fraction": 1.0,
    "fusion": "product",
    "shared": False,
}
PAPER_DATA = {"set": "kolektor-sdd2", "size": [704, 256], "test": "official"}
# Its image and pixel AUROC, by the share of training images.
PAPER_FIGURES = {1.0: (0.987, 0.980), 0.3: (0.983, 0.970), 0.03: (0.967, 0.953)}
PAPER_SQUEEZENET = 0.909


@dataclass
class Variant:
    name: str
    facts: dict[str, Any]
    outcomes: dict[str, Outcome]  # empty if it was not run

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.facts["settings"].items() if key != "optional"}

    def undertrained(self, dataset: str, metric: str) -> str:
        outcome = self.outcomes[dataset]
        skill, trivial = outcome.trivial(metric)
        reason = undertrained(outcome.estimates[skill], trivial)
        return reason and f"{self.name} {reason}"


class Results:
    def __init__(self, project: Project) -> None:
        self.tolerance = project.settings.claims.tolerance
        self.variants = {}
        for name in project.settings.gaussians.variants:
            run = project.run("gaussians", name)
            facts = read_facts(run)
            sets = [] if "not_run" in facts else facts["data"]
            outcomes = {dataset: Outcome.load(run / "record", dataset) for dataset in sets}
            self.variants[name] = Variant(name, facts, outcomes)
        self.main = self.variants["main"]
        self.sets: dict[str, Any] = self.main.facts["data"]
        for variant in self.variants.values():
            if any(variant.facts[key] != self.main.facts[key] for key in ("data", "seeds")):
                raise DefectlabError(
                    f"{variant.name} and main ran on different data or seeds. Run `make update`."
                )

    def stands_in(self, dataset: str) -> bool:
        return any(self.sets[dataset][key] != value for key, value in PAPER_DATA.items())

    def as_in_paper(self, **changes: object) -> Variant | None:
        """Found by settings, not name, so that an edited variant cannot answer the wrong claim."""
        wanted = self.main.settings | PAPER_SETTINGS | changes
        return next((v for v in self.variants.values() if v.settings == wanted), None)

    def changes(self, variant: Variant) -> dict[str, Any]:
        main = self.main.settings
        return {key: value for key, value in variant.settings.items() if value != main.get(key)}

    def changing(self, *keys: str) -> list[Variant]:
        """The finished variants that differ from main in just one of these settings."""
        return [
            variant
            for variant in self.variants.values()
            if variant.outcomes and any(list(self.changes(variant)) == [key] for key in keys)
        ]
