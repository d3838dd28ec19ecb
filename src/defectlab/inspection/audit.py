"""What a user's folder holds, and what is wrong with it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.duplicates import first_copies
from defectlab.data.layouts import read_layout
from defectlab.data.survey import Fault, survey

MOST_LISTED = 20
ALL_ALIKE = 0.5  # with a larger share of the images in one group, likeness shows no copies


def section(title: str, lines: list[str]) -> list[str]:
    more = [f"  and {len(lines) - MOST_LISTED} more"] * (len(lines) > MOST_LISTED)
    return [f"{title}: {len(lines)}", *(f"  {line}" for line in lines[:MOST_LISTED]), *more]


def some(names: list[str]) -> str:
    return ", ".join(names[:6]) + f" and {len(names) - 6} more" * (len(names) > 6)


@dataclass(frozen=True)
class Audit:
    images: pd.DataFrame  # a line for each readable image
    unreadable: list[Fault]
    bad_masks: list[Fault]
    copies: list[list[str]]  # the names in each group of repeated, turned or flipped images
    leaks: list[list[str]]  # each test image that has a copy or its part on the training side
    notes: list[str]

    @property
    def sound(self) -> bool:
        return not (self.unreadable or self.bad_masks or self.leaks)

    def __str__(self) -> str:
        lines = [f"Readable images: {len(images := self.images)}"]
        if len(images):
            for (side, label), own in images.groupby(["side", "label"]):
                marked = f", {own.marked.sum()} with marks" * bool(own.marked.any())
                lines.append(f"  {side}{' ' * bool(side)}{label}: {len(own)}{marked}")
            for title, column in (("Sizes", "pixels"), ("Kinds", "kind")):
                counts = images[column].value_counts()
                lines.append(f"{title}: {some([f'{own} ({n})' for own, n in counts.items()])}")
        lines += section("Unreadable or blank", [f"{n}: {why}" for n, why in self.unreadable])
        lines += section("Masks that do not fit", [f"{n}: {why}" for n, why in self.bad_masks])
        lines += section("Groups of copies, turned or flipped ones too", [*map(some, self.copies)])
        lines += section("Leaks between splits", [f"{a} and {b}" for a, b in self.leaks])
        return "\n".join(lines + self.notes)


def leaks_by(images: pd.DataFrame, keys: pd.Series) -> dict[str, str]:
    tested = images.side == "test"
    twins = keys[tested].map(images.name[~tested].groupby(keys[~tested]).first()).dropna()
    return dict(zip(images.name[twins.index], twins, strict=True))


def audit(folder: str | PathLike[str], *, good: str | None = None) -> Audit:
    """Read every image and mask, the test side too. Nothing is written."""
    found = survey(Path(folder), read_layout(Path(folder), True, good))
    images = found.table.assign(
        pixels=["{1}×{0}".format(*seen.size) for seen in found.images],
        kind=[
            f"{16 if seen.deep else 8}-bit {'colour' if seen.channels > 1 else 'grey'}"
            for seen in found.images
        ],
        part=["/".join(seen.entry.part) or None for seen in found.images],
    )
    if not found.images:
        return Audit(images, found.unreadable, found.bad_masks, [], [], found.notes)
    alike = pd.Series(first_copies(np.stack([seen.thumbnail for seen in found.images])))
    if alike.value_counts().max() > max(8, ALL_ALIKE * len(images)):
        found.notes.append("Most images look alike, so only exact repeats count as copies.")
        alike = images.digest
    copies = [names for names in images.name.groupby(alike).agg(list) if len(names) > 1]
    leaks = leaks_by(images, images.part) | leaks_by(images, alike)
    pairs = [list(pair) for pair in leaks.items()]
    return Audit(images, found.unreadable, found.bad_masks, copies, pairs, found.notes)
