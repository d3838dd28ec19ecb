"""How a network did on one data set: all that chapters and tables are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from defectlab.evaluation.intervals import Estimate, Floats, image_weights
from defectlab.evaluation.ranking import Counts
from defectlab.evaluation.segmentation import mask_metrics, predicting_nothing, verdict_metrics
from defectlab.study.records import read_table, write_table

PLATEAU = 0.01  # a validation score this close to a run's best has stopped rising


@dataclass
class Outcome:
    images: pd.DataFrame  # a line for each seed and test image
    counts: Counts  # (line, true class, predicted class)
    curves: pd.DataFrame  # a line for each seed, fold and check
    classes: list[str]
    draws_masks: bool
    examples: dict[str, Any]

    def save(self, folder: Path, name: str) -> None:
        write_table(folder / f"{name}.csv.gz", self.images)
        write_table(folder / f"{name}-curves.csv", self.curves.round(5))
        arrays: dict[str, Any] = self.examples | {
            "classes": self.classes,
            "draws_masks": self.draws_masks,
        }
        np.savez_compressed(folder / f"{name}.npz", counts=self.counts.astype(np.int32), **arrays)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        with np.load(folder / f"{name}.npz") as stored:
            arrays = dict(stored)
        return cls(
            read_table(folder / f"{name}.csv.gz"),
            arrays.pop("counts").astype(float),
            read_table(folder / f"{name}-curves.csv"),
            arrays.pop("classes").tolist(),
            bool(arrays.pop("draws_masks")),
            arrays,
        )

    @cached_property
    def draws(self) -> dict[int, dict[str, Floats]]:
        """Each seed's metrics on the test images, and on resamples of their groups."""
        found = {}
        for seed, images in self.images.groupby("seed", sort=False):
            weights, counts = image_weights(images), self.counts[images.index]
            masks = mask_metrics(counts, weights, self.classes) if self.draws_masks else {}
            found[seed] = masks | verdict_metrics(counts, weights)
        return found

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        """A line for each seed, a column for each metric."""
        return pd.DataFrame(self.draws).T.map(lambda draws: draws[0]).rename_axis("seed")

    def estimate(self, metric: str, seeds: Sequence[int] = ()) -> Estimate:
        return Estimate.over_seeds(np.stack([self.draws[s][metric] for s in seeds or self.draws]))

    @cached_property
    def nothing(self) -> pd.Series:
        """What calling every pixel clean scores."""
        return replace(self, counts=predicting_nothing(self.counts)).by_seed.iloc[0]

    @property
    def steps_to_plateau(self) -> pd.Series:
        """For each seed."""
        best = self.curves.groupby(["seed", "fold"]).score.transform("max")
        level = self.curves[self.curves.score >= best - PLATEAU]
        return level.groupby(["seed", "fold"]).step.min().groupby("seed").mean()
