"""How a network did on one data set: all that chapters and tables are drawn from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from defectlab.evaluation.intervals import Estimate, Floats
from defectlab.evaluation.ranking import Counts
from defectlab.study.records import read_table, write_table

PLATEAU = 0.01  # a validation score this close to a run's best has stopped rising

Draws = dict[int, dict[str, Floats]]


@dataclass
class NetworkOutcome(ABC):
    images: pd.DataFrame  # a line for each seed and test image
    counts: Counts  # what its metrics are taken from; docs/records.md gives each family's axes
    curves: pd.DataFrame  # a line for each seed, fold and check
    classes: list[str]  # of defects
    examples: dict[str, Any]

    @property
    @abstractmethod
    def score_name(self) -> str:
        """What its checks measure."""

    @abstractmethod
    def resampled(self) -> Draws:
        """Each seed's metrics on the test images, and on resamples of their groups."""

    @abstractmethod
    def trivial(self, metric: str) -> tuple[str, float]:
        """The metric that shows whether `metric` rests on any skill, and its value without one."""

    def save(self, folder: Path, name: str) -> None:
        write_table(folder / f"{name}.csv.gz", self.images)
        write_table(folder / f"{name}-curves.csv", self.curves.round(5))
        arrays: dict[str, Any] = self.examples | {"classes": self.classes}
        np.savez_compressed(folder / f"{name}.npz", counts=self.counts, **arrays)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        with np.load(folder / f"{name}.npz") as stored:
            arrays = dict(stored)
        return cls(
            read_table(folder / f"{name}.csv.gz"),
            arrays.pop("counts"),
            read_table(folder / f"{name}-curves.csv"),
            arrays.pop("classes").tolist(),
            arrays,
        )

    @cached_property
    def draws(self) -> Draws:
        return self.resampled()

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        """A line for each seed, a column for each metric."""
        return pd.DataFrame(self.draws).T.map(lambda draws: draws[0]).rename_axis("seed")

    def estimate(self, metric: str, seeds: Sequence[int] = ()) -> Estimate:
        return Estimate.over_seeds(np.stack([self.draws[s][metric] for s in seeds or self.draws]))

    @cached_property
    def course(self) -> pd.DataFrame:
        """For each seed: its `best` validation score, the `plateau`'s step, and the `last` step."""
        runs = self.curves.groupby(["seed", "fold"])
        level = self.curves[self.curves.score >= runs.score.transform("max") - PLATEAU]
        plateau = level.groupby(["seed", "fold"]).step.min()
        found = {"best": runs.score.max(), "plateau": plateau, "last": runs.step.max()}
        return pd.DataFrame(found).groupby("seed").mean()
