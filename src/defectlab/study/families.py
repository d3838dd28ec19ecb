"""Which kind of network each paper trains, and each of our own methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from defectlab.methods.classification import settings as classification
from defectlab.methods.fast import settings as fast
from defectlab.methods.reconstruction import settings as reconstruction
from defectlab.methods.settings import Learned
from defectlab.methods.supervised import settings as supervised


@dataclass(frozen=True)
class Family:
    package: str  # in both methods/ and study/
    kinds: Mapping[str, type[Learned]]
    needs_masks: bool = True
    need_good_images: tuple[str, ...] = ()  # of its methods
    calibrated: bool = False  # its thresholds follow `calibration`
    ours: str = ""  # its experiment in study/fast/run.py, if it is a method of our own

    # Named, not imported: checking parameters and drawing chapters need no PyTorch.
    @property
    def experiment(self) -> Any:
        name = f"fast.run:{self.ours}" if self.ours else f"{self.package}.run:Experiment"
        return resolve_name(f"{__package__}.{name}")

    @property
    def outcome(self) -> Any:
        return resolve_name(f"{__package__}.{self.package}.outcome:Outcome")


MASKS = Family("supervised", supervised.SETTINGS, need_good_images=supervised.CLASSIFIERS)
PAPERS = {
    "pga-net": MASKS,
    "res-unet": MASKS,
    "lr-cae": Family(
        "reconstruction",
        reconstruction.SETTINGS,
        need_good_images=tuple(reconstruction.SETTINGS),
        calibrated=True,
    ),
    "parallel-se": Family("classification", classification.SETTINGS, needs_masks=False),
}
OURS = {
    "fast-detector": Family(
        "anomaly",
        fast.DETECTOR,
        need_good_images=("fast-detector",),
        calibrated=True,
        ours="Detecting",
    ),
    "fast-segmenter": Family("supervised", fast.SEGMENTER, ours="Segmenting"),
    "fast-classifier": Family(
        "classification", fast.CLASSIFIER, needs_masks=False, ours="Classifying"
    ),
}
FAMILIES = PAPERS | OURS
