"""The recorded runs of any method, in one form, so that ours can stand beside the papers'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from defectlab.data.prepared import split_digest
from defectlab.errors import DefectlabError
from defectlab.evaluation.intervals import Estimate
from defectlab.study.anomaly.outcome import Outcome as DetectorOutcome
from defectlab.study.families import FAMILIES
from defectlab.study.networks.outcome import Draws
from defectlab.study.project import Project
from defectlab.study.records import read_facts


@dataclass(eq=False)
class Found:
    method: str
    variant: str
    dataset: str
    facts: dict[str, Any]
    outcome: Any

    @cached_property
    def draws(self) -> Draws:
        own = self.outcome
        draws: Draws = own.draws(resample=True) if isinstance(own, DetectorOutcome) else own.draws
        return draws

    def has(self, metric: str) -> bool:
        return metric in self.outcome.by_seed

    def estimate(self, metric: str, seeds: Sequence[int] = ()) -> Estimate:
        return Estimate.over_seeds(np.stack([self.draws[s][metric] for s in seeds or self.draws]))

    def minus(self, other: Found, metric: str) -> Estimate:
        seeds = [seed for seed in self.draws if seed in other.draws]
        return self.estimate(metric, seeds) - other.estimate(metric, seeds)


def recorded(project: Project, method: str, variant: str) -> Iterator[Found]:
    """One for each data set; none if the variant has not run."""
    run = project.run(method, variant)
    if not (run / "record").exists() or "not_run" in (facts := read_facts(run)):
        return
    kind = FAMILIES[method].outcome if method in FAMILIES else DetectorOutcome
    digests = [split_digest(project.data("splits", role)) for role in project.roles]
    for dataset, data in facts["data"].items():
        if data["digest"] not in digests:
            raise DefectlabError(f"{method}'s {variant} ran on other data. Run `make update`.")
        yield Found(method, variant, dataset, facts, kind.load(run / "record", dataset))


def variants_of(project: Project, method: str) -> list[Found]:
    names = project.settings.network_papers[method].variants
    return [found for name in names for found in recorded(project, method, name)]
