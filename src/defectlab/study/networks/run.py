"""Running one variant of a network paper on each of its data sets."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from defectlab.data.prepared import Prepared
from defectlab.data.splits import TEST, Round, rounds
from defectlab.evaluation.ranking import Counts
from defectlab.evaluation.thresholds import Calibration
from defectlab.methods.model import Model
from defectlab.methods.settings import Learned
from defectlab.progress import progress
from defectlab.study.families import FAMILIES
from defectlab.study.networks.cache import trained
from defectlab.study.networks.outcome import NetworkOutcome
from defectlab.study.project import Project
from defectlab.study.runs import Run, listed

RELEASED_VALIDATION = 0.05  # of the released training side, which has no folds


def rounds_of(data: Prepared, split: str, seed: int) -> list[Round]:
    if split == "clean":
        return rounds(data.split, seed)
    train, test = (np.flatnonzero(data.split.released == side) for side in ("train", "test"))
    held_out = int(np.ceil(RELEASED_VALIDATION * len(train)))
    validation, train = np.split(np.random.default_rng(seed).permutation(train), [held_out])
    return [Round(TEST, np.sort(train), np.sort(validation), test)]


@dataclass
class NetworkExperiment[Fitted: Model[Any, Any]](ABC):
    model: ClassVar[Any]
    found: ClassVar[type[NetworkOutcome]]

    cache: Path
    calibration: Calibration
    settings: Learned
    data: Prepared

    @abstractmethod
    def check(self, sides: Round) -> None:
        """Refuse sides that this network cannot learn from or be tested on."""

    @abstractmethod
    def test(self, model: Fitted, sides: Round, seed: int) -> tuple[pd.DataFrame, Counts]:
        """A line for each test image under its row in the split, and the outcome's counts."""

    @abstractmethod
    def examples(self, model: Fitted, images: pd.DataFrame, photos: bool) -> dict[str, Any]:
        """The kind `typical` is picked by label and name, so every variant shows the same."""

    def rounds(self, seed: int) -> list[Round]:
        return rounds_of(self.data, self.settings.split, seed)

    def outcome(self, seeds: list[int], photos: bool) -> NetworkOutcome:
        data, settings = self.data, self.settings
        plan = [(seed, sides) for seed in seeds for sides in self.rounds(seed)]
        for _, sides in plan:
            self.check(sides)  # fail now, not hours in
        tables, counts, curves, examples = [], [], [], None
        for seed, sides in progress(plan, f"{data.name} runs"):
            model = trained(self.model, self.cache, data, settings, sides, seed)
            table, own = self.test(model, sides, seed)
            tables.append(table.assign(seed=seed, fold=sides.fold))
            counts.append(own)
            curves.append(pd.DataFrame(model.curve).assign(seed=seed, fold=sides.fold))
            if examples is None:
                examples = self.examples(model, table, photos)
        return self.found(
            pd.concat(tables, ignore_index=True),
            np.concatenate(counts),
            pd.concat(curves, ignore_index=True),
            data.manifest["classes"],
            examples or {},
        )


def run_variant(project: Project, paper: str, variant: str) -> Run[NetworkOutcome]:
    family, calibration = FAMILIES[paper], project.settings.calibration
    settings = listed(project.settings.network_papers[paper].variants, variant)
    sets = [project.prepared(role) for role in project.cast(paper, settings.data)]
    seeds = project.seeds[: settings.seeds]
    facts = {"settings": settings.model_dump(), "seeds": seeds}
    if family.calibrated:
        facts["calibration"] = calibration.model_dump()
    run = Run[NetworkOutcome](project, paper, variant, facts)
    photos = variant.startswith("main") and settings.split == "clean"
    experiments = [family.experiment(project.cache, calibration, settings, data) for data in sets]
    run.attempt(sets, lambda: {one.data.name: one.outcome(seeds, photos) for one in experiments})
    return run
