"""Which method a folder gets, and which of its images that method learns from."""

from pathlib import Path

import pandas as pd

from defectlab.data.layouts import TEST_FOLDERS, TRAINING_FOLDERS, plain
from defectlab.data.survey import Survey
from defectlab.errors import DefectlabError
from defectlab.inspection.recipes import DETECTORS, FEWEST_MARKED, RECIPES, pick
from defectlab.progress import log

FEWEST_GOOD = 6


def refuse_test_side(folder: Path) -> None:
    for side in (here := folder.resolve(), here.parent):
        if plain(side.name) in TEST_FOLDERS and any(
            plain(other.name) in TRAINING_FOLDERS for other in side.parent.iterdir()
        ):
            raise DefectlabError(f"{folder} is the test side of a split. Fit on {side.parent}.")


def without_repeats(found: Survey) -> pd.DataFrame:
    table = found.table
    firsts = table.groupby("digest").transform("first")
    if (differing := table.defective != firsts.defective).any():
        one, other = firsts.name[differing].iloc[0], table.name[differing].iloc[0]
        log.warning(f"{one} and {other} are the same image with other labels. Both are left out.")
    return table[~table.digest.isin(table.digest[differing])].drop_duplicates("digest")


def teaching(method: str, found: Survey, table: pd.DataFrame, most_marked: int) -> pd.DataFrame:
    """The images that the method can learn from. `most_marked` is for a detector."""
    family = RECIPES[method].family
    if family in DETECTORS:
        if (count := (~table.defective).sum()) < FEWEST_GOOD:
            raise DefectlabError(
                f"{method} needs at least {FEWEST_GOOD} different good images, and {found.folder} "
                f"has {count}. They belong in good/, or in the folder that --good names."
            )
        marked = table[table.marked]
        if len(marked) >= FEWEST_MARKED:  # the other half shows what the threshold misses
            most_marked = min(most_marked, len(marked) // 2)
        turns = marked.groupby("label").cumcount().sort_values(kind="stable")  # each class in turn
        return table[~table.defective | table.index.isin(turns.index[:most_marked])]
    if family == "supervised":
        if not table.marked.any():
            raise DefectlabError(f"{method} learns from masks, and {found.folder} has no marks.")
        return table[table.marked | ~table.defective]
    if len(mixed := table[table.defective & ~table.label.isin(found.classes)]):
        raise DefectlabError(
            f"{method} needs one class an image; {mixed.name.iloc[0]} has {mixed.label.iloc[0]}."
        )
    if table.label.nunique() < 2:
        raise DefectlabError(
            f"{method} needs two classes, and {found.folder} has only {table.label.iloc[0]}. "
            "If those images are good, pass --good with their folder's name."
        )
    if table.defective.all():
        log.warning(
            "No folder is named good or OK, so every class counts as a defect. `--good NAME` names "
            "the good one, and `--good .` says that all are lots of good parts."
        )
    return table


def chosen(method: str, table: pd.DataFrame) -> str:
    counts = table.label.value_counts().sort_index()
    log.info("Found " + ", ".join(f"{count} {label}" for label, count in counts.items()) + ".")
    if method != "auto":
        return method
    defective = table.label[table.defective].value_counts().to_dict()
    method, why = pick(int((~table.defective).sum()), defective, int(table.marked.sum()))
    log.info(f"auto picked {method}: {why}.")
    return method
