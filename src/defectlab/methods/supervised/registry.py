"""Every network by name. A new one is a module, its settings, and a line here."""

from pkgutil import resolve_name

import torch

from defectlab.methods.device import device
from defectlab.methods.supervised.network import Network
from defectlab.methods.supervised.settings import CLASSIFIERS, VGG_BASELINES, Supervised

# Named, not imported: each stage then loads only the libraries of its own network.
NETWORKS = {
    "pga-net": "pga_net:PgaNetwork",
    **dict.fromkeys(VGG_BASELINES, "vgg_baselines:VggBaseline"),
    **dict.fromkeys(("res-unet", "unet", "xception"), "res_unet:UNetwork"),
    "mask-rcnn": "mask_rcnn:MaskRcnnNetwork",
    **dict.fromkeys(CLASSIFIERS, "classifiers:Classifier"),
}


def build(settings: Supervised, classes: int, weights: bool) -> Network:
    """`weights` fetches ImageNet's, if the settings ask for them."""
    kind = resolve_name(f"{__package__}.{NETWORKS[settings.method]}")
    network: Network = kind(settings, classes, weights and settings.pretrained)
    return network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]
