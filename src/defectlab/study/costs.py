"""What each network costs. A stage of its own, so that nothing else runs while it is timed."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat, timeit
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from defectlab.data.images import Size
from defectlab.data.sets import SOURCES
from defectlab.data.surfaces import surface
from defectlab.methods.marked import Marked
from defectlab.methods.model import Model
from defectlab.progress import progress
from defectlab.storage import RowFile
from defectlab.study.families import FAMILIES
from defectlab.study.machine import machine
from defectlab.study.project import Project
from defectlab.study.records import start_record, write_table
from defectlab.training.loop import Stepper

COSTLESS = ("augmentation", "data", "focus", "optional", "seeds", "split", "stop")
STEPS_A_SECOND = 500  # of timing: a short schedule is not worth a long measurement


def milliseconds(work: Callable[[], object], seconds: float) -> float:
    """The median, after a first call that is not counted. `work` must wait for its result."""
    calls = ceil(seconds / timeit(work, number=1))
    return round(1000 * float(np.median(repeat(work, number=1, repeat=calls))), 2)


def sample(folder: Path, size: Size) -> Marked:
    """A generated good image and a scratched one."""
    rng = np.random.default_rng(0)
    images, masks = zip(*(surface(rng, size, defect) for defect in (None, "scratch")), strict=True)
    np.save(folder / "images.npy", np.stack(images)[..., None])
    np.save(folder / "masks.npy", np.stack(masks))
    both = np.arange(2)
    return Marked(RowFile(folder / "images.npy"), RowFile(folder / "masks.npy"), both, both)


def costs_of(model: Model[Any, Any], size: Size) -> dict[str, float]:
    seconds = min(2, model.settings.steps / STEPS_A_SECOND)
    parameters = sum(weights.numel() for weights in model.network.parameters())
    with TemporaryDirectory() as name:
        marked, file = sample(Path(name), size), Path(name) / "model"
        model.save(file)
        image, file_bytes = marked.images[1], file.stat().st_size
        batch = model.batches(marked, 0)(0) if parameters else ()
    with FlopCounterMode(display=False) as counter:
        model.predict(image)
    latency, step = milliseconds(lambda: model.predict(image), seconds), 0.0
    if parameters:
        stepper = Stepper(model.network, model.settings)
        step = milliseconds(lambda: stepper(0, batch).item(), seconds)
    return {
        "parameters": parameters,
        "multiply_adds": ceil(counter.get_total_flops() / 2),
        "file_bytes": file_bytes,
        "latency_ms": latency,
        "step_ms": step,
    }


def measure(project: Project, paper: str) -> None:
    """With untrained weights, on generated images."""
    section, kind = project.settings.network_papers[paper], FAMILIES[paper].experiment.model
    alike = section.defaults.model_dump(include=set(COSTLESS))
    known: dict[str, dict[str, float]] = {}
    rows = []
    for name, settings in progress(section.variants.items(), f"measure {paper}"):
        plain = settings.as_trained().model_copy(update=alike)
        for data in project.cast(paper, settings.data).values():
            height, width = data.size
            if (key := repr((plain, data))) not in known:
                torch.manual_seed(0)
                model = kind.untrained(plain, len(SOURCES[data.set].classes))
                known[key] = costs_of(model, (height, width))
            rows.append({"variant": name, "dataset": data.set} | known[key])
    facts = machine(section.defaults.precision)
    record = start_record(project.run("costs", paper), project.root, facts)
    write_table(record / "costs.csv", pd.DataFrame(rows))
