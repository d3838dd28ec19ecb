"""Severstal: strips of sheet steel, with masks as run lengths in a table."""

import csv
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from defectlab.data.images import Pixels
from defectlab.data.sources import Archive, Sample, Source, find
from defectlab.errors import DefectlabError

HEIGHT, WIDTH = 256, 1600
CLASSES = ("class 1", "class 2", "class 3", "class 4")
HEADERS = (["ImageId", "ClassId", "EncodedPixels"], ["ImageId_ClassId", "EncodedPixels"])

Runs = list[tuple[int, np.ndarray]]  # a class, and its rows of (first pixel from 1, length)


def paint(runs: Runs) -> Pixels:
    columns = np.zeros(HEIGHT * WIDTH, np.uint8)
    for value, spans in runs:
        for first, length in spans:
            columns[first - 1 : first - 1 + length] = value
    return columns.reshape(WIDTH, HEIGHT).T


def parse_row(cells: list[str]) -> tuple[str, int, np.ndarray]:
    *names, encoded = cells
    image, value = "_".join(names).rsplit("_", 1)
    numbers = np.array(encoded.split(), dtype=np.int32)
    if len(numbers) % 2:
        raise ValueError("EncodedPixels must hold pairs of a first pixel and a length")
    spans = numbers.reshape(-1, 2)
    if not 1 <= int(value) <= len(CLASSES):
        raise ValueError(f"class {value} is not one of 1 to {len(CLASSES)}")
    if (spans < 1).any() or (spans.sum(axis=1) - 1 > HEIGHT * WIDTH).any():
        raise ValueError(f"a run lies outside an image of {WIDTH}×{HEIGHT}")
    return image, int(value), spans


def read_table(path: Path, images: set[str]) -> dict[str, Runs]:
    runs: dict[str, Runs] = defaultdict(list)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file, strict=True)
        try:
            header = next(rows, [])
            if header not in HEADERS:
                forms = " or ".join(",".join(form) for form in HEADERS)
                raise ValueError(f"the file must be UTF-8 text that starts with {forms}")
            for cells in filter(any, rows):
                if len(cells) != len(header):
                    raise ValueError(f"expected {len(header)} cells, found {len(cells)}")
                image, value, spans = parse_row([cell.strip() for cell in cells])
                # An image without a row is clean, so a mistyped name would hide a defect.
                if image not in images:
                    raise ValueError(f"there is no image {image!r} in train_images")
                runs[image].append((value, spans))
        except (ValueError, OverflowError, csv.Error) as error:
            raise DefectlabError(f"{path}, line {rows.line_num}: {error}") from error
    return runs


def read(folder: Path) -> list[Sample]:
    samples = []
    for table in find(folder, "train.csv"):
        images = find(table.parent, "train_images/*.jpg")
        runs = read_table(table, {image.name for image in images})
        samples += [Sample(image.stem, image, partial(paint, runs[image.name])) for image in images]
    return samples


SOURCE = Source(
    name="severstal",
    title="Severstal",
    credit="Severstal, through Kaggle",
    licence="the competition's rules",
    origin="https://www.kaggle.com/c/severstal-steel-defect-detection (needs a login)",
    classes=CLASSES,
    read=read,
    flaws=("Most pairs of image and class are empty, so predicting nothing scores well.",),
    archives=(Archive("severstal-steel-defect-detection.zip"),),
    copies="ignore",  # black margins make unrelated strips look alike
)

SAMPLE = replace(
    SOURCE,
    name="severstal-sample",
    title="Severstal (sample)",
    flaws=(*SOURCE.flaws, "This sample tests the reader; it is too small for a result."),
    archives=(Archive("severstal-sample.zip"),),
)
