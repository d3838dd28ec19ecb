"""A detector's metrics, from its scores by image and its pixel counts by part."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from defectlab.evaluation.intervals import Floats, resampling_weights
from defectlab.evaluation.ranking import PRO_LIMIT, Counts, aupro, auroc, average_precision


def fold_metrics(images: pd.DataFrame, pixels: Counts, resample: bool) -> dict[str, Floats]:
    """`pixels` holds `PixelBins.count` summed for each group of `images`, in sorted order."""
    part = np.unique(images.group, return_inverse=True)[1]
    defective = images.defective.to_numpy(bool)
    # Resampled by what they hold, so that every draw has both good and defective images.
    strata = list(images.groupby(part).defective.agg(frozenset))
    weights = resampling_weights(strata, images.fold.iloc[0])[: None if resample else 1]

    each = weights[:, part]
    rank = np.unique(images.score, return_inverse=True)[1]
    by_rank = np.zeros((2, rank.max() + 1, len(weights)))
    np.add.at(by_rank, (defective.astype(int), rank), each.T)
    good_images, defective_images = by_rank.swapaxes(1, 2)
    good, defects, regions = (weights @ pixels[:, kind] for kind in range(3))
    rejected = (images.score > images.threshold).to_numpy()

    def mean(values: Floats, among: np.ndarray | slice = slice(None)) -> Floats:
        return each[:, among] @ values[among] / each[:, among].sum(axis=1)  # type: ignore[no-any-return]

    return {
        "image_auroc": auroc(good_images, defective_images),
        "image_ap": average_precision(good_images, defective_images),
        "pixel_auroc": auroc(good, defects),
        "pixel_ap": average_precision(good, defects, binned=True),
        "aupro": aupro(good, regions),
        "recall": mean(rejected, defective),
        "false_reject_rate": mean(rejected, ~defective),
        "false_regions": mean(images.false_regions.to_numpy()),
    }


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
