"""What every network that learns from masks has in common."""

from abc import abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.methods.imagenet import Standardise
from defectlab.methods.layers import extended
from defectlab.methods.supervised.settings import Supervised
from defectlab.training.loop import Learner

RARE = -4.0  # added to each defect's logit: early steps are too dear to spend on learning that


def keep_signal_alive(layers: nn.Module) -> None:
    """He's start for convolutions without batch norm. Under PyTorch's, each one fades its input."""
    for layer in layers.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)


def resized(features: Tensor, like: Tensor) -> Tensor:
    if features.shape[-2:] == like.shape[-2:]:
        return features
    return functional.interpolate(features, like.shape[-2:], mode="bilinear")


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        total: Tensor = features + self.layers(features)
        return total


class Stages(nn.ModuleList):
    """An encoder: each stage feeds the next, and all their outputs are returned."""

    def forward(self, features: Tensor) -> list[Tensor]:
        return [features := stage(features) for stage in self]


class Network(Learner):
    """Takes 8-bit images with channels last, of any size, and masks of class numbers."""

    stride = 32  # images are padded to a multiple of it, so that all maps line up
    encoder: nn.Module

    def __init__(self, settings: Supervised, classes: int) -> None:
        super().__init__()
        self.classes, self.starts_pretrained = classes, settings.pretrained
        self.standardise = Standardise()

    @abstractmethod
    def forward(self, images: Tensor) -> Tensor:
        """(image, defect class, height, width): each class's chance against the background."""

    def pretrained_part(self) -> nn.Module | None:
        return self.encoder if self.starts_pretrained else None

    def padded(self, images: Tensor) -> Tensor:
        below, right = (-side % self.stride for side in images.shape[1:3])
        return extended(self.standardise(images), below, right)


class Dense(Network):
    """A network that scores every pixel."""

    @abstractmethod
    def scores(self, features: Tensor) -> list[Tensor]:
        """Maps of logits at any resolution. The first is the answer; the rest only teach."""

    def logits(self, images: Tensor) -> Iterator[Tensor]:
        features = self.padded(images)
        for scores in self.scores(features):
            prior = torch.zeros(scores.shape[1], 1, 1, device=scores.device)
            prior[-self.classes :] = RARE
            # With so few channels, a CPU enlarges and sums planes much faster than pixels.
            enlarged = resized((scores + prior).contiguous(), features)
            yield enlarged[..., : images.shape[1], : images.shape[2]]

    def log_odds(self, images: Tensor) -> Tensor:
        """Of each defect class against the background. Unlike a chance, they never level off."""
        return next(self.logits(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.log_odds(images).sigmoid()


class Softmax(Dense):
    """Its maps have a first plane for the background, and learn by cross-entropy."""

    def log_odds(self, images: Tensor) -> Tensor:
        logits = next(self.logits(images))
        return logits[:, 1:] - logits[:, :1]

    def loss(self, *batch: Tensor) -> Tensor:
        images, masks = batch
        first, *rest = (functional.cross_entropy(own, masks.long()) for own in self.logits(images))
        return sum(rest, first)
