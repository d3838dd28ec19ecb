"""Running one variant of the Gaussians paper on each of its data sets."""

import numpy as np
import pandas as pd

from defectlab.data.prepared import Prepared
from defectlab.data.splits import rounds
from defectlab.methods.anomaly.settings import Detector
from defectlab.progress import progress
from defectlab.study.anomaly.examples import examples
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.anomaly.trial import Trial, good_sides
from defectlab.study.project import Project
from defectlab.study.runs import Run, listed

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


def run_variant(project: Project, variant: str) -> Run[Outcome]:
    settings = listed(project.settings.gaussians.variants, variant)
    sets = [project.prepared(role) for role in ROLES if role in project.roles]
    facts = {
        "settings": settings.model_dump(),
        "calibration": project.settings.calibration.model_dump(),
        "seeds": project.seeds,
    }
    run = Run[Outcome](project, "gaussians", variant, facts)
    photos = variant == "main"
    run.attempt(sets, lambda: {d.name: evaluate(project, settings, d, photos) for d in sets})
    return run
