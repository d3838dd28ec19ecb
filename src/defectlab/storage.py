"""Digests, and files that are either whole or absent."""

import hashlib
import json
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def digest(*facts: object) -> str:
    """A short key for JSON-like facts. A path stands for its content."""

    def content(fact: Any) -> Any:
        if isinstance(fact, Path):
            with fact.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return fact.tolist()

    return hashlib.sha256(json.dumps(facts, default=content).encode()).hexdigest()[:20]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


class RowFile:
    """An array on disk, one row an image.

    The file is mapped anew for each access: a lasting map would keep every page that it has
    touched, and resident memory would grow with the number of images.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        layout = np.load(path, mmap_mode="r")
        self.shape: tuple[int, ...] = layout.shape
        self.dtype, self.offset, self.strides = layout.dtype, layout.offset, layout.strides

    @classmethod
    def create(cls, path: Path, shape: tuple[int, ...], dtype: type[np.generic]) -> RowFile:
        with replacing(path) as scratch:
            np.lib.format.open_memmap(scratch, "w+", dtype, shape)
        return cls(path)

    def mapped(self) -> NDArray[Any]:
        with self.path.open("rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray(self.shape, self.dtype, memory, self.offset, self.strides)

    def __getitem__(self, index: Any) -> NDArray[Any]:
        return np.array(self.mapped()[index])

    def __setitem__(self, row: int, values: NDArray[Any]) -> None:
        # A plain write reports a full disk; a write through a map would kill the process.
        with self.path.open("r+b") as file:
            file.seek(self.offset + row * self.strides[0])
            file.write(values.astype(self.dtype).reshape(self.shape[1:]).tobytes())
