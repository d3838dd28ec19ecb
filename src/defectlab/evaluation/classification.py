"""Metrics of image classes, from counts with the axes (image, true class, predicted class)."""

from collections.abc import Sequence

import numpy as np

from defectlab.evaluation.intervals import Floats
from defectlab.evaluation.ranking import Counts
from defectlab.evaluation.segmentation import known_mean, ratio


def class_metrics(counts: Counts, weights: Floats, names: Sequence[str]) -> dict[str, Floats]:
    """`weights` (draw, image) says how each image counts. An absent class has no recall."""
    pooled = np.tensordot(weights, counts, axes=1)
    hits, sizes = pooled.diagonal(axis1=1, axis2=2), pooled.sum(axis=2)
    recalls = ratio(hits, sizes)
    return {
        "accuracy": hits.sum(axis=1) / sizes.sum(axis=1),
        "mean_recall": known_mean(recalls),
    } | {f"recall_{name}": recalls[:, n] for n, name in enumerate(names) if sizes[0, n]}
