"""How a detector did on one data set: all that chapters and tables are drawn from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from defectlab.evaluation.anomaly import chance, seed_metrics
from defectlab.evaluation.intervals import Estimate, Floats
from defectlab.evaluation.ranking import Counts
from defectlab.study.records import read_table, write_table


@dataclass
class Outcome:
    images: pd.DataFrame  # a line for each seed and test image
    pixels: Counts  # (group, kind, bin): fit by fit as in `images`, and groups sorted within a fit
    examples: dict[str, Any]

    def save(self, folder: Path, name: str) -> None:
        write_table(folder / f"{name}.csv.gz", self.images)
        np.savez_compressed(
            folder / f"{name}.npz",
            counts=self.pixels[:, :2].astype(np.int64),
            region_shares=self.pixels[:, 2].astype(np.float32),
            **self.examples,
        )

    @classmethod
    def load(cls, folder: Path, name: str) -> Outcome:
        images = read_table(folder / f"{name}.csv.gz")
        with np.load(folder / f"{name}.npz") as stored:
            arrays = dict(stored)
        pixels = np.hstack([arrays.pop("counts"), arrays.pop("region_shares")[:, None]])
        return cls(images, pixels, arrays)

    def draws(self, resample: bool) -> dict[int, dict[str, Floats]]:
        folds: dict[int, list[tuple[pd.DataFrame, Counts]]] = {}
        start = 0
        for (seed, _), images in self.images.groupby(["seed", "fold"], sort=False):
            stop = start + images.group.nunique()
            folds.setdefault(seed, []).append((images, self.pixels[start:stop]))
            start = stop
        return {seed: seed_metrics(own, resample) for seed, own in folds.items()}

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        """A line for each seed, a column for each metric."""
        table = pd.DataFrame(self.draws(resample=False)).T.map(lambda draws: draws[0])
        return table.rename_axis("seed")

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        seeds = list(self.draws(resample=True).values())
        return {name: Estimate.over_seeds(np.stack([s[name] for s in seeds])) for name in seeds[0]}

    @property
    def chance(self) -> dict[str, float]:
        return chance(self.images, self.pixels)

    def trivial(self, metric: str) -> tuple[str, float]:
        """Metrics at a threshold have no chance level of their own, and go by pixel AUROC's."""
        skill = metric if metric in self.chance else "pixel_auroc"
        return skill, self.chance[skill]
