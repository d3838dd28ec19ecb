"""What each network costs. A stage of its own, so that nothing else runs while it is timed."""

from collections.abc import Callable
from math import ceil
from timeit import repeat, timeit

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from defectlab.data.images import Size
from defectlab.data.sets import SOURCES
from defectlab.data.surfaces import surface
from defectlab.methods.device import device
from defectlab.methods.supervised.model import Segmenter, as_trained
from defectlab.methods.supervised.registry import build
from defectlab.methods.supervised.settings import Supervised
from defectlab.progress import progress
from defectlab.study.project import Project
from defectlab.study.records import start_record, write_table
from defectlab.training.loop import Stepper
from defectlab.training.precision import number_type

COSTLESS = ("augmentation", "data", "focus", "optional", "seeds", "split")
STEPS_A_SECOND = 500  # of timing: a short schedule is not worth a long measurement


def milliseconds(work: Callable[[], object], seconds: float) -> float:
    """The median, after a first call that is not counted. `work` must wait for its result."""
    calls = ceil(seconds / timeit(work, number=1))
    return round(1000 * float(np.median(repeat(work, number=1, repeat=calls))), 2)


def costs_of(settings: Supervised, classes: int, size: Size) -> dict[str, float]:
    """With untrained weights, on a generated image."""
    torch.manual_seed(0)
    model = Segmenter(settings, build(settings, classes, weights=False))
    rng, seconds = np.random.default_rng(0), min(2, settings.steps / STEPS_A_SECOND)
    image = surface(rng, size, "hole")[0][..., None]
    with FlopCounterMode(display=False) as counter:
        model.predict(image)
    latency = milliseconds(lambda: model.predict(image), seconds)

    height, width = np.minimum(settings.crop, size)
    crop, mask = surface(rng, (height, width), "scratch")
    batch = tuple(torch.tensor(np.stack([one] * settings.batch)) for one in (crop[..., None], mask))
    stepper = Stepper(model.network, settings)
    return {
        "parameters": sum(weights.numel() for weights in model.network.parameters()),
        "multiply_adds": ceil(counter.get_total_flops() / 2),
        "latency_ms": latency,
        "step_ms": milliseconds(lambda: stepper(0, batch).item(), seconds),
    }


def measure(project: Project, paper: str) -> None:
    section = project.settings.mask_papers[paper]
    alike = section.defaults.model_dump(include=set(COSTLESS))
    known: dict[str, dict[str, float]] = {}
    rows = []
    for name, settings in progress(section.variants.items(), f"measure {paper}"):
        plain = as_trained(settings).model_copy(update=alike)
        for data in project.cast(paper, settings.data).values():
            height, width = data.size
            if (key := repr((plain, data))) not in known:
                known[key] = costs_of(plain, len(SOURCES[data.set].classes), (height, width))
            rows.append({"variant": name, "dataset": data.set} | known[key])
    facts = {
        "device": torch.cuda.get_device_name() if device().type == "cuda" else "cpu",
        "threads": torch.get_num_threads(),
        "number_type": str(number_type(section.defaults.precision, device())).removeprefix(
            "torch."
        ),
    }
    record = start_record(project.run("costs", paper), project.root, facts)
    write_table(record / "costs.csv", pd.DataFrame(rows))
