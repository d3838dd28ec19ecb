"""Bootstrap intervals over parts and seeds, paired between runs on the same split."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from defectlab.data.splits import group_kinds

DRAWS = 2000
CONFIDENCE = 0.95

Floats = NDArray[np.float64]


def resampling_weights(strata: Sequence[object], name: str) -> Floats:
    """(1 + DRAWS, unit): how often each unit counts. Row 0 is the sample itself.

    Equal strata and names give equal draws, which is what pairs two runs. A stratum of n draws
    n − 1 (Rao and Wu), as drawing n would understate the spread of the small strata used here.
    """
    rng = np.random.default_rng(crc32(name.encode()))
    weights = np.ones((1 + DRAWS, len(strata)))
    for stratum in dict.fromkeys(strata):
        members = [unit for unit, own in enumerate(strata) if own == stratum]
        if (n := len(members)) > 1:
            weights[1:, members] = rng.multinomial(n - 1, np.full(n, 1 / n), DRAWS) * n / (n - 1)
    return weights


def image_weights(images: pd.DataFrame) -> Floats:
    """(1 + DRAWS, image). Groups are drawn within their class, so every draw has the rare ones."""
    kinds = group_kinds(images)
    weights = resampling_weights(kinds.tolist(), "".join(kinds.index))
    return weights[:, kinds.index.get_indexer(images.group)]


def binomial_interval(hits: int, tries: int) -> tuple[float, float]:
    """Clopper and Pearson's. Unlike a bootstrap, it keeps its width at none and at all."""
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(hits, tries - hits + 1, tail) if hits else 0
    high = betaincinv(hits + 1, tries - hits, 1 - tail) if hits < tries else 1
    return float(low), float(high)


@dataclass(frozen=True)
class Estimate:
    draws: Floats  # the value on the sample, then on each resample

    @classmethod
    def over_seeds(cls, by_seed: Floats) -> Estimate:
        """The mean of (seed, draw), with the seeds resampled too."""
        weights = resampling_weights([None] * len(by_seed), "seeds")
        return cls((weights.T * by_seed).mean(axis=0))

    @classmethod
    def of_mean(cls, by_seed: Floats) -> Estimate:
        """For one value a seed, by Student's t: resampling so few would understate the spread."""
        count = len(by_seed)
        steps = stdtrit(count - 1, (np.arange(DRAWS) + 0.5) / DRAWS) if count > 1 else [0] * DRAWS
        spread = by_seed.std(ddof=count > 1) / np.sqrt(count)
        return cls(by_seed.mean() + spread * np.r_[0, steps])

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.draws - other.draws)

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def low(self) -> float:
        return float(np.quantile(self.draws[1:], (1 - CONFIDENCE) / 2))

    @property
    def high(self) -> float:
        return float(np.quantile(self.draws[1:], (1 + CONFIDENCE) / 2))
