"""Segmentation metrics from pooled confusion counts."""

import numpy as np

from defectlab.data.images import Pixels
from defectlab.evaluation.ranking import Counts


def confusion(truth: Pixels, predicted: Pixels, classes: int) -> Counts:
    """(true class, predicted class). `classes` counts the background."""
    pairs = truth.astype(np.intp) * classes + predicted
    return np.bincount(pairs.ravel(), minlength=classes**2).reshape(classes, classes).astype(float)


def mean_iou(counts: Counts) -> Counts:
    """Over the classes that are present or predicted, background included."""
    overlap = counts.diagonal(axis1=-2, axis2=-1)
    union = counts.sum(axis=-1) + counts.sum(axis=-2) - overlap
    iou = np.divide(overlap, union, out=np.full(union.shape, np.nan), where=union > 0)
    result: Counts = np.nanmean(iou, axis=-1)
    return result
