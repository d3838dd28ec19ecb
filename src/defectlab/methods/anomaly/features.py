"""A backbone's features of a data set, extracted once and kept on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from defectlab.data.duplicates import Rows
from defectlab.methods.backbones import Backbone
from defectlab.methods.device import device, placed
from defectlab.methods.taps import TAPS
from defectlab.progress import progress
from defectlab.storage import RowFile


class Tap:
    """One feature map of every image."""

    def __init__(self, path: Path) -> None:
        self.file = RowFile(path)
        _, self.height, self.width, self.channels = self.file.shape

    def read(self, rows: Rows, first: int = 0, stop: int | None = None) -> Tensor:
        """(image, position, channel) in half precision, with positions counted line by line."""
        flat = np.load(self.file.path, mmap_mode="r").reshape(self.file.shape[0], -1, self.channels)
        return torch.from_numpy(flat[rows, first:stop]).to(device())

    def image(self, row: int) -> Tensor:
        """(1, channel, height, width)."""
        return torch.from_numpy(self.file[row]).to(device()).float()[None].permute(0, 3, 1, 2)


def extract(
    name: str, images: RowFile, rows: Rows, folder: Path, strides: Sequence[int] = ()
) -> dict[int, Tap]:
    """The taps of `rows`, by stride. Rows that `folder` already holds are not extracted again."""
    paths = {stride: folder / f"stride{stride}.npy" for stride in strides or TAPS[name]}
    ledger = folder / "done.npy"
    done = RowFile(ledger) if ledger.exists() else None
    missing = rows[~done[rows]] if done else rows
    if len(missing):
        backbone = placed(Backbone(name, strides=strides))
        files: dict[int, RowFile] = {}
        # One image at a time is the fastest on a CPU, and no result can depend on its batch.
        for row in progress(missing, f"{name} features"):
            taps = backbone(torch.from_numpy(images[row])[None].to(device()))
            if done is None:
                for stride, path in paths.items():
                    RowFile.create(path, (images.shape[0], *taps[stride].shape[1:]), np.float16)
                done = RowFile.create(ledger, images.shape[:1], np.bool_)
            files = files or {stride: RowFile(path) for stride, path in paths.items()}
            for stride, file in files.items():
                file[row] = taps[stride].half().cpu().numpy()
            done[row] = np.array(True)
    return {stride: Tap(path) for stride, path in paths.items()}
