"""Res-UNet's rivals that only say which classes an image holds: AlexNet and DenseNet.

They learn from the same crops as the others, so they judge a larger image window by window.
"""

import torch
import torchvision
from torch import Tensor, nn

from defectlab.data.images import windows
from defectlab.methods.imagenet import downloading, from_timm
from defectlab.methods.supervised.network import Network, keep_signal_alive
from defectlab.methods.supervised.settings import Supervised
from defectlab.training.losses import bce, one_hot


class Classifier(Network):
    def __init__(self, settings: Supervised, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        self.crop = settings.crop
        if settings.method == "alexnet":
            with downloading("alexnet"):
                net = torchvision.models.alexnet(weights="IMAGENET1K_V1" if weights else None)
            if not settings.pretrained:
                keep_signal_alive(net.features)
            channels, net.classifier = net.classifier[-1].in_features, net.classifier[:-1]
        else:
            net = from_timm("densenet", weights, num_classes=0)
            channels = net.num_features
        self.encoder, self.head = net, nn.Linear(channels, classes)

    def logits(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.encoder(self.padded(images)))
        return logits.float()[..., None, None]

    def forward(self, images: Tensor) -> Tensor:
        """An image's chances, repeated at each of its pixels."""
        down, across = map(windows, images.shape[1:3], self.crop, strict=True)
        parts = torch.cat([images[:, rows, columns] for rows in down for columns in across])
        logits: Tensor = self.logits(parts).unflatten(0, (-1, len(images))).amax(0)
        return logits.sigmoid().expand(-1, -1, *images.shape[1:3])

    def loss(self, *batch: Tensor) -> Tensor:
        images, masks = batch
        return bce(self.logits(images), one_hot(masks, self.classes).amax((2, 3), keepdim=True))
