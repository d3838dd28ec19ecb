"""A network that learns from masks, behind one interface: fit, predict, save and load."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from defectlab.data.duplicates import Rows
from defectlab.data.images import Pixels
from defectlab.evaluation import segmentation
from defectlab.evaluation.ranking import Counts
from defectlab.methods.device import device
from defectlab.methods.supervised.network import Network
from defectlab.methods.supervised.registry import build
from defectlab.methods.supervised.settings import CLASSIFIERS, Supervised, resolve
from defectlab.storage import RowFile, replacing
from defectlab.training.crops import Crops
from defectlab.training.loop import Check, train
from defectlab.training.precision import computing

# These choose how a trained network is read, so rows that differ only in them share it.
WHILE_TRAINING = {"output": "fused", "threshold": 0.5}
THRESHOLDS = np.linspace(0.05, 0.95, 19).round(2).tolist()


def as_trained(settings: Supervised) -> Supervised:
    known = type(settings).model_fields
    return settings.model_copy(update={k: v for k, v in WHILE_TRAINING.items() if k in known})


@dataclass(frozen=True)
class Marked:
    """Some of a data set's images, with their masks."""

    images: RowFile
    masks: RowFile
    rows: Rows

    def __iter__(self) -> Iterator[tuple[Pixels, Pixels]]:
        return ((self.images[row], self.masks[row]) for row in self.rows)


@dataclass
class Segmenter:
    settings: Supervised
    network: Network
    threshold: float = 0.5
    curve: list[Check] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        settings: Supervised,
        classes: int,
        training: Marked,
        validation: Marked,
        seed: int,
        checkpoint: Path,
    ) -> Self:
        settings = as_trained(settings)
        torch.manual_seed(seed)
        model = cls(settings, build(settings, classes, weights=True))
        crops = Crops(
            training.images,
            training.masks,
            training.rows,
            settings.batch,
            settings.crop,
            settings.focus,
            settings.augmentation,
            seed,
        )

        def validate() -> float:
            return model.skill(model.counts(validation, [model.threshold])[0])

        model.curve = train(model.network, settings, crops, validate, seed, checkpoint)
        return model

    @torch.no_grad()
    def likeliest(self, image: Pixels) -> tuple[Pixels, NDArray[np.float32]]:
        """Each pixel's likeliest defect class, and its chance against the background."""
        with computing(self.settings.precision, device()):
            chances = self.network.eval()(torch.tensor(image[None], device=device()))[0]
        chance, plane = chances.max(dim=0)
        return (plane + 1).byte().cpu().numpy(), chance.cpu().numpy()

    def predict(self, image: Pixels) -> Pixels:
        """The class of each pixel of an 8-bit (height, width, channel) image; 0 is no defect."""
        classes, chance = self.likeliest(image)
        return classes * (chance > self.threshold)

    def counts(self, marked: Marked, thresholds: list[float]) -> Counts:
        """(threshold, image, true class, predicted class)."""
        found, planes = [], self.network.classes + 1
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

    def save(self, path: Path) -> None:
        facts = {
            "settings": self.settings.model_dump(),
            "classes": self.network.classes,
            "threshold": self.threshold,
            "curve": self.curve,
        }
        tensors = {key: value.contiguous() for key, value in self.network.state_dict().items()}
        with replacing(path) as scratch:
            save_file(tensors, scratch, {"defectlab": json.dumps(facts)})

    @classmethod
    def load(cls, path: Path, **changes: Any) -> Self:
        with safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["defectlab"])
        settings = resolve(facts["settings"], changes)
        network = build(settings, facts["classes"], weights=False)
        network.load_state_dict(load_file(path))
        return cls(settings, network, facts["threshold"], [Check(*c) for c in facts["curve"]])
