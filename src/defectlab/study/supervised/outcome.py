"""A segmenter's metrics. Its counts have the axes (line, true class, predicted class)."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from defectlab.evaluation.intervals import image_weights
from defectlab.evaluation.segmentation import mask_metrics, predicting_nothing, verdict_metrics
from defectlab.study.networks.outcome import Draws, NetworkOutcome


class Outcome(NetworkOutcome):
    @property
    def draws_masks(self) -> bool:
        return "typical_mask" in self.examples

    @property
    def score_name(self) -> str:
        return "mIoU" if self.draws_masks else "accuracy"

    def resampled(self) -> Draws:
        found = {}
        for seed, images in self.images.groupby("seed", sort=False):
            weights, counts = image_weights(images), self.counts[images.index]
            masks = mask_metrics(counts, weights, self.classes) if self.draws_masks else {}
            found[seed] = masks | verdict_metrics(counts, weights)
        return found

    @cached_property
    def nothing(self) -> pd.Series:
        """What calling every pixel clean scores."""
        return replace(self, counts=predicting_nothing(self.counts)).by_seed.iloc[0]

    def trivial(self, metric: str) -> tuple[str, float]:
        if metric == "accuracy" or not self.draws_masks:
            return "accuracy", max(self.nothing.accuracy, 1 - self.nothing.accuracy)
        return "miou", self.nothing.miou
