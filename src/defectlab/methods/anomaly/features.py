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
from defectlab.methods.threads import side_by_side
from defectlab.storage import RowFile


class Tap:
    """One feature map of every image."""

    def __init__(self, path: Path) -> None:
        self.file = RowFile(path)
        _, self.height, self.width, self.channels = self.file.shape

    def read(self, rows: Rows, first: int = 0, stop: int | None = None) -> Tensor:
        """(image, position, channel) in half precision, with positions counted line by line."""
        flat = self.file.mapped().reshape(self.file.shape[0], -1, self.channels)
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
        backbone = placed(Backbone(name, strides=strides).folded())

        # One image at a time is the fastest on a CPU, and no result can depend on its batch.
        def taps_of(row: int) -> dict[int, Tensor]:
            taps: dict[int, Tensor] = backbone(torch.from_numpy(images[row])[None].to(device()))
            return taps

        if done is None:
            for stride, tap in taps_of(missing[0]).items():
                RowFile.create(paths[stride], (images.shape[0], *tap.shape[1:]), np.float16)
            done = RowFile.create(ledger, images.shape[:1], np.bool_)
        files = {stride: RowFile(path) for stride, path in paths.items()}

        def store(row: int) -> None:
            for stride, tap in taps_of(row).items():
                files[stride][row] = tap.half().cpu().numpy()
            done[row] = np.array(True)

        side_by_side(store, missing.tolist(), f"{name} features")
    return {stride: Tap(path) for stride, path in paths.items()}
