"""The methods that `fit` offers, and which of them suits a folder.

The settings are those of each `main` in params.yaml under the cpu profile, which an installed
package does not have. A test holds the two together.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from defectlab.errors import DefectlabError

Family = Literal["fast", "anomaly", "reconstruction", "supervised", "classification"]
CROSS_FITTED = ("fast", "anomaly")  # the others hold out a fixed share of the images
DETECTORS = (*CROSS_FITTED, "reconstruction")  # they learn from good images alone

FEWEST_MARKED = 10  # defects, for `auto` to pick a segmenter
FEWEST_OF_A_CLASS, FEWEST_DEFECTIVE = 10, 100  # for it to pick a classifier: of several, or of one


@dataclass(frozen=True)
class Recipe:
    family: Family
    model: str  # in methods/. Named, not imported: a fit loads only the libraries that it uses
    settings: Mapping[str, Any]
    training_bytes: int = 0  # for each pixel of a batch


GAUSSIANS = {
    "method": "gaussians", "backbone": "efficientnet_b4", "strides": [8, 16, 32],
    "epsilon": 0.01, "shared": False, "fraction": 1.0, "scaling": "train", "fusion": "product",
    "smoothing": 0.0,
}  # fmt: skip
NETWORK = {
    "data": "home", "seeds": 1, "encoder_rate": 1.0, "decay": "cosine", "checks": 10,
    "precision": "mixed", "width": 16,
}  # fmt: skip
PGA_NET = NETWORK | {
    "method": "pga-net", "steps": 900, "batch": 8, "crop": [96, 96], "focus": 0.33, "rate": 0.003,
    "encoder_rate": 0.03, "encoder": "vgg16", "pretrained": True, "fusion": "pyramid",
    "shrink": "conv", "attention": True, "refinement": True, "deep_supervision": True,
    "combine": "conv", "output": "fused", "augmentation": "flips", "threshold": 0.5,
}  # fmt: skip
RES_UNET = NETWORK | {
    "method": "res-unet", "steps": 1500, "batch": 8, "crop": [128, 128], "focus": 0.33,
    "rate": 0.002, "width": 8, "encoder": "resnet18", "pretrained": True, "links": "add",
    "decoder_norm": True, "augmentation": "full", "loss": "bd", "defect_weight": 2.0,
    "dice_share": 0.5, "threshold": 0.5,
}  # fmt: skip
LR_CAE = NETWORK | {
    "method": "lr-cae", "steps": 2000, "batch": 16, "patch": 64, "colour": False, "rate": 0.0001,
    "decay": "none", "checks": 500, "depth": 3, "code": 64, "skips": True, "dropout": 0.1,
    "noise": 2.0, "denoising": False, "switch": 0.82, "stop": 0.85, "penalty": 1e-7, "rim": 8,
    "lighting": 0.0, "window": 63, "overlap": 0.1,
}  # fmt: skip
PARALLEL_SE = NETWORK | {
    "steps": 1500, "batch": 20, "momentum": 0.9, "weight_decay": 0.0002, "augmentation": "flips",
    "method": "parallel-se", "optimizer": "sgd", "rate": 0.05, "stem_stride": 2,
    "kernels": [1, 3, 5], "se": True, "ratio": 16, "asymmetric": True,
}  # fmt: skip
FAST = NETWORK | {"backbone": "mobilenet_v3_large", "width": 32, "precision": "full"}
FAST_DETECTOR = FAST | {
    "method": "fast-detector", "steps": 200, "batch": 8, "rate": 0.01, "encoder_rate": 0.0,
    "checks": 1, "megapixels": 16.0, "strides": [16, 32], "pooling": True, "epsilon": 0.1,
    "marked": 30, "precision": "mixed",
}  # fmt: skip
FAST_SEGMENTER = FAST | {
    "method": "fast-segmenter", "steps": 2000, "batch": 12, "crop": [96, 96], "focus": 0.7,
    "rate": 0.008, "encoder_rate": 0.3, "checks": 5, "pretrained": True, "deepest": 16,
    "dice_share": 0.5, "augmentation": "full", "threshold": 0.5,
}  # fmt: skip
FAST_CLASSIFIER = FAST | {
    "method": "fast-classifier", "steps": 250, "batch": 16, "rate": 0.004, "encoder_rate": 0.3,
    "checks": 1, "width": 128, "frozen": 8, "sharpness": 1.0, "augmentation": "flips",
}  # fmt: skip
SEGMENTER, IMAGE_CLASSIFIER = "supervised.model:Segmenter", "classification.model:ImageClassifier"

RECIPES = {
    "fast-detector": Recipe("fast", "fast.detector:FastDetector", FAST_DETECTOR),
    "fast-segmenter": Recipe("supervised", "fast.segmenter:FastSegmenter", FAST_SEGMENTER, 1500),
    "fast-classifier": Recipe(
        "classification", "fast.classifier:FastClassifier", FAST_CLASSIFIER, 600
    ),
    "gaussians": Recipe("anomaly", "anomaly.deployed:GaussiansDetector", GAUSSIANS),
    "lr-cae": Recipe("reconstruction", "reconstruction.model:Reconstructor", LR_CAE, 2000),
    "res-unet": Recipe("supervised", SEGMENTER, RES_UNET, 4000),
    "pga-net": Recipe("supervised", SEGMENTER, PGA_NET, 10000),
    "parallel-se": Recipe("classification", IMAGE_CLASSIFIER, PARALLEL_SE, 600),
}
# They shape an experiment, not a model.
STUDY_ONLY = {"data", "fraction", "method", "overlap", "seeds", "shared", "threshold"}


def recipe_named(method: str) -> Recipe:
    if method not in RECIPES:
        raise DefectlabError(f"Unknown method {method!r}; allowed: auto, {', '.join(RECIPES)}.")
    return RECIPES[method]


def pick(good: int, defective: Mapping[str, int], marked: int) -> tuple[str, str]:
    """From the counts of images, the method and the reason for it."""
    if marked >= FEWEST_MARKED or (marked and not good):
        return "fast-segmenter", f"{marked} images have marked defects"
    several = sum(count >= FEWEST_OF_A_CLASS for count in defective.values()) > 1
    if not good or several or sum(defective.values()) >= FEWEST_DEFECTIVE:
        return "fast-classifier", "the images have classes, and too few masks to learn from"
    if marked:
        return "fast-detector", f"it learns from the good images and the {marked} marked ones"
    if defective:
        few = sum(defective.values())
        return "fast-detector", f"{few} defective images are too few to learn from"
    return "fast-detector", "all images are good"
