"""Every network by name. A new one is a module, its settings, and a line here."""

from pkgutil import resolve_name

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
    kind = resolve_name(f"{__package__}.{NETWORKS[settings.method]}")
    network: Network = kind(settings, classes, weights and settings.pretrained)
    return network
