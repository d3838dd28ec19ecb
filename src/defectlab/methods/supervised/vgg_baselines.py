"""PGA-Net's five baselines. All stand on its VGG-16, so that only their decoders differ."""

from collections.abc import Callable

from segmentation_models_pytorch.decoders.pspnet.decoder import PSPDecoder
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.segmentation.deeplabv3 import DeepLabHead
from torchvision.models.segmentation.fcn import FCNHead

from defectlab.methods.layers import convolution
from defectlab.methods.supervised.encoders import VGG_CHANNELS, vgg16
from defectlab.methods.supervised.network import Residual, Softmax, resized
from defectlab.methods.supervised.settings import OnVgg

ATROUS_RATES = (3, 6, 9)  # a quarter of DeepLab's, which would reach past our small crops


class Fcn(nn.ModuleList):
    """Long and others' FCN-8s: scores from pool5, pool4 and pool3 are summed."""

    def __init__(self, planes: int, _: int) -> None:
        super().__init__(FCNHead(own, planes) for own in VGG_CHANNELS[2:])

    def forward(self, taps: list[Tensor]) -> Tensor:
        fine, middle, coarse = (
            head(functional.max_pool2d(tap, 2)) for head, tap in zip(self, taps[2:], strict=True)
        )
        scores: Tensor = fine + resized(middle + resized(coarse, middle), fine)
        return scores


class SegNet(nn.Module):
    """Badrinarayanan and others: the encoder mirrored, unpooling to where each maximum was."""

    def __init__(self, planes: int, width: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList()
        outputs = [min(64, 2 * width), *VGG_CHANNELS[:-1]]
        for inputs, output, depth in zip(VGG_CHANNELS, outputs, (1, 2, 3, 3, 3), strict=True):
            # Unpooling needs the encoder's channels; between two of them a stage may be narrow.
            channels = [inputs, *[min(inputs * width // 64, inputs)] * (depth - 1), output]
            self.stages.insert(
                0, nn.Sequential(*map(convolution, channels[:-1], channels[1:], strict=True))
            )
        self.head = nn.Conv2d(outputs[0], planes, 3, padding=1)

    def forward(self, taps: list[Tensor]) -> Tensor:
        pooled = [functional.max_pool2d(tap, 2, return_indices=True) for tap in reversed(taps)]
        features = pooled[0][0]
        for stage, (_, places) in zip(self.stages, pooled, strict=True):
            features = stage(functional.max_unpool2d(features, places, (2, 2)))
        scores: Tensor = self.head(features)
        return scores


class PspNet(nn.Sequential):
    """Zhao and others' pyramid pooling."""

    def __init__(self, planes: int, _: int) -> None:
        super().__init__(PSPDecoder(list(VGG_CHANNELS)), nn.Conv2d(512, planes, 3, padding=1))


class DeepLab(nn.Module):
    """Chen and others' atrous pyramid, in its third version."""

    def __init__(self, planes: int, _: int) -> None:
        super().__init__()
        self.head = DeepLabHead(VGG_CHANNELS[-1], planes, ATROUS_RATES)

    def forward(self, taps: list[Tensor]) -> Tensor:
        scores: Tensor = self.head(taps[-1])
        return scores


def residual_unit(width: int) -> Residual:
    first, second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
    return Residual(nn.ReLU(), first, nn.ReLU(inplace=True), second)


class RefineBlock(nn.Module):
    def __init__(self, inputs: int, width: int, fuses: bool) -> None:
        super().__init__()
        self.adapt = nn.Sequential(
            convolution(inputs, width), residual_unit(width), residual_unit(width)
        )
        self.fuse = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2 * fuses))
        self.chain = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.out = residual_unit(width)

    def forward(self, tap: Tensor, coarser: Tensor) -> Tensor:
        features = self.adapt(tap)
        if self.fuse:
            features = self.fuse[0](features) + resized(self.fuse[1](coarser), tap)
        features = pooled = features.relu()
        for link in self.chain:
            pooled = link(functional.max_pool2d(pooled, 5, stride=1, padding=2))
            features = features + pooled
        refined: Tensor = self.out(features)
        return refined


class RefineNet(nn.Module):
    """Lin and others: four cascaded blocks, each with chained residual pooling."""

    def __init__(self, planes: int, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            RefineBlock(own, 2 * width, fuses=number > 0)
            for number, own in enumerate(VGG_CHANNELS[:0:-1])
        )
        self.head = nn.Conv2d(2 * width, planes, 1)

    def forward(self, taps: list[Tensor]) -> Tensor:
        features = taps[-1]
        for block, tap in zip(self.blocks, taps[:0:-1], strict=True):
            features = block(tap, features)
        scores: Tensor = self.head(features)
        return scores


DECODERS: dict[str, Callable[[int, int], nn.Module]] = {
    "fcn": Fcn,
    "segnet": SegNet,
    "pspnet": PspNet,
    "deeplab": DeepLab,
    "refinenet": RefineNet,
}


class VggBaseline(Softmax):
    def __init__(self, settings: OnVgg, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        self.stride = 32 if settings.method in ("fcn", "segnet") else 16
        dilated = settings.method in ("pspnet", "deeplab")
        self.encoder = vgg16(settings.encoder, weights, dilated)
        self.decoder = DECODERS[settings.method](classes + 1, settings.width)

    def scores(self, features: Tensor) -> list[Tensor]:
        return [self.decoder(self.encoder(features))]
