"""Training a network on most of a folder, with the rest held out for its checks and threshold."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from defectlab.data.duplicates import Rows
from defectlab.data.images import GOOD
from defectlab.data.splits import assign_folds, group_kinds
from defectlab.data.survey import Survey
from defectlab.errors import DefectlabError
from defectlab.inspection.recipes import Recipe
from defectlab.inspection.scorers import SCORERS, Scorer, model_kind
from defectlab.inspection.tiling import Tiles
from defectlab.methods.marked import Marked

FOLDS = 4
CHECKED = {"supervised": 24, "classification": 200, "reconstruction": 200}  # tiles of each kind


def held_out_side(table: pd.DataFrame) -> pd.Series:
    """A quarter of the groups with defects and half of the others, as far as classes allow."""
    if (count := table.group.nunique()) < 2:
        raise DefectlabError("A network needs images to learn from and others to hold out.")
    folds = assign_folds(table, "cross-validate", min(FOLDS, count)).astype(int)
    only_good = table.group.map(group_kinds(table)) == ""
    held_out = (folds == 0) | (only_good & (folds == 2))
    for label in sorted(set(table.label)):
        own = table.label == label
        if held_out[own].all():
            held_out[table.group == table.group[own].iloc[0]] = False
    return held_out


def spaced(rows: Rows, most: int) -> Rows:
    return rows[:: 1 + len(rows) // (most + 1)]


def train_network(
    recipe: Recipe,
    settings: Any,
    found: Survey,
    held_out: pd.Series,
    tiles: Tiles,
    seed: int,
    folder: Path,
) -> Scorer:
    family = recipe.family
    labels = pd.Index([GOOD, *found.classes]).get_indexer(found.table.label)[tiles.owners]
    training, validation = (tiles.of(held_out.index[side]) for side in (~held_out, held_out))
    if family == "supervised":
        defective = np.array([tiles.masks[row].any() for row in range(len(labels))])
        if not defective[training].any():
            raise DefectlabError("No defect to learn from lies in the region of interest.")
    else:
        defective = labels != 0
    # Checks are frequent, so they see a fixed number of tiles. With no defect held out, they see
    # those of the training side: otherwise flagging nothing would be the best check.
    kinds = [
        own if len(own := validation[side[validation]]) else training[side[training]]
        for side in (defective, ~defective)
    ]
    checked = np.concatenate([spaced(rows, CHECKED[family]) for rows in kinds])
    classes = 0 if family == "reconstruction" else len(found.classes)
    sides = (Marked(tiles.images, tiles.masks, labels, rows) for rows in (training, checked))
    model = model_kind(recipe).fit(settings, classes, *sides, seed, folder / "checkpoint")
    return SCORERS[family](model.network, knows_good=bool((labels == 0).any()))
