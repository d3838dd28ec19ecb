"""Every detector by name. A new one is a module, a class in settings.py and a line here."""

from collections.abc import Callable
from typing import Any

from defectlab.data.duplicates import Rows
from defectlab.methods.anomaly import gaussians, padim, patchcore, spade
from defectlab.methods.anomaly.distances import Distances
from defectlab.methods.anomaly.features import Tap

# (settings, taps, good rows to fit on, rows to score, seed)
Measure = Callable[[Any, list[Tap], Rows, Rows, int], Distances]

DETECTORS: dict[str, Measure] = {
    "gaussians": gaussians.measure,
    "padim": padim.measure,
    "spade": spade.measure,
    "patchcore": patchcore.measure,
}
