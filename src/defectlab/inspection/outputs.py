"""Writing where the user asks, and never over their files unasked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from defectlab.errors import DefectlabError


def check_free(path: Path, overwrite: bool) -> None:
    """Called before long work too, so that its result has somewhere to go."""
    if path.is_dir():
        raise DefectlabError(f"{path} is a folder. Name a file.")
    if os.path.lexists(path) and not overwrite:
        raise DefectlabError(f"{path} exists. Choose another name, or pass --overwrite.")
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise DefectlabError(f"{path} cannot be written: {parent} is no folder that you can write.")


@contextmanager
def writing(path: Path, overwrite: bool) -> Iterator[Path]:
    from defectlab.storage import replacing  # it needs NumPy, and the command's help does not

    check_free(path, overwrite)
    with replacing(path) as scratch:
        yield scratch
        check_free(path, overwrite)
