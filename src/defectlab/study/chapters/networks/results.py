"""The recorded runs of a network paper's variants: a row for each variant and data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from defectlab.data.images import GOOD
from defectlab.data.prepared import read_split, split_digest
from defectlab.data.splits import DROPPED, TEST
from defectlab.errors import DefectlabError
from defectlab.evaluation.intervals import Estimate
from defectlab.storage import read_json
from defectlab.study.claims import undertrained
from defectlab.study.families import FAMILIES
from defectlab.study.project import Project
from defectlab.study.records import read_facts, read_table

# These say where and how often a network runs, not what it is.
PLACING = ("data", "optional", "seeds")


def reached_stop(outcome: Any, settings: dict[str, Any]) -> bool:
    """Whether every seed reached a score at which it was meant to stop."""
    return bool(outcome.course.best.min() >= settings.get("stop", inf))


def unfinished_curve(outcome: Any, settings: dict[str, Any]) -> list[float]:
    """The mean validation scores of a run that its budget ended. Any other has none."""
    if not hasattr(outcome, "curves") or reached_stop(outcome, settings):
        return []
    return list(outcome.curves.groupby("step").score.mean())


@dataclass(eq=False)
class Row:
    name: str
    dataset: str
    settings: dict[str, Any]
    costs: dict[str, float]
    found: Any  # its family's Outcome, or None
    missing: str  # why nothing was found

    @property
    def outcome(self) -> Any:
        assert self.found, self.missing
        return self.found

    @property
    def seeds(self) -> list[int]:
        return list(self.outcome.draws)

    def has(self, metric: str) -> bool:
        return self.found is not None and metric in self.found.by_seed

    def shared_seeds(self, other: Row) -> list[int]:
        return [seed for seed in self.seeds if seed in other.seeds]

    def estimate(self, metric: str, seeds: Sequence[int] = ()) -> Estimate:
        found: Estimate = self.outcome.estimate(metric, seeds)
        return found

    def minus(self, other: Row, metric: str) -> Estimate:
        seeds = self.shared_seeds(other)
        return self.estimate(metric, seeds) - other.estimate(metric, seeds)

    @property
    def stopped(self) -> bool:
        return reached_stop(self.outcome, self.settings)

    def undertrained(self, metric: str) -> str:
        if not self.costs["parameters"]:
            return ""  # a control that learns nothing is as good as it gets
        skill, trivial = self.outcome.trivial(metric)
        curve = unfinished_curve(self.outcome, self.settings)
        reason = undertrained(self.estimate(skill), trivial, curve)
        return reason and f"{self.name} {reason}"


def described(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in PLACING}


class Results:
    def __init__(self, project: Project, paper: str) -> None:
        self.paper, self.tolerance = paper, project.settings.claims.tolerance
        measured = project.run("costs", paper)
        self.machine = read_facts(measured)
        costs = read_table(measured / "record" / "costs.csv").set_index(["variant", "dataset"])
        self.rows: list[Row] = []
        self.runs: list[dict[str, Any]] = []
        self.sets: dict[str, Any] = {}
        self.roles: dict[str, str] = {}
        self.rarest_class: dict[str, str] = {}  # the one in the fewest training images
        for name, settings in project.settings.network_papers[paper].variants.items():
            run = project.run(paper, name)
            facts: dict[str, Any] = {
                "settings": settings.model_dump(),
                "not_run": "not trained yet",
            }
            if (run / "record").exists():
                self.runs.append(facts := read_facts(run))
            missing = facts.get("not_run", "")
            for role, data in project.cast(paper, settings.data).items():
                self.add_set(project, role, data.set, name, facts)
                found = None if missing else FAMILIES[paper].outcome.load(run / "record", data.set)
                if (name, data.set) not in costs.index:
                    raise DefectlabError(f"{name} has not been measured. Run `make update`.")
                own = costs.loc[name, data.set].to_dict()
                self.rows.append(
                    Row(name, data.set, described(facts["settings"]), own, found, missing)
                )
        self.main = next(row for row in self.rows if row.name == "main")
        if not self.main.found:
            raise DefectlabError(f"{paper}'s main has not been trained. Run `make update`.")

    def add_set(
        self, project: Project, role: str, dataset: str, variant: str, facts: dict[str, Any]
    ) -> None:
        splits = project.data("splits", role)
        if dataset not in self.sets:
            self.sets[dataset], self.roles[dataset] = read_json(splits / "manifest.json"), role
            split = read_split(splits)
            labels = split.label[~split.fold.isin([TEST, DROPPED]) & (split.label != GOOD)]
            counts = labels.str.split("+").explode().value_counts()
            self.rarest_class[dataset] = min(counts.index, key=counts.get, default="")
        if "data" in facts and facts["data"].get(dataset, {}).get("digest") != split_digest(splits):
            raise DefectlabError(f"{variant} ran on other data than {splits}. Run `make update`.")

    def find(self, dataset: str, wanted: dict[str, Any]) -> Row | None:
        """Found by settings, not name, so that an edited variant cannot answer the wrong claim.

        What `wanted` does not name must be as in main. `...` allows any value.
        """
        wanted = self.main.settings | wanted
        return next(
            (
                row
                for row in self.rows
                if row.dataset == dataset
                and all(wanted.get(key, ...) in (..., own) for key, own in row.settings.items())
            ),
            None,
        )

    def everywhere(self, wanted: dict[str, Any]) -> list[Row]:
        return [row for dataset in self.sets if (row := self.find(dataset, wanted))]

    def changes(self, row: Row, reference: Row) -> dict[str, Any]:
        return {k: v for k, v in row.settings.items() if v != reference.settings.get(k)}
