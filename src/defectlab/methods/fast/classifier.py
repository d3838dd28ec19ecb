"""`fast-classifier`: the upper half of a light encoder learns, and an image's worst place leads."""

from math import log
from typing import Self

from torch import Tensor, nn

from defectlab.methods.backbones import Backbone
from defectlab.methods.classification.model import ImageClassifier, MapClassifier
from defectlab.methods.fast.pyramid import adamw
from defectlab.methods.fast.settings import CLASSIFIER, FastClassifying
from defectlab.methods.layers import convolution


class FastClassNetwork(MapClassifier):
    optimizer = staticmethod(adamw)

    def __init__(self, settings: FastClassifying, classes: int, weights: bool) -> None:
        super().__init__()
        self.encoder, self.sharpness = (
            Backbone(settings.backbone, weights, [32]),
            settings.sharpness,
        )
        self.frozen = sum(stride <= settings.frozen for stride in self.encoder.strides)
        self.head = nn.Sequential(
            convolution(self.encoder.channels[32], settings.width, 1),
            nn.Conv2d(settings.width, 1 + classes, 1),
        )

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.stages[: self.frozen].eval()
        return self

    def pretrained_part(self) -> nn.Module:
        return self.encoder.stages[self.frozen :]

    def activations(self, images: Tensor) -> Tensor:
        maps: Tensor = self.head(self.encoder(images)[32].permute(0, 3, 1, 2)).float()
        if not self.sharpness:
            return maps
        # A soft maximum, since a plain mean drowns a small defect in the good surface around it.
        odds = (maps - maps[:, :1]).flatten(2)
        peaks = ((self.sharpness * odds).logsumexp(2) - log(odds.shape[2])) / self.sharpness
        return maps + (peaks - odds.mean(2))[..., None, None]


class FastClassifier(ImageClassifier):
    kinds = CLASSIFIER
    build = staticmethod(FastClassNetwork)
