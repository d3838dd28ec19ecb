"""One run among the other methods on its data set."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from defectlab.data.images import GOOD
from defectlab.data.splits import rounds
from defectlab.evaluation.intervals import Estimate
from defectlab.study.chapters.common.recorded import Found
from defectlab.study.chapters.networks.results import unfinished_curve
from defectlab.study.claims import undertrained
from defectlab.study.families import FAMILIES

BALANCED = "balanced_accuracy"


@dataclass(eq=False)
class Standing:
    run: Found
    split: pd.DataFrame

    @property
    def name(self) -> str:
        method: str = self.run.facts["settings"]["method"]
        return self.run.variant if method == "pretrained" else method

    def has(self, metric: str) -> bool:
        return self.run.has("false_reject_rate" if metric == BALANCED else metric)

    def estimate(self, metric: str) -> Estimate:
        if metric != BALANCED:
            return self.run.estimate(metric)
        gap = self.run.estimate("recall") - self.run.estimate("false_reject_rate")
        return Estimate((1 + gap.draws) / 2)

    def undertrained(self, metric: str) -> bool:
        outcome, settings = self.run.outcome, self.run.facts["settings"]
        skill, trivial = outcome.trivial(metric)
        curve = unfinished_curve(outcome, settings)
        return bool(undertrained(self.run.estimate(skill), trivial, curve))

    @property
    def labels(self) -> int:
        """The defective images that it trains on, as the mean over its fits."""
        family = FAMILIES.get(self.run.method)
        supervised = family and family.package in ("supervised", "classification")
        most = self.run.facts["settings"].get("marked") or (np.inf if supervised else 0)
        defective = (self.split.label != GOOD).to_numpy()
        fits = [sides for seed in self.run.facts["seeds"] for sides in rounds(self.split, seed)]
        return round(fmean(min(most, defective[sides.train].sum()) for sides in fits))
