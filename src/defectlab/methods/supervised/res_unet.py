"""Li and others' Res-UNet, and its decoder on two other encoders: U-Net's own and Xception."""

from functools import partial

from segmentation_models_pytorch.base.initialization import initialize_decoder
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from torch import Tensor, nn

from defectlab.methods.imagenet import from_timm
from defectlab.methods.supervised import encoders
from defectlab.methods.supervised.network import Dense
from defectlab.methods.supervised.settings import ResUNet, UShaped
from defectlab.training.losses import bce, bd_loss, one_hot


class UNetwork(Dense):
    def __init__(self, settings: UShaped, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        self.settings = settings
        widths = [settings.width * times for times in (16, 8, 4, 2, 1)]
        if isinstance(settings, ResUNet):
            self.encoder, channels = encoders.resnet(settings.encoder, weights)
        elif settings.method == "xception":
            # Its own batch norm averages over thousands of steps, longer than a short schedule.
            options = {"features_only": True, "norm_layer": partial(nn.BatchNorm2d, eps=0.001)}
            self.encoder = net = from_timm("xception", weights, **options)
            channels = net.feature_info.channels()
        else:  # it starts at full resolution, and so needs one block less
            channels = [2 * width for width in reversed(widths)]
            self.encoder, widths = encoders.plain(channels), widths[:-1]
        self.decoder = UnetDecoder([3, *channels], widths, len(widths), settings.decoder_norm)
        initialize_decoder(self.decoder)
        self.head = nn.Conv2d(widths[-1], classes, 1)
        self.links = None
        if isinstance(settings, ResUNet) and settings.links != "none":
            self.links = encoders.DenseLinks(channels, settings.links == "concatenate")

    def scores(self, features: Tensor) -> list[Tensor]:
        taps = self.links(self.encoder, features) if self.links else self.encoder(features)
        return [self.head(self.decoder([features, *taps]))]

    def loss(self, *batch: Tensor) -> Tensor:
        images, masks = batch
        logits, targets = self.log_odds(images), one_hot(masks, self.classes)
        if self.settings.loss == "bce":
            return bce(logits, targets)
        return bd_loss(logits, targets, self.settings.defect_weight, self.settings.dice_share)
