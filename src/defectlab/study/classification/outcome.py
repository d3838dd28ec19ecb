"""A classifier's metrics. Its counts have the axes (line, true class, predicted class)."""

from defectlab.data.images import GOOD
from defectlab.evaluation.classification import class_metrics
from defectlab.evaluation.intervals import image_weights
from defectlab.study.networks.outcome import Draws, NetworkOutcome


class Outcome(NetworkOutcome):
    score_name = "accuracy"

    @property
    def names(self) -> list[str]:
        return [GOOD, *self.classes]

    def resampled(self) -> Draws:
        return {
            seed: class_metrics(self.counts[images.index], image_weights(images), self.names)
            for seed, images in self.images.groupby("seed", sort=False)
        }

    def trivial(self, metric: str) -> tuple[str, float]:
        """Always giving the most common answer."""
        shares = self.images.label.value_counts(normalize=True)
        return (metric, 1 / len(shares)) if metric == "mean_recall" else ("accuracy", shares.max())
