"""What a method learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

from defectlab.data.duplicates import Rows
from defectlab.data.images import Pixels
from defectlab.storage import RowFile


@dataclass(frozen=True)
class Marked:
    """Some of a data set's images, with their masks and classes. Class 0 is no defect."""

    images: RowFile
    masks: RowFile
    labels: Rows  # the class of each of the set's images
    rows: Rows

    def __iter__(self) -> Iterator[tuple[Pixels, Pixels]]:
        return ((self.images[row], self.masks[row]) for row in self.rows)
