"""What a data set's module must state: where it comes from and how it is read."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from defectlab.data.images import Pixels, read_pixels
from defectlab.errors import DefectlabError


@dataclass(frozen=True)
class Sample:
    id: str
    image: Path
    mask: Callable[[], Pixels] | None = None  # class numbers; absent where nothing is marked
    label: str | None = None  # absent: the classes in the mask
    part: str | None = None  # the physical part, where it is known
    released: Literal["train", "test", ""] = ""  # its side of the authors' split


@dataclass(frozen=True)
class Archive:
    name: str
    url: str | None = None  # absent: the user must place the file
    checksum: str | None = None  # "sha256:..." or "md5:..."


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    credit: str
    licence: str
    origin: str  # where a person gets it
    classes: tuple[str, ...]  # mask values 1, 2, ...
    read: Callable[[Path], list[Sample]]
    flaws: tuple[str, ...] = ()
    archives: tuple[Archive, ...] = ()
    write: Callable[[Path], None] | None = None  # for a set that comes in no archive
    content_checksum: str | None = None  # for archives whose bytes their host may change
    colour: bool = False
    has_masks: bool = True
    has_good: bool = True
    knows_parts: bool = False
    generated: bool = False
    released_split: Literal["none", "official", "leaks"] = "none"
    copies: Literal["ignore", "group", "keep one"] = "group"
    crops_overlap: bool = False  # seeking overlaps takes time in the square of the images

    def samples(self, folder: Path) -> list[Sample]:
        found = sorted(self.read(folder), key=lambda sample: sample.id)
        if not found:
            raise DefectlabError(
                f"{folder} holds no images in the layout of {self.title}. "
                f"Check that the archive is the one from {self.origin}."
            )
        if len({sample.id for sample in found}) < len(found):
            raise DefectlabError(f"{folder} holds more than one copy of {self.title}.")
        return found


def find(folder: Path, pattern: str) -> list[Path]:
    """Files at any depth, since archives differ in their top folder. Hidden files are skipped."""
    return sorted(path for path in folder.rglob(pattern) if not path.name.startswith("."))


def marked(path: Path, above: int = 0, value: int = 1) -> Callable[[], Pixels]:
    """A mask file in which every grey level over `above` means the class `value`."""
    return lambda: (read_pixels(path, "L") > above) * np.uint8(value)


def content_checksum(samples: list[Sample]) -> str:
    """Covers names, image files and labels, and so survives repacking."""
    total = hashlib.sha256()
    for sample in samples:
        total.update(f"{sample.id}|{sample.label}|{sample.part}|{sample.released}".encode())
        total.update(sample.image.read_bytes())
        if sample.mask:
            total.update(sample.mask().tobytes())
    return total.hexdigest()
