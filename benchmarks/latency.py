"""Every method on the fast path, at the sizes of the sets that its `main` is studied on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rows import Entrant, Row, each

from defectlab.data.sets import SOURCES
from defectlab.data.surfaces import surface
from defectlab.inspection.graphs import Compiled
from defectlab.inspection.recipes import RECIPES
from defectlab.inspection.scorers import changed_settings, untrained
from defectlab.inspection.tracing import traced
from defectlab.study.profiles import DETECTOR_ROLES
from defectlab.study.project import Project

IMAGES = 30


def latency(_: Path) -> Iterator[Row]:
    """With untrained weights, which change no time."""
    project, rng = Project("cpu"), np.random.default_rng(0)
    for method, recipe in RECIPES.items():
        for role in DETECTOR_ROLES if method == "gaussians" else project.cast(method, "home"):
            data = project.roles[role]
            size, classes = tuple(data.size), len(SOURCES[data.set].classes)
            scorer = untrained(recipe, changed_settings(recipe, {}), size, classes, knows_good=True)
            engine = Compiled(traced(scorer, size, channels=1))
            images = (np.float32(surface(rng, size, None)[0][..., None]) for _ in range(IMAGES))
            entrant = Entrant("latency", method, "openvino", data.set)
            yield from entrant.spread("milliseconds", each(engine, images)[1])
