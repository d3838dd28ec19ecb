"""Which of a user's images must be held out together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from defectlab.data.duplicates import first_copies, merged
from defectlab.data.survey import Seen

LARGEST = 2 / 3  # of the images in one group; beyond that, too few are left when it is held out
MOST_COMPARED = 2000  # images at a time when seeking copies, which keeps that search linear


@dataclass(frozen=True)
class Grouping:
    depth: int  # how many levels of subfolders name a group
    joins_copies: bool
    groups: pd.Series  # a name for each image

    def __str__(self) -> str:
        unit = "subfolder" if self.depth else "image"
        copies = ", with look-alikes together" * self.joins_copies
        return f"by {unit}{copies}: {self.groups.nunique()} groups"


def copies(images: list[Seen]) -> list[tuple[int, int]]:
    """Pairs of rows. Among very many images, only those near in name are compared."""
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(images), MOST_COMPARED):
        thumbnails = np.stack([seen.thumbnail for seen in images[start : start + MOST_COMPARED]])
        pairs += enumerate(start + first_copies(thumbnails), start)
    return pairs


def groupings(images: list[Seen]) -> Iterator[Grouping]:
    """From the strictest on."""
    firsts: dict[str, int] = {}
    repeats = [(row, firsts.setdefault(seen.digest, row)) for row, seen in enumerate(images)]
    alike = cache(lambda: repeats + copies(images))
    for depth in [*range(1, 1 + max(len(seen.entry.part) for seen in images)), 0]:
        # By place, not pixels: the same images in another format must be dealt alike.
        names = pd.Series(["/".join(s.entry.part[:depth]) or f"/{n}" for n, s in enumerate(images)])
        # Where folders name every part, likeness would only join parts of one design.
        if not (depth and all(seen.entry.part for seen in images)):
            yield Grouping(depth, True, merged(names, alike()))
        # Well-aligned parts all look like copies of each other.
        yield Grouping(depth, False, merged(names, repeats))


def grouped(images: list[Seen], defective: pd.Series) -> Grouping:
    """The strictest grouping that leaves enough to learn from."""
    judged = (~defective if (~defective).any() else defective).to_numpy()
    for grouping in groupings(images):
        if grouping.groups[judged].value_counts(normalize=True).max() <= LARGEST:
            break
    return grouping
