"""What PGA-Net claims, and our controls, each as a quantity and a bound."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from defectlab.evaluation.intervals import Estimate
from defectlab.methods.supervised.settings import BRANCHES
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import Original, Scales, Statement
from defectlab.study.claims import Claim

ORIGINAL = Original(
    ("neu-seg", "dagm", "magnetic-tile"),
    100_000,
    {"batch": 5, "crop": [192, 192], "encoder_rate": 1.0},
)
WHOLE = {
    "method": "pga-net",
    "fusion": "pyramid",
    "shrink": "conv",
    "attention": True,
    "refinement": True,
    "deep_supervision": True,
    "output": "fused",
    "split": "clean",
}
RELEASED = WHOLE | {"split": "released"}
BASELINES = {
    "fcn": "FCN",
    "segnet": "SegNet",
    "pspnet": "PSPNet",
    "deeplab": "DeepLab",
    "refinenet": "RefineNet",
}
FUSIONS = {"unet": "U-Net", "dla": "DLA", "dss": "DSS"}
# Its mIoU: where, the network, the roles that can stand there, and the set that would settle it.
FIGURES = (
    ("NEU-Seg, released split", 0.8215, RELEASED, ("steel",), "neu-seg"),
    ("NEU-Seg, clean split", 0.8215, WHOLE, ("steel",), ""),
    ("Magnetic Tile", 0.7131, WHOLE, ("tile", "magnet"), "magnetic-tile"),
    ("roads", 0.7954, WHOLE, ("road",), ""),
    ("DAGM", 0.7478, WHOLE, ("texture",), "dagm"),
)
IMAGES_A_SECOND = 41


def statements(slack: float) -> Iterator[Statement]:
    for where, figure, network, roles, dataset in FIGURES:
        text = f"reaches its figure on {where}"
        yield Statement(text, "miou", (network,), figure, figure - slack, roles, dataset)
    for metric in ("miou", "mean_pixel_accuracy"):
        for method, title in BASELINES.items():
            yield Statement(f"beats {title}", metric, (WHOLE, WHOLE | {"method": method}))
    pooling = (WHOLE, WHOLE | {"shrink": "max-pool"})
    yield Statement("strided convolution beats max-pool", "miou", pooling, 0.8046 - 0.7989)
    for fine, coarse in (*pairwise(BRANCHES), (1, 16)):
        branches = (WHOLE | {"output": fine}, WHOLE | {"output": coarse})
        yield Statement(f"Dec-{fine}s beats Dec-{coarse}s", "miou", branches)
    for fusion, title in FUSIONS.items():
        rival = WHOLE | {"fusion": fusion}
        yield Statement(f"pyramid fusion beats {title} fusion", "miou", (WHOLE, rival))
    for text, key in (
        ("boundary refinement helps", "refinement"),
        ("control: attention helps", "attention"),
        ("control: deep supervision helps", "deep_supervision"),
    ):
        yield Statement(text, "miou", (WHOLE, WHOLE | {key: False}))
    yield Statement("control: the released split scores higher", "miou", (RELEASED, WHOLE))


def speed(results: Results) -> Claim:
    text, main = "41 to 49 images a second on a GPU", results.main
    rate = 1000 / main.costs["latency_ms"]
    return Claim(
        text,
        main.dataset,
        IMAGES_A_SECOND,
        Estimate.of_mean(np.array([rate])),
        IMAGES_A_SECOND,
        f"on {results.machine['device']}",
        out_of_reach="another machine cannot settle a speed",
        form=".1f",
    )


def claims(results: Results) -> list[Claim]:
    weighed = [*Scales(results, ORIGINAL).claims(statements(results.tolerance)), speed(results)]
    return sorted(weighed, key=lambda claim: claim.text.startswith("control"))
