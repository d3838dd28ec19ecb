"""Segmentation metrics from confusion counts, whose last axes are (true class, predicted class).

Class 0 is the background. docs/metrics.md defines each metric.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from defectlab.data.images import Pixels
from defectlab.evaluation.intervals import Floats
from defectlab.evaluation.ranking import Counts

Flags = NDArray[np.bool_]


def confusion(truth: Pixels, predicted: Pixels, classes: int) -> Counts:
    """`classes` counts the background."""
    pairs = truth.astype(np.intp) * classes + predicted
    return np.bincount(pairs.ravel(), minlength=classes**2).reshape(classes, classes).astype(float)


def ratio(part: Floats, whole: Floats, empty: float = np.nan) -> Floats:
    result: Floats = np.divide(part, whole, out=np.full(whole.shape, empty, float), where=whole > 0)
    return result


def known_mean(values: Floats) -> Floats:
    """Over the last axis, leaving out what is undefined."""
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


def hits_and_sizes(counts: Counts) -> tuple[Counts, Counts]:
    """For each class, the overlap, and the true and the predicted area added up."""
    return counts.diagonal(axis1=-2, axis2=-1), counts.sum(axis=-1) + counts.sum(axis=-2)


def iou(counts: Counts) -> Floats:
    hits, sizes = hits_and_sizes(counts)
    return ratio(hits, sizes - hits)


def mean_iou(counts: Counts) -> Floats:
    """Over the classes that are present or predicted, background included."""
    return known_mean(iou(counts))


def verdicts(counts: Counts) -> tuple[Flags, Flags]:
    """Whether each image is defective, and whether any of its pixels is flagged."""
    return counts[..., 1:, :].sum(axis=(-2, -1)) > 0, counts[..., 1:].sum(axis=(-2, -1)) > 0


def image_dice(counts: Counts) -> Floats:
    """Over all defect classes of each image at once."""
    hits, sizes = (part[..., 1:].sum(axis=-1) for part in hits_and_sizes(counts))
    return ratio(2 * hits, sizes, empty=1)


def predicting_nothing(counts: Counts) -> Counts:
    nothing = np.zeros_like(counts)
    nothing[..., 0] = counts.sum(axis=-1)
    return nothing


def mask_metrics(counts: Counts, weights: Floats, classes: Sequence[str]) -> dict[str, Floats]:
    """`counts` has a first axis of images, and `weights` (draw, image) says how each counts."""
    pooled = np.tensordot(weights, counts, axes=1)
    hits, sizes = hits_and_sizes(pooled)
    own_hits, own_sizes = (part[:, 1:] for part in hits_and_sizes(counts))
    defective, ious = verdicts(counts)[0], iou(pooled)
    kaggle = ratio(2 * own_hits, own_sizes, empty=1).mean(axis=1)
    return {
        "miou": known_mean(ious),
        "miou_defects": known_mean(ious[:, 1:]),
        "mean_pixel_accuracy": known_mean(ratio(hits, pooled.sum(axis=-1))),
        "dice": known_mean(ratio(2 * hits, sizes)[:, 1:]),
        "dice_image": ratio(weights @ (image_dice(counts) * defective), weights @ defective),
        "dice_kaggle": weights @ kaggle / weights.sum(axis=1),
    } | {f"iou_{name}": ious[:, n] for n, name in enumerate(["background", *classes])}


def verdict_metrics(counts: Counts, weights: Floats) -> dict[str, Floats]:
    """Defective against clean. Empty unless the images hold both."""
    defective, flagged = verdicts(counts)
    if defective.all() or not defective.any():
        return {}
    return {
        "accuracy": weights @ (defective == flagged) / weights.sum(axis=1),
        "recall": ratio(weights @ (defective & flagged), weights @ defective),
        "false_reject_rate": ratio(weights @ (~defective & flagged), weights @ ~defective),
    }
