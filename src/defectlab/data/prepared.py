"""A prepared data set, as every method reads it."""

from pathlib import Path
from typing import Any

import pandas as pd

from defectlab.errors import DefectlabError
from defectlab.storage import RowFile, digest, read_json


def read_split(folder: Path) -> pd.DataFrame:
    text = dict.fromkeys(("id", "label", "group", "fold", "released", "reason"), str)
    return pd.read_csv(folder / "split.csv", dtype=text, keep_default_na=False)


def split_digest(folder: Path) -> str:
    """The same on every machine."""
    return digest(folder / "manifest.json", folder / "split.csv")


class Prepared:
    """Row n of `split`, `images` (height, width, channels) and `masks` is one sample."""

    def __init__(self, arrays: Path, splits: Path) -> None:
        stamp, manifest = arrays / "made.json", splits / "manifest.json"
        if not (stamp.exists() and manifest.exists()) or (
            read_json(stamp)["from"] != read_json(manifest)
        ):
            raise DefectlabError(
                f"The images in {arrays} are missing or out of date. Run `dvc repro prepare`."
            )
        self.manifest: dict[str, Any] = read_json(manifest)
        self.name: str = self.manifest["set"]
        self.split = read_split(splits)
        self.images = RowFile(arrays / "images.npy")
        self.masks = RowFile(arrays / "masks.npy")
        self.size = (self.masks.shape[1], self.masks.shape[2])
        self.digest = split_digest(splits)
        self.pixel_digest: str = read_json(stamp)["pixels"]  # for caches on this one
