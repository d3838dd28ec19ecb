"""Fitting a detector on every good image, with a held-out map for each of them too."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from defectlab.data.splits import cross_fitting_folds
from defectlab.data.survey import Survey
from defectlab.evaluation.pixels import Map
from defectlab.inspection.framing import Framing
from defectlab.inspection.recipes import Recipe
from defectlab.inspection.scorers import Detecting, model_kind
from defectlab.inspection.tiling import Tiles
from defectlab.methods.device import placed
from defectlab.methods.marked import Marked


def cross_fit(
    recipe: Recipe,
    settings: Any,
    found: Survey,
    used: pd.DataFrame,
    framing: Framing,
    tiles: Tiles,
    seed: int,
    folder: Path,
) -> tuple[Detecting, Iterator[Map]]:
    """The maps of the good images are made on demand, from files in `folder`."""
    good, shown = used[~used.defective], tiles.of(used.index[used.defective])
    shown = np.array([row for row in shown if tiles.masks[row].any()], int)
    folds = [tiles.of(rows) for rows in cross_fitting_folds(good)]
    torch.manual_seed(seed)
    detector = placed(model_kind(recipe)(settings, framing.tile, weights=True))
    labels = np.isin(tiles.owners, used.index[used.defective]).astype(int)
    held_out = detector.fit(Marked(tiles.images, tiles.masks, labels, shown), folds, seed, folder)

    def heat(row: int) -> Map:
        maps = [
            held_out(tile).numpy() for tile in range(*np.searchsorted(tiles.owners, [row, row + 1]))
        ]
        return np.asarray(framing.joined(maps, framing.working_size(found.images[row].size)))

    return Detecting(detector, knows_good=True), map(heat, good.index)
