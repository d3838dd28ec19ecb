"""A network that learns from masks, with the threshold that it is read at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from defectlab.data.images import Pixels
from defectlab.evaluation import segmentation
from defectlab.evaluation.ranking import Counts
from defectlab.methods.marked import Marked
from defectlab.methods.model import Model
from defectlab.methods.supervised import registry
from defectlab.methods.supervised.network import Network
from defectlab.methods.supervised.settings import CLASSIFIERS, SETTINGS, Supervised
from defectlab.training.crops import Crops

THRESHOLDS = np.linspace(0.05, 0.95, 19).round(2).tolist()


@dataclass
class Segmenter(Model[Supervised, Network]):
    kinds: ClassVar[Mapping[str, Any]] = SETTINGS
    build: ClassVar[Any] = staticmethod(registry.build)

    threshold: float = 0.5

    def batches(self, training: Marked, seed: int) -> Crops:
        settings = self.settings
        return Crops(
            training.images,
            training.masks,
            training.rows,
            settings.batch,
            settings.crop,
            settings.focus,
            settings.augmentation,
            seed,
        )

    def validator(self, validation: Marked) -> Callable[[], float]:
        return lambda: self.skill(self.counts(validation, [self.threshold])[0])

    def likeliest(self, image: Pixels) -> tuple[Pixels, NDArray[np.float32]]:
        """Each pixel's likeliest defect class, and its chance against the background."""
        chance, plane = self.apply(image[None])[0].max(dim=0)
        return (plane + 1).byte().cpu().numpy(), chance.cpu().numpy()

    def predict(self, image: Pixels) -> Pixels:
        """The class of each pixel; 0 is no defect."""
        classes, chance = self.likeliest(image)
        return classes * (chance > self.threshold)

    def counts(self, marked: Marked, thresholds: list[float]) -> Counts:
        """(threshold, image, true class, predicted class)."""
        found, planes = [], self.classes + 1
        for image, mask in marked:
            classes, chance = self.likeliest(image)
            found.append(
                [segmentation.confusion(mask, classes * (chance > t), planes) for t in thresholds]
            )
        return np.stack(found, axis=1)

    def skill(self, counts: Counts) -> float:
        """What picks the best check."""
        if self.settings.method in CLASSIFIERS:
            return float(np.mean(np.equal(*segmentation.verdicts(counts))))
        return float(segmentation.mean_iou(counts.sum(axis=0)))

    def calibrate(self, validation: Marked) -> None:
        if self.settings.threshold == "validation":
            skills = [self.skill(own) for own in self.counts(validation, THRESHOLDS)]
            self.threshold = THRESHOLDS[int(np.argmax(skills))]
        else:
            self.threshold = self.settings.threshold
