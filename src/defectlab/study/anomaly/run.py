"""Running one variant of the Gaussians paper on each of its data sets."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from defectlab.data.prepared import Prepared
from defectlab.data.splits import rounds
from defectlab.errors import DefectlabError, MissingWeights
from defectlab.methods.anomaly.settings import Detector
from defectlab.methods.device import device
from defectlab.progress import progress
from defectlab.study.anomaly.examples import examples
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.anomaly.trial import Trial, good_sides
from defectlab.study.project import Project
from defectlab.study.records import start_record

ROLES = ("commutator", "tile")


def evaluate(project: Project, settings: Detector, data: Prepared, photos: bool) -> Outcome:
    plan = [(seed, sides) for seed in project.seeds for sides in rounds(data.split, seed)]
    for _, sides in plan:
        good_sides(data, sides)  # fail now, not minutes in
    first_seed, tested = [], []
    for seed, sides in progress(plan, f"{data.name} fits"):
        trial = Trial(settings, project.settings.calibration, data, sides, seed, project.cache)
        tested.append(trial.test())
        if seed == project.seeds[0]:
            first_seed.append(trial)
    tables, pixels = zip(*tested, strict=True)
    pictures = examples(first_seed, pd.concat(tables[: len(first_seed)]), photos)
    return Outcome(pd.concat(tables, ignore_index=True), np.concatenate(pixels), pictures)


@dataclass
class Run:
    project: Project
    variant: str
    facts: dict[str, Any]
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def metrics(self) -> pd.DataFrame:
        """A column for each data set, with the means over seeds."""
        return pd.DataFrame({name: o.by_seed.mean() for name, o in self.outcomes.items()}).round(4)

    def save(self) -> None:
        folder = self.project.run("gaussians", self.variant)
        record = start_record(folder, self.project.root, self.facts, self.metrics().to_dict())
        for name, outcome in self.outcomes.items():
            outcome.save(record, name)


def run_variant(project: Project, variant: str) -> Run:
    variants = project.settings.gaussians.variants
    if variant not in variants:
        raise DefectlabError(f"unknown variant {variant!r}; allowed: {', '.join(variants)}")
    settings = variants[variant]
    sets = [project.prepared(role) for role in ROLES if role in project.roles]
    facts: dict[str, Any] = {
        "device": device().type,
        "settings": settings.model_dump(),
        "calibration": project.settings.calibration.model_dump(),
        "seeds": project.seeds,
        "data": {data.name: {**data.manifest, "digest": data.digest} for data in sets},
    }
    try:
        outcomes = {
            data.name: evaluate(project, settings, data, variant == "main") for data in sets
        }
    except MissingWeights as error:
        if not settings.optional:
            raise MissingWeights(f"{variant}: {error}: {error.__cause__}") from error
        return Run(project, variant, facts | {"not_run": str(error)})
    return Run(project, variant, facts, outcomes)
