"""Batches of crops that depend on the seed and the step alone.

Every row of a comparison thus sees the same crops, and a resumed run needs no stored state.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from defectlab.data.duplicates import Rows
from defectlab.storage import RowFile
from defectlab.training.augmentation import augment
from defectlab.training.settings import Augmentation


@dataclass
class Crops:
    images: RowFile
    masks: RowFile
    rows: Rows
    batch: int
    size: list[int]  # a side longer than the images' takes them whole
    focus: float  # the share of crops that are placed on a defect
    augmentation: Augmentation
    seed: int

    @cached_property
    def defective(self) -> list[int]:
        return [row for row in self.rows if self.masks[row].any()]

    def crop(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        size = np.minimum(self.size, self.masks.shape[1:])
        room = self.masks.shape[1:] - size
        if rng.random() < self.focus and self.defective:
            row = self.defective[rng.integers(len(self.defective))]
            spot = rng.choice(np.argwhere(self.masks[row]))
            corner = (spot - rng.integers(size)).clip(0, room)
        else:
            row = int(rng.choice(self.rows))
            # Drawn past the edges and moved back in, or the rim would hardly ever be seen.
            corner = rng.integers(-(size // 4), room + size // 4 + 1).clip(0, room)
        window = (row, *(slice(start, start + n) for start, n in zip(corner, size, strict=True)))
        return torch.from_numpy(self.images[window]), torch.from_numpy(self.masks[window])

    def __call__(self, step: int) -> tuple[Tensor, Tensor]:
        placing, changing = np.random.default_rng([self.seed, step]).spawn(2)
        crops = [
            augment(self.augmentation, changing, *self.crop(placing)) for _ in range(self.batch)
        ]
        images, masks = zip(*crops, strict=True)
        return torch.stack(images), torch.stack(masks)
