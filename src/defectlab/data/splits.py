"""Dealing groups of images into folds, and reading the folds as rounds of an experiment."""

from dataclasses import dataclass
from math import floor
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from defectlab.data.duplicates import Rows
from defectlab.data.images import GOOD
from defectlab.errors import DefectlabError
from defectlab.storage import digest

TEST = "test"
DROPPED = "dropped"

TestSide = Literal["cross-validate", "official"] | Annotated[float, Field(gt=0, lt=1)]


def group_kinds(table: pd.DataFrame) -> pd.Series:
    """The first of each group's defect labels, or "" if it has none."""
    return table.groupby("group").label.agg(lambda labels: min(set(labels) - {GOOD}, default=""))


def assign_folds(table: pd.DataFrame, test: TestSide, folds: int) -> pd.Series:
    """Give each image "test" or a fold number, keeping groups whole and classes even."""
    kinds, sizes = group_kinds(table), table.group.value_counts()
    # Dealing by size evens out the images; a digest shuffles alike on every machine and version.
    order = sorted(kinds.index, key=lambda group: (kinds[group], sizes[group], digest(group)))
    if test == "official":
        tested = set(table.group[table.released == "test"])
    elif test == "cross-validate":
        tested = set()
    else:
        tested = {g for n, g in enumerate(order) if floor((n + 1) * test) > floor(n * test)}
    training = [group for group in order if group not in tested]
    if len(training) < folds or (test != "cross-validate" and not tested):
        raise DefectlabError(
            f"{len(order)} groups of images are too few for test: {test} and folds: {folds}."
        )
    fold = {group: str(n % folds) for n, group in enumerate(training)}
    return table.group.map(fold).fillna(TEST)


def cross_fitting_folds(table: pd.DataFrame) -> list[Rows]:
    """The table's rows in up to ten folds of whole groups."""
    dealt = assign_folds(table, "cross-validate", max(2, min(10, table.group.nunique())))
    return [dealt.index[dealt == fold].to_numpy() for fold in sorted(dealt.unique())]


@dataclass(frozen=True)
class Round:
    """One fit: which rows of the split it trains on, makes its choices on, and is tested on."""

    fold: str
    train: Rows
    validation: Rows
    test: Rows


def rounds(split: pd.DataFrame, seed: int) -> list[Round]:
    """One round for a held-out test side, else one a fold. The seed picks the validation fold."""
    numbered = sorted(set(split.fold) - {TEST, DROPPED}, key=int)
    result = []
    for place, tested in enumerate([TEST] if (split.fold == TEST).any() else numbered):
        others = [fold for fold in numbered if fold != tested]
        validation = others.pop((place + seed) % len(others))
        sides = (others, [validation], [tested])
        result.append(Round(tested, *(np.flatnonzero(split.fold.isin(side)) for side in sides)))
    return result
