"""A detector's metrics, from its scores by image and its pixel counts by part."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from defectlab.evaluation.intervals import Floats, resampling_weights
from defectlab.evaluation.ranking import PRO_LIMIT, Counts, aupro, auroc, average_precision


def image_metrics(images: pd.DataFrame, weights: Floats) -> dict[str, Floats]:
    """`weights` (draw, image) says how each image counts. What the images cannot tell is absent."""
    defective, rejected = images.defective.to_numpy(bool), images.rejected.to_numpy(bool)
    found = {}
    if defective.any() and not defective.all():
        rank = np.unique(images.score, return_inverse=True)[1]
        by_rank = np.zeros((2, rank.max() + 1, len(weights)))
        np.add.at(by_rank, (defective.astype(int), rank), weights.T)
        sides = by_rank.swapaxes(1, 2)
        found = {"image_auroc": auroc(*sides), "image_ap": average_precision(*sides)}
    for name, among in (("recall", defective), ("false_reject_rate", ~defective)):
        if among.any():
            found[name] = weights @ (rejected & among) / (weights @ among)
    return found


def pixel_metrics(pixels: Counts, weights: Floats) -> dict[str, Floats]:
    """`pixels` holds `PixelBins.count` summed by group, and `weights` is (draw, group)."""
    good, defects, regions = (weights @ pixels[:, kind] for kind in range(3))
    return {
        "pixel_auroc": auroc(good, defects),
        "pixel_ap": average_precision(good, defects, binned=True),
        "aupro": aupro(good, regions),
    }


def fold_metrics(images: pd.DataFrame, pixels: Counts, resample: bool) -> dict[str, Floats]:
    """`pixels` runs through the groups of `images` in sorted order."""
    part = np.unique(images.group, return_inverse=True)[1]
    # Resampled by what they hold, so that every draw has both good and defective images.
    strata = list(images.groupby(part).defective.agg(frozenset))
    weights = resampling_weights(strata, images.fold.iloc[0])[: None if resample else 1]
    each = weights[:, part]
    return (
        image_metrics(images.assign(rejected=images.score > images.threshold), each)
        | pixel_metrics(pixels, weights)
        | {"false_regions": each @ images.false_regions.to_numpy() / each.sum(axis=1)}
    )


def seed_metrics(
    folds: Iterable[tuple[pd.DataFrame, Counts]], resample: bool = True
) -> dict[str, Floats]:
    """The mean over folds. Each fold has its own model, so their scores are never pooled."""
    each = [fold_metrics(images, pixels, resample) for images, pixels in folds]
    return {name: np.mean([fold[name] for fold in each], axis=0) for name in each[0]}


def chance(images: pd.DataFrame, pixels: Counts) -> dict[str, float]:
    """What giving every image and pixel the same score would get."""
    return {
        "image_auroc": 0.5,
        "image_ap": float(images.defective.mean()),
        "pixel_auroc": 0.5,
        "pixel_ap": float(pixels[:, 1].sum() / pixels[:, :2].sum()),
        "aupro": PRO_LIMIT / 2,
    }
