"""What the detector's heads learn from: forged defects, and any marked ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, product
from math import ceil, prod
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from defectlab.data.duplicates import Rows
from defectlab.data.images import Pixels
from defectlab.methods.anomaly.distances import Floats
from defectlab.methods.anomaly.features import Tap, extract
from defectlab.methods.backbones import grid
from defectlab.methods.fast.forgery import KINDS, forged
from defectlab.methods.fast.settings import FastDetecting
from defectlab.methods.marked import Marked
from defectlab.progress import progress
from defectlab.storage import RowFile

STRIDES = (8, 16, 32)  # that the heads read
WITNESSES = (*KINDS, "marked defect")  # a head has a plane for each
MOST_FORGED = 400  # images, however small they are
FEWEST_SHOWN, MOST_SHOWN = 40, 120  # views of the marked images

Example = tuple[Floats, Pixels]  # an image, and each pixel's place in `WITNESSES` from 1 on


def features_of(taps: list[Tap], rows: Rows) -> list[Tensor]:
    return [tap.read(rows).unflatten(1, (tap.height, tap.width)) for tap in taps]


@dataclass(frozen=True)
class Lessons:
    taps: list[Tap]
    marks: Tensor  # (image, witness, height, width), on the finest grid
    forged: list[Rows]  # for each half of the good images
    shown: Rows  # the views of marked images

    def read(self, rows: Rows) -> list[Tensor]:
        return [*features_of(self.taps, rows), self.marks[rows]]


def forged_count(settings: FastDetecting, size: tuple[int, ...]) -> int:
    return 2 * ceil(min(1e6 * settings.megapixels / prod(size), MOST_FORGED) / 2)


def views(marked: Marked, rng: np.random.Generator) -> Iterator[Example]:
    """Without end: all images as they are, then mirrored each way, and each time relit."""
    for (down, across), row in cycle(product(product((1, -1), repeat=2), marked.rows)):
        image, mask = (own[row][::down, ::across] for own in (marked.images, marked.masks))
        image = image.astype(np.float32)
        relit = (image + (image - image.mean()) * rng.uniform(-0.3, 0.1)) * rng.uniform(0.85, 1.15)
        yield relit, (mask > 0) * np.uint8(len(WITNESSES))


def prepare_lessons(
    settings: FastDetecting, marked: Marked, halves: list[Rows], seed: int, folder: Path
) -> Lessons:
    images, rng = marked.images, np.random.default_rng(seed)
    size = images.shape[1], images.shape[2]
    each = forged_count(settings, size) // 2
    shown = int(np.clip(4 * len(marked.rows), FEWEST_SHOWN, MOST_SHOWN)) * bool(len(marked.rows))
    sources = np.concatenate([np.resize(rng.permutation(half), each) for half in halves])

    def examples() -> Iterator[Example]:
        yield from (forged(rng, images[row]) for row in progress(sources, "forging defects"))
        yield from islice(views(marked, rng), shown)

    rows = np.arange(2 * each + shown)
    painted = RowFile.create(folder / "images.npy", (len(rows), *images.shape[1:]), np.float16)
    marks = torch.zeros(len(rows), len(WITNESSES), *grid(size, STRIDES[0]), dtype=torch.bool)
    for row, (image, kinds) in enumerate(examples()):
        painted[row] = image
        ys, xs = np.nonzero(kinds)
        marks[row, kinds[ys, xs].astype(int) - 1, ys // STRIDES[0], xs // STRIDES[0]] = True
    taps = extract(settings.backbone, painted, rows, folder, STRIDES)
    return Lessons(list(taps.values()), marks, np.split(rows[: 2 * each], 2), rows[2 * each :])
