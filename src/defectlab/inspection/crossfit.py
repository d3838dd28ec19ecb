"""Fitting the Gaussians on every good image, with a held-out score for each of them too."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from defectlab.data.duplicates import Rows
from defectlab.data.splits import assign_folds
from defectlab.data.survey import Survey
from defectlab.evaluation.pixels import Map
from defectlab.inspection.framing import Framing
from defectlab.inspection.scorers import Detecting
from defectlab.inspection.tiling import Tiles
from defectlab.methods.anomaly.distances import Floats
from defectlab.methods.anomaly.features import Tap, extract
from defectlab.methods.anomaly.gaussians import Kept, mahalanobis
from defectlab.methods.anomaly.maps import extremes
from defectlab.methods.anomaly.settings import Gaussians
from defectlab.methods.device import placed
from defectlab.progress import progress

FOLDS = 10
REFITTED = 4  # of the folds, to see how distances depend on the number of images


def held_out_distances(tap: Tap, folds: list[Rows], epsilon: float) -> Floats:
    """Each row's, from a fit without its fold, as they would be with as many images as the model.

    Distances fall as images are added, so a threshold from smaller fits would reject too few. How
    fast they fall is measured by thinning some of those fits by the same share once more.
    """
    count = sum(map(len, folds))
    found = np.empty((count, tap.height, tap.width), np.float32)
    rises, thinnings = [], []
    for number, fold in enumerate(progress(folds, "cross-fitting")):
        rest = np.concatenate(folds[number + 1 :] + folds[:number])
        found[fold] = mahalanobis(tap, rest, fold, epsilon)
        fewer = rest[: max(2, len(rest) ** 2 // count)]
        if number < REFITTED and len(fewer) < len(rest):
            ratios = (mahalanobis(tap, fewer, fold, epsilon) + 1e-6) / (found[fold] + 1e-6)
            rises.append(np.log(ratios).mean())
            thinnings.append(np.log(len(rest) / len(fewer)))
    slope = sum(rises) / sum(thinnings) if thinnings else 0
    for fold in folds:
        found[fold] *= (1 - len(fold) / count) ** slope
    return found


def cross_fit(
    settings: Gaussians,
    found: Survey,
    good: pd.DataFrame,
    framing: Framing,
    tiles: Tiles,
    folder: Path,
) -> tuple[Detecting, Iterator[Map]]:
    """The model, and the map of each good image under the folds that lack its group."""
    every = np.arange(len(tiles.owners))
    features = extract(settings.backbone, tiles.images, every, folder, settings.pooling)
    taps = [features[stride] for stride in settings.strides]
    folds = assign_folds(good, "cross-validate", min(FOLDS, good.group.nunique()))
    held_out = [tiles.of(folds.index[folds == fold]) for fold in sorted(folds.unique())]
    layers = [held_out_distances(tap, held_out, settings.epsilon) for tap in taps]

    scorer = placed(Detecting(settings, framing.tile, [], weights=True))
    for gaussians, tap in zip(scorer.gaussians, taps, strict=True):
        assert isinstance(gaussians, Kept)
        gaussians.fit(tap, every, settings.epsilon)

    def distances(tile: int) -> list[torch.Tensor]:
        return [torch.from_numpy(layer[tile]) for layer in layers]

    if settings.scaling == "train":
        enlarged = (scorer.enlarged(distances(tile)) for tile in range(len(every)))
        scorer.ranges = extremes([layer.numpy() for layer in own] for own in enlarged)

    def heat(row: int) -> Map:
        own = range(*np.searchsorted(tiles.owners, [row, row + 1]))
        maps = [scorer.heat(distances(tile)) for tile in own]
        return framing.joined(maps, framing.working_size(found.images[row].size)).numpy()

    return scorer, map(heat, good.index)
