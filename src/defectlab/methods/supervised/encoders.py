"""Encoders cut into five stages. `weights` says whether to fetch ImageNet's."""

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import vgg

from defectlab.methods.imagenet import downloading, from_timm
from defectlab.methods.layers import convolution
from defectlab.methods.supervised.network import Stages, keep_signal_alive

VGG_CHANNELS = (64, 128, 256, 512, 512)


def vgg16(name: str, weights: bool, dilated: bool = False) -> Stages:
    """Taps conv1_2 to conv5_3, at strides 1 to 16. `dilated` keeps the last at stride 8."""
    layers = vgg.make_layers(vgg.cfgs["D"], batch_norm=name == "vgg16_bn")
    keep_signal_alive(layers)
    if weights:
        # Only the convolutions are read: the classifier is nine tenths of the file.
        with downloading(name):
            path = hf_hub_download(f"timm/{name}.tv_in1k", "model.safetensors")
        with safe_open(path, "pt") as file:
            layers.load_state_dict(
                {k: file.get_tensor(f"features.{k}") for k in layers.state_dict()}
            )
    pools = [n for n, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d)]
    stages = [layers[start:stop] for start, stop in zip([0, *pools], pools, strict=False)]
    if dilated:
        stages[-1] = stages[-1][1:]
        for layer in stages[-1]:
            if isinstance(layer, nn.Conv2d):
                layer.dilation = layer.padding = (2, 2)
    return Stages(stages)


def resnet(name: str, weights: bool) -> tuple[Stages, list[int]]:
    """The stem and the four stages, at strides 2 to 32, and their channels."""
    net = from_timm(name, weights)
    stem, first = (
        nn.Sequential(net.conv1, net.bn1, net.act1),
        nn.Sequential(net.maxpool, net.layer1),
    )
    channels = [tap["num_chs"] for tap in net.feature_info]
    return Stages([stem, first, net.layer2, net.layer3, net.layer4]), channels


def plain(channels: list[int]) -> Stages:
    """U-Net's own, from stride 1: two convolutions a stage, with batch norm."""
    return Stages(
        nn.Sequential(
            nn.MaxPool2d(2) if number else nn.Identity(),
            convolution(inputs, outputs),
            convolution(outputs, outputs),
        )
        for number, (inputs, outputs) in enumerate(zip([3, *channels], channels, strict=False))
    )


class DenseLinks(nn.Module):
    """Each stage's output also receives those of all stages before its predecessor: six links.

    They start with no effect, so that pretrained stages at first see what they know.
    """

    def __init__(self, channels: list[int], concatenate: bool) -> None:
        super().__init__()
        self.concatenate = concatenate
        self.joins = nn.ModuleDict()
        for target, own in list(enumerate(channels))[2:]:
            join = nn.Conv2d(own * concatenate + sum(channels[: target - 1]), own, 1, bias=False)
            (nn.init.dirac_ if concatenate else nn.init.zeros_)(join.weight)
            self.joins[str(target)] = join

    def forward(self, stages: Stages, features: Tensor) -> list[Tensor]:
        taps: list[Tensor] = []
        pooled: list[Tensor] = []  # all earlier outputs, at the size of the last
        for target, stage in enumerate(stages):
            features = stage(features)
            pooled = [functional.max_pool2d(earlier, 2) for earlier in pooled + taps[-1:]]
            if target >= 2:
                join = self.joins[str(target)]
                if self.concatenate:
                    features = join(torch.cat([features, *pooled[:-1]], dim=1))
                else:
                    features = features + join(torch.cat(pooled[:-1], dim=1))
            taps.append(features)
        return taps
