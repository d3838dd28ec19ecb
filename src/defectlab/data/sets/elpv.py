"""ELPV: electroluminescence images of solar cells, from its makers' Python package."""

import shutil
from importlib.resources import as_file, files
from pathlib import Path

from defectlab.data.sources import Sample, Source, find


def write(folder: Path) -> None:
    with as_file(files("elpv_dataset")) as package:
        shutil.copytree(package / "data", folder, dirs_exist_ok=True)


def read(folder: Path) -> list[Sample]:
    samples = []
    for table in find(folder, "labels.csv"):
        for line in table.read_text(encoding="utf-8").splitlines():
            name, probability, _wafer = line.split()
            label = {0.0: "good", 1.0: "defective"}.get(float(probability), "doubtful")
            samples.append(Sample(Path(name).stem, table.parent / name, label=label))
    return samples


SOURCE = Source(
    name="elpv",
    title="ELPV",
    credit="Buerhop-Lutz, Deitsch and co-authors",
    licence="CC BY-NC-SA 4.0",
    origin="the Python package elpv-dataset",
    classes=("doubtful", "defective"),
    read=read,
    flaws=(
        "The cells come from a few dozen modules, and the labels do not say which.",
        "Labels are defect probabilities; one third and two thirds both count as doubtful.",
    ),
    write=write,
    has_masks=False,
    copies="ignore",  # busbars make all cells of one design look alike
)
