"""Picking the few images that a record keeps for its chapter's pictures."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from defectlab.data.images import Pixels, Size, resize_image, resize_mask
from defectlab.data.prepared import Prepared


def photo_and_truth(data: Prepared, row: int, size: Size) -> dict[str, Pixels]:
    return {
        "photo": resize_image(data.images[row].squeeze(), size),
        "truth": resize_mask(data.masks[row], size),
    }


def spread(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Lines at even distances: examples that no result has a say in."""
    return table.iloc[np.unique(np.arange(1, 2 * count, 2) * len(table) // (2 * count))]


def stacked(
    chosen: Mapping[str, pd.DataFrame], draw: Callable[[int], Mapping[str, Any]]
) -> dict[str, Any]:
    """A record's examples: for each kind of image, the arrays `<kind>_id` and `<kind>_<what>`."""
    arrays = {}
    for kind, images in chosen.items():
        drawn = [draw(row) for row in images.index]
        arrays[f"{kind}_id"] = images.id.to_numpy(str)
        arrays |= {f"{kind}_{what}": np.stack([one[what] for one in drawn]) for what in drawn[0]}
    return arrays


def worst(images: pd.DataFrame, count: int) -> dict[str, pd.DataFrame]:
    """A detector's lowest-scoring defects and highest-scoring good images, one from a group."""
    ranked = images.iloc[np.argsort(images.score / images.threshold, kind="stable")]
    sides = {"missed": ranked[ranked.defective], "alarm": ranked[~ranked.defective][::-1]}
    return {kind: own.drop_duplicates("group").head(count) for kind, own in sides.items()}
