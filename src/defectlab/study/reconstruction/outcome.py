"""An auto-encoder's metrics: a detector's, and the paper's own. Its counts are a detector's."""

from functools import cached_property

import numpy as np

from defectlab.evaluation.detection import detection_metrics
from defectlab.evaluation.intervals import image_weights
from defectlab.study.anomaly import outcome as anomaly
from defectlab.study.networks.outcome import Draws, NetworkOutcome

ON_REDRAWING = ("last", "defect_residual")  # these ask nothing of its skill at detecting


class Outcome(NetworkOutcome):
    score_name = "SSIM"

    @cached_property
    def as_detector(self) -> anomaly.Outcome:
        return anomaly.Outcome(self.images, self.counts, {})

    def resampled(self) -> Draws:
        found = self.as_detector.draws(resample=True)
        for seed, images in self.images.groupby("seed", sort=False):
            weights, defective = image_weights(images), images.defective.to_numpy()
            left = weights @ images.defect_residual.to_numpy() / (weights @ defective)
            found[seed] |= detection_metrics(images, weights) | {"defect_residual": left}
            found[seed]["validation_ssim"] = np.full_like(left, self.course.best[seed])
        return found

    def trivial(self, metric: str) -> tuple[str, float]:
        """Regions flagged at random overlap no defect, and score an F1 of 0."""
        detector = self.as_detector
        if metric in ON_REDRAWING:  # it starts by drawing each patch flat
            return "validation_ssim", self.curves.groupby(["seed", "fold"]).score.first().mean()
        if metric in detector.chance or "mean_f1" not in self.by_seed:
            return detector.trivial(metric)
        return "mean_f1", 0
