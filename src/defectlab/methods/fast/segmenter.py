"""`fast-segmenter`: a light encoder and a narrow pyramid, taught at half the resolution."""

import torch
from torch import Tensor
from torch.nn import functional

from defectlab.methods.anomaly.maps import enlarged
from defectlab.methods.backbones import Backbone
from defectlab.methods.fast.pyramid import Pyramid, adamw
from defectlab.methods.fast.settings import SEGMENTER, FastSegmenting
from defectlab.methods.supervised.model import Segmenter
from defectlab.methods.supervised.network import Network
from defectlab.methods.taps import TAPS
from defectlab.training.losses import one_hot

RARE = -2.0  # added to each defect's logit
SPLIT = 2  # each side of a cell, so that a thin crack can fill a part of it


class FastNetwork(Network):
    optimizer = staticmethod(adamw)

    def __init__(self, settings: FastSegmenting, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        strides = [stride for stride in TAPS[settings.backbone] if stride <= settings.deepest]
        self.encoder = Backbone(settings.backbone, weights and settings.pretrained, strides)
        self.encoder.requires_grad_(True)
        self.decoder = Pyramid(
            self.encoder.channels.values(), settings.width, SPLIT**2 * (1 + classes)
        )
        self.dice_share = settings.dice_share

    def coarse_logits(self, images: Tensor) -> Tensor:
        """With a first plane for the background."""
        logits = functional.pixel_shuffle(self.decoder(list(self.encoder(images).values())), SPLIT)
        return logits + logits.new_tensor([0, *[RARE] * self.classes])[:, None, None]

    def log_odds(self, images: Tensor) -> Tensor:
        logits = self.coarse_logits(images)
        odds: Tensor = enlarged(logits[:, 1:] - logits[:, :1], images.shape[1:3])
        return odds

    def forward(self, images: Tensor) -> Tensor:
        return self.log_odds(images).sigmoid()

    def loss(self, *batch: Tensor) -> Tensor:
        """Each cell learns the shares of the classes in it, so that edges keep their place."""
        images, masks = batch
        logits = self.coarse_logits(images).contiguous()
        shares = functional.adaptive_avg_pool2d(
            one_hot(masks.long() + 1, 1 + self.classes), (logits.shape[2], logits.shape[3])
        )
        chances, pooled = logits.softmax(dim=1), (0, 2, 3)
        dice = (2 * (chances * shares).sum(pooled) + 1) / ((chances + shares).sum(pooled) + 1)
        # The Dice of a class that a batch lacks would teach never to name a rare one.
        missed = 1 - dice[shares.sum(pooled) > 0].mean()
        return torch.lerp(functional.cross_entropy(logits, shares), missed, self.dice_share)


class FastSegmenter(Segmenter):
    kinds = SEGMENTER
    build = staticmethod(FastNetwork)
