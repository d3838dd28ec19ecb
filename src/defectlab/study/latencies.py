"""Every method's time for one image, taken in one process so that the times can be compared."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from defectlab.data.sets import SOURCES
from defectlab.data.surfaces import surface
from defectlab.methods.anomaly.deployed import GaussiansDetector
from defectlab.methods.device import device, placed
from defectlab.methods.fast.detector import FastDetector
from defectlab.progress import progress
from defectlab.study.costs import milliseconds
from defectlab.study.entrants import Entrant, entrants
from defectlab.study.families import FAMILIES
from defectlab.study.machine import machine
from defectlab.study.project import Project
from defectlab.study.records import start_record, write_table

# SPADE, PaDiM and PatchCore score a whole test side at once, and have no time for one image.
DETECTORS: dict[str, Any] = {"gaussians": GaussiansDetector, "fast-detector": FastDetector}
SECONDS, SECONDS_ON_GENERATED = 2, 0.05


def prediction(one: Entrant) -> Callable[[], object]:
    """With untrained weights, on a generated image."""
    height, width = one.data.size
    image = surface(np.random.default_rng(0), (height, width), "scratch")[0][..., None]
    torch.manual_seed(0)
    if kind := DETECTORS.get(one.settings.method):
        detector = placed(kind(one.settings, (height, width), weights=False)).eval()
        return lambda: detector(torch.from_numpy(image)[None].to(device())).cpu()
    settings = one.settings.model_copy(update={"precision": "full"})
    classes = len(SOURCES[one.data.set].classes)
    model = FAMILIES[one.paper].experiment.model.untrained(settings, classes)
    return lambda: model.predict(image)


@torch.no_grad()
def measure_latencies(project: Project) -> None:
    timed = [e for e in entrants(project) if e.paper in FAMILIES or e.settings.method in DETECTORS]
    rows = []
    for one in progress(timed, "measure latencies"):
        seconds = SECONDS_ON_GENERATED if SOURCES[one.data.set].generated else SECONDS
        rows.append((one.settings.method, one.data.set, milliseconds(prediction(one), seconds)))
    record = start_record(project.run("costs", "summary"), project.root, machine("full"))
    table = pd.DataFrame(rows, columns=["method", "dataset", "latency_ms"])
    write_table(record / "latencies.csv", table)
