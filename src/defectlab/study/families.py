"""Which kind of network each paper trains."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from defectlab.methods.classification import settings as classification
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

    # Named, not imported: checking parameters and drawing chapters need no PyTorch.
    @property
    def experiment(self) -> Any:
        return resolve_name(f"{__package__}.{self.package}.run:Experiment")

    @property
    def outcome(self) -> Any:
        return resolve_name(f"{__package__}.{self.package}.outcome:Outcome")


MASKS = Family("supervised", supervised.SETTINGS, need_good_images=supervised.CLASSIFIERS)
FAMILIES = {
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
