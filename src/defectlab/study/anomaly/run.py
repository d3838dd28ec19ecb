"""Running one variant of the Gaussians paper on each of its data sets."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.duplicates import Rows
from defectlab.data.prepared import Prepared
from defectlab.data.splits import Round, rounds
from defectlab.evaluation.pixels import Map
from defectlab.evaluation.thresholds import Calibration
from defectlab.methods.anomaly.maps import AnomalyMaps
from defectlab.methods.anomaly.settings import Detector
from defectlab.progress import progress
from defectlab.study.anomaly.cache import cached_distances
from defectlab.study.anomaly.examples import examples
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.anomaly.trial import Trial, good_sides
from defectlab.study.profiles import DETECTOR_ROLES
from defectlab.study.project import Project
from defectlab.study.runs import Run, listed


def share_of(rows: Rows, fraction: float, seed: int) -> Rows:
    """A seed's smaller shares lie within its larger ones. A covariance needs two images."""
    count = max(2, round(fraction * len(rows)))
    return np.sort(np.random.default_rng(seed).permutation(rows)[:count])


def detector_trial(
    settings: Detector,
    calibration: Calibration,
    data: Prepared,
    sides: Round,
    seed: int,
    cache: Path,
) -> Trial:
    good, held_out = good_sides(data, sides)
    fit, query = share_of(good, settings.fraction, seed), np.r_[held_out, sides.test]
    distances = cached_distances(cache, data, settings, fit, query, seed)
    calibrating, testing = range(len(held_out)), range(len(held_out), len(query))
    maps = AnomalyMaps(settings, distances, data.size, calibrating, testing)
    places = {row: place for place, row in enumerate(query)}

    def scored(row: int) -> tuple[float, Map]:
        anomaly_map = maps[places[row]]
        return maps.score(places[row], anomaly_map), anomaly_map

    return Trial(scored, calibration, data, sides, seed, fit)


def evaluate(
    trial_of: Callable[[Round, int], Trial], data: Prepared, seeds: list[int], photos: bool
) -> Outcome:
    plan = [(seed, sides) for seed in seeds for sides in rounds(data.split, seed)]
    for _, sides in plan:
        good_sides(data, sides)  # fail now, not minutes in
    first_seed, tested = [], []
    for seed, sides in progress(plan, f"{data.name} fits"):
        trial = trial_of(sides, seed)
        tested.append(trial.test())
        if seed == seeds[0]:
            first_seed.append(trial)
    tables, pixels = zip(*tested, strict=True)
    pictures = examples(first_seed, pd.concat(tables[: len(first_seed)]), photos)
    return Outcome(pd.concat(tables, ignore_index=True), np.concatenate(pixels), pictures)


def run_variant(project: Project, variant: str) -> Run[Outcome]:
    settings = listed(project.settings.gaussians.variants, variant)
    sets = [project.prepared(role) for role in DETECTOR_ROLES if role in project.roles]
    facts = {
        "settings": settings.model_dump(),
        "calibration": project.settings.calibration.model_dump(),
        "seeds": project.detector_seeds,
    }
    run = Run[Outcome](project, "gaussians", variant, facts)

    def outcome(data: Prepared) -> Outcome:
        calibration = project.settings.calibration
        trial = partial(detector_trial, settings, calibration, data, cache=project.cache)
        return evaluate(trial, data, project.detector_seeds, photos=variant == "main")

    run.attempt(sets, lambda: {data.name: outcome(data) for data in sets})
    return run
