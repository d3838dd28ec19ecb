"""A classifier of whole images: an encoder, a score for each class and place, and their mean."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.duplicates import Rows
from defectlab.data.images import Pixels
from defectlab.methods.classification.parallel_se import ParallelSeEncoder
from defectlab.methods.classification.settings import SETTINGS, Classifying, ParallelSe, Pretrained
from defectlab.methods.imagenet import Standardise, from_timm
from defectlab.methods.marked import Marked
from defectlab.methods.model import Model
from defectlab.training.augmentation import augment
from defectlab.training.loop import Batch, Learner


class PretrainedEncoder(nn.Module):
    def __init__(self, settings: Pretrained, weights: bool) -> None:
        super().__init__()
        self.standardise = Standardise()
        self.backbone = from_timm(settings.backbone, weights, features_only=True, out_indices=[-1])
        self.num_features: int = self.backbone.feature_info.channels()[0]

    def forward(self, images: Tensor) -> Tensor:
        features: Tensor = self.backbone(self.standardise(images))[0]
        return features


class MapClassifier(Learner):
    @abstractmethod
    def activations(self, images: Tensor) -> Tensor:
        """(image, class, height, width): the class activation maps. A logit is its map's mean."""

    def forward(self, images: Tensor) -> Tensor:
        return self.activations(images).mean((2, 3)).softmax(dim=1)

    def loss(self, *batch: Tensor) -> Tensor:
        images, labels = batch
        return functional.cross_entropy(self.activations(images).mean((2, 3)), labels)


class ClassNetwork(MapClassifier):
    def __init__(self, settings: Classifying, classes: int, weights: bool) -> None:
        super().__init__()
        self.settings = settings
        self.encoder: ParallelSeEncoder | PretrainedEncoder
        if isinstance(settings, Pretrained):
            self.encoder = PretrainedEncoder(settings, weights)
        else:
            assert isinstance(settings, ParallelSe)
            self.encoder = ParallelSeEncoder(settings)
        self.head = nn.Conv2d(self.encoder.num_features, 1 + classes, 1)

    def activations(self, images: Tensor) -> Tensor:
        maps: Tensor = self.head(self.encoder(images))
        return maps.float()

    def pretrained_part(self) -> nn.Module | None:
        return self.encoder if isinstance(self.settings, Pretrained) else None

    def optimizer(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        momentum, decay = self.settings.momentum, self.settings.weight_decay
        if self.settings.optimizer == "sgd":
            return torch.optim.SGD(groups, momentum=momentum, weight_decay=decay, fused=True)
        return torch.optim.Adam(groups, betas=(momentum, 0.999), weight_decay=decay, fused=True)


class ImageClassifier(Model[Any, MapClassifier]):
    kinds: ClassVar[Mapping[str, Any]] = SETTINGS
    build: ClassVar[Any] = staticmethod(ClassNetwork)

    def batches(self, training: Marked, seed: int) -> Callable[[int], Batch]:
        size, kind = self.settings.batch, self.settings.augmentation

        def batch(step: int) -> Batch:
            choosing, changing = np.random.default_rng([seed, step]).spawn(2)
            rows = choosing.choice(training.rows, size, replace=len(training.rows) < size)
            images = torch.from_numpy(training.images[rows])
            changed = torch.stack([augment(kind, changing, image)[0] for image in images])
            return changed, torch.from_numpy(training.labels[rows])

        return batch

    def validator(self, validation: Marked) -> Callable[[], float]:
        truth = validation.labels[validation.rows]
        return lambda: float(np.mean(self.chances(validation).argmax(axis=1) == truth))

    def chances(self, marked: Marked) -> NDArray[np.float32]:
        """(image, class)."""
        size = self.settings.batch
        parts: list[Rows] = np.split(marked.rows, range(size, len(marked.rows), size))
        return torch.cat([self.apply(marked.images[rows]) for rows in parts]).cpu().numpy()

    def predict(self, image: Pixels) -> int:
        return int(self.apply(image[None]).argmax())

    def activations(self, image: Pixels) -> NDArray[np.float32]:
        """(class, height, width), at the network's coarsest resolution."""
        return np.asarray(self.apply(image[None], self.network.activations)[0].cpu())
