"""Our methods on a GPU: a whole fit, and then its frames there and on the processor."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from interfaces import SIZES
from rows import Entrant, Row, clocked, each
from sets import generated_folder

import defectlab
from defectlab.data.frames import read_frame

METHODS = ("fast-detector", "fast-segmenter", "fast-classifier")
COUNTS = {"good": 40, "scratch": 10, "stain": 10}


def judging(method: str, dataset: str, path: Path, frames: list) -> Iterator[Row]:
    scores = []
    for runtime in ("openvino", "pytorch"):
        entrant = Entrant("gpu", method, runtime, dataset)
        findings, times = each(defectlab.load(path, runtime).inspect, frames)
        yield from entrant.spread("inspect_milliseconds", times)
        scores.append(np.array([finding.score for finding in findings]))
    yield entrant.row("largest_score_gap", np.abs(scores[0] - scores[1]).max() / scores[0].max())


def gpu(work: Path) -> Iterator[Row]:
    card = torch.cuda.get_device_properties(0)
    yield Row("hardware", card.name, "cuda", "gpu", "gpu_memory_gb", round(card.total_memory / 1e9))
    for dataset, size in SIZES.items():
        folder = generated_folder(work / dataset, size, COUNTS)
        frames = [read_frame(path) for path in sorted(folder.glob("*/*.jpg"))[::2]]
        for method in METHODS:
            torch.cuda.reset_peak_memory_stats()
            model, seconds = clocked(defectlab.fit, folder, method)
            entrant = Entrant("gpu", method, "pytorch", dataset)
            yield entrant.row("fit_seconds", seconds)
            yield entrant.row("fit_peak_gpu_gb", torch.cuda.max_memory_allocated() / 1e9)
            model.save(work / "model", overwrite=True)
            yield from judging(method, dataset, work / "model", frames)
