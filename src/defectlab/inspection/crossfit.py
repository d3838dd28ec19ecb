"""Fitting a detector on every good image, with a held-out map for each of them too."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from defectlab.data.splits import assign_folds
from defectlab.data.survey import Survey
from defectlab.evaluation.pixels import Map
from defectlab.inspection.framing import Framing
from defectlab.inspection.recipes import Family
from defectlab.inspection.scorers import Detecting, model_kind
from defectlab.inspection.tiling import Tiles
from defectlab.methods.device import placed

FOLDS = 10


def cross_fit(
    family: Family,
    settings: Any,
    found: Survey,
    good: pd.DataFrame,
    framing: Framing,
    tiles: Tiles,
    seed: int,
    folder: Path,
) -> tuple[Detecting, Iterator[Map]]:
    """The maps are made on demand, from files in `folder`."""
    dealt = assign_folds(good, "cross-validate", min(FOLDS, good.group.nunique()))
    folds = [tiles.of(dealt.index[dealt == fold]) for fold in sorted(dealt.unique())]
    torch.manual_seed(seed)
    detector = placed(model_kind(family)(settings, framing.tile, weights=True))
    held_out = detector.fit(tiles.images, folds, seed, folder)

    def heat(row: int) -> Map:
        maps = list(map(held_out, range(*np.searchsorted(tiles.owners, [row, row + 1]))))
        return framing.joined(maps, framing.working_size(found.images[row].size)).numpy()

    return Detecting(detector, knows_good=True), map(heat, good.index)
