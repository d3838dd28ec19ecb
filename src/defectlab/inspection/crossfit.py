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
from defectlab.methods.anomaly.features import extract
from defectlab.methods.anomaly.gaussians import Kept, mahalanobis
from defectlab.methods.anomaly.maps import extremes
from defectlab.methods.anomaly.settings import Gaussians
from defectlab.methods.device import placed
from defectlab.progress import progress

FOLDS = 10  # so that each held-out score comes from nearly as many images as the model has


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
    layers = [np.empty((len(every), tap.height, tap.width), np.float32) for tap in taps]
    for fold in progress(folds.unique(), "cross-fitting"):
        held_out = tiles.of(folds.index[folds == fold])
        rest: Rows = np.setdiff1d(every, held_out)
        for layer, tap in zip(layers, taps, strict=True):
            layer[held_out] = mahalanobis(tap, rest, held_out, settings.epsilon)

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
