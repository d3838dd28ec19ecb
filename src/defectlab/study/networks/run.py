"""Running one variant of a network paper on each of its data sets."""

import inspect
import pickle
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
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
from defectlab.storage import digest, replacing
from defectlab.study.families import FAMILIES
from defectlab.study.inputs import code_of
from defectlab.study.machine import machine
from defectlab.study.networks.cache import fit_key, trained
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

    def tested(self, sides: Round, seed: int, examples: bool, photos: bool) -> NetworkOutcome:
        """One network's results. They are kept, so a resumed run needs none that it finished."""
        data, settings = self.data, self.settings
        key = digest(
            fit_key(data, settings, sides, seed),
            [sides.fold, sides.test, examples, examples and photos],
            self.calibration.model_dump(),
            code_of(Path(inspect.getfile(type(self))).parent.name),
            machine(settings.precision),  # as the record will name it
        )
        path = self.cache / "tested" / f"{data.name}-{settings.method}-{key}.pickle"
        if not path.exists():
            model = trained(self.model, self.cache, data, settings, sides, seed)
            table, counts = self.test(model, sides, seed)
            own = self.found(
                table.assign(seed=seed, fold=sides.fold),
                counts,
                pd.DataFrame(model.curve).assign(seed=seed, fold=sides.fold),
                data.manifest["classes"],
                self.examples(model, table, photos) if examples else {},
            )
            with replacing(path) as scratch:
                scratch.write_bytes(pickle.dumps(own))
        found: NetworkOutcome = pickle.loads(path.read_bytes())
        return found

    def outcome(self, seeds: list[int], photos: bool) -> NetworkOutcome:
        plan = [(seed, sides) for seed in seeds for sides in self.rounds(seed)]
        for _, sides in plan:
            self.check(sides)  # fail now, not hours in
        each = [
            self.tested(sides, seed, examples=number == 0, photos=photos)
            for number, (seed, sides) in enumerate(progress(plan, f"{self.data.name} runs"))
        ]
        return replace(
            each[0],
            images=pd.concat([own.images for own in each], ignore_index=True),
            counts=np.concatenate([own.counts for own in each]),
            curves=pd.concat([own.curves for own in each], ignore_index=True),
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
