"""Decoding a data set once, grouping its copies and storing its split."""

from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.duplicates import fingerprint, first_copies, merged
from defectlab.data.images import GOOD, Pixels, read_pixels, resize_image, resize_mask
from defectlab.data.overlaps import overlapping_pairs
from defectlab.data.sets import SOURCES
from defectlab.data.settings import DataSettings
from defectlab.data.sources import Sample, Source, content_checksum
from defectlab.data.splits import DROPPED, assign_folds
from defectlab.errors import DefectlabError
from defectlab.progress import progress
from defectlab.storage import RowFile, digest, write_json


def checked_mask(source: Source, sample: Sample, size: tuple[int, ...]) -> Pixels:
    mask = sample.mask() if sample.mask else np.zeros(size, np.uint8)
    if mask.shape != size:
        raise DefectlabError(f"{sample.image} has the shape {size}, but its mask {mask.shape}.")
    if mask.max() > len(source.classes):
        raise DefectlabError(
            f"The mask of {sample.image} holds {mask.max()}; allowed: 0 to {len(source.classes)}."
        )
    return mask


def decode(source: Source, samples: list[Sample], size: list[int], folder: Path) -> pd.DataFrame:
    """Write images and masks at the working size, and return what was seen of each sample."""
    height, width = size
    shape = (len(samples), height, width)
    images = RowFile.create(folder / "images.npy", (*shape, 3 if source.colour else 1), np.uint8)
    masks = RowFile.create(folder / "masks.npy", shape, np.uint8)
    seen = []
    for row, sample in enumerate(progress(samples, f"decode {source.name}")):
        image = read_pixels(sample.image, "RGB" if source.colour else "L")
        mask = checked_mask(source, sample, image.shape[:2])
        images[row] = resize_image(image, (height, width))
        masks[row] = resize_mask(mask, (height, width))
        present = [name for value, name in enumerate(source.classes, 1) if (mask == value).any()]
        seen.append(
            {
                "id": sample.id,
                "label": sample.label or "+".join(present) or GOOD,
                "part": sample.part or sample.id,
                "released": sample.released,
                "height": image.shape[0],
                "width": image.shape[1],
                "classes": len(present),
                "file": digest(sample.image),
                "fingerprint": fingerprint(image) if source.copies != "ignore" else None,
            }
        )
    return pd.DataFrame(seen)


def reasons_to_drop(source: Source, table: pd.DataFrame) -> pd.Series:
    reason = pd.Series("", index=table.index)
    if source.has_masks:
        reason[(table.label != GOOD) & (table.classes == 0)] = "defective, but its mask is empty"
    if source.copies == "keep one":
        reason[table.classes > 1] = "a blend of several classes"
        reason[table.group.where(reason == "").duplicated() & (reason == "")] = "a copy"
    # Of a file on both sides of an official split, the training copy goes.
    repeats = table.sort_values("released", kind="stable").file.duplicated().sort_index()
    reason[repeats & (reason == "")] = "the same file as another"
    return reason


def prepare(settings: DataSettings, raw: Path, arrays: Path, splits: Path) -> None:
    source = SOURCES[settings.set]
    samples = source.samples(raw)
    table = decode(source, samples, settings.size, arrays)
    table["group"] = table.part
    if source.copies != "ignore":
        table["group"] = merged(table.group, enumerate(first_copies(np.stack(table.fingerprint))))
    table["reason"] = reasons_to_drop(source, table)
    if source.crops_overlap:
        kept = table.index[table.reason == ""]
        pairs = overlapping_pairs(np.stack(table.fingerprint[kept].tolist()))
        table["group"] = merged(table.group, ((kept[a], kept[b]) for a, b in pairs))
    table["fold"] = assign_folds(table[table.reason == ""], settings.test, settings.folds)
    table["fold"] = table.fold.fillna(DROPPED)

    splits.mkdir(parents=True, exist_ok=True)
    columns = ["id", "label", "group", "fold", "released", "height", "width", "reason"]
    table[columns].to_csv(splits / "split.csv", index=False, lineterminator="\n")
    # JPEG decoders differ between machines, so the tracked manifest covers the source files,
    # and the digest of the decoded pixels stays beside them.
    manifest = {
        "format": 1,
        **settings.model_dump(),
        "title": source.title,
        "credit": f"{source.credit}; {source.licence}",
        "generated": source.generated,
        "classes": source.classes,
        "content_checksum": content_checksum(samples),
    }
    write_json(splits / "manifest.json", manifest)
    write_json(arrays / "made.json", {"from": manifest, "pixels": digest(arrays / "images.npy")})
