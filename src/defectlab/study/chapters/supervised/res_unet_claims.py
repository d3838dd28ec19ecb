"""What the Res-UNet paper claims, and our controls, each as a quantity and a bound."""

from collections.abc import Iterator

from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import (
    PLATEAU,
    RAREST,
    TIME,
    Original,
    Scales,
    Statement,
    Wanted,
)
from defectlab.study.claims import Claim

# 55 epochs, its longest stated training, of 7,340 images in batches of 16.
ORIGINAL = Original(("severstal",), 25_000, {"batch": 16, "crop": [256, 1600], "encoder_rate": 1.0})
RES18: Wanted = {
    "method": "res-unet",
    "encoder": "resnet18",
    "augmentation": "none",
    "loss": "bce",
    "links": "none",
}
RES50 = RES18 | {"encoder": "resnet50"}
UNET = RES18 | {"method": "unet", "pretrained": False}
SCRATCH = RES18 | {"pretrained": False}
AUGMENTED, BD = {"augmentation": "full"}, {"loss": "bd"}
RIVALS = {
    "alexnet": ("AlexNet", "accuracy"),
    "densenet": ("DenseNet", "accuracy"),
    "xception": ("Xception", "dice"),
    "mask-rcnn": ("Mask R-CNN", "dice"),
}
CLOSE = 0.02  # how far Res18 may trail Res50 for the gain to be "little"; the paper gives no figure
DICE_OF_RES18, DICE_OF_ALL = 0.7551, 0.7930


def linked(results: Results) -> Wanted:
    """The paper does not say how a link joins, so either way counts."""
    chosen = results.main.settings["links"]
    return {"links": "add" if chosen == "none" else chosen}


def rival(method: str) -> Wanted:
    return {"method": method, "pretrained": ..., "rate": ..., "steps": ...}


def gains(results: Results) -> list[tuple[str, Wanted, Wanted, float, float | None]]:
    """A change, the network with and without it, and the paper's gains in Dice and accuracy."""
    links = linked(results)
    return [
        ("augmentation", RES18 | AUGMENTED, RES18, 0.0093, 0.0067),
        ("BDloss", RES18 | BD, RES18, 0.0246, 0.0707),
        ("dense links", RES18 | links, RES18, 0.0074, None),
        ("all three", RES18 | AUGMENTED | BD | links, RES18, 0.0379, 0.0842),
        ("augmentation and BDloss on Res50", RES50 | AUGMENTED | BD, RES50, 0.0346, 0.0910),
    ]


def statements(results: Results) -> Iterator[Statement]:
    improved, slack = RES18 | AUGMENTED | BD | linked(results), results.tolerance
    for name, network, figure in (
        ("", RES18, DICE_OF_RES18),
        (" with all three", improved, DICE_OF_ALL),
    ):
        text = f"Res18-UNet{name} reaches its figure"
        yield Statement(
            text, "dice", (network,), figure, figure - slack, ("strip", "steel"), "severstal"
        )
    yield Statement("Res18-UNet beats U-Net", "dice", (RES18, UNET))
    yield Statement("Res50-UNet beats Res18-UNet", "dice", (RES50, RES18))
    for change, better, plain, dice, accuracy in gains(results):
        yield Statement(f"a gain from {change}", "dice", (better, plain), dice)
        if accuracy:
            yield Statement(f"a gain from {change}", "accuracy", (better, plain), accuracy)
        if change in ("augmentation", "BDloss"):
            yield Statement(f"a gain from {change}", RAREST, (better, plain))
    small, large = (network | AUGMENTED | BD for network in (RES18, RES50))
    both = "with augmentation and BDloss"
    yield Statement(f"{both}, Res18 comes close to Res50", "dice", (small, large), bound=-CLOSE)
    yield Statement(f"{both}, Res50 takes over twice as long", TIME, (large, small), 2, 2)
    for method, (title, metric) in RIVALS.items():
        yield Statement(f"beats {title}", metric, (improved, improved | rival(method)))
    for text, slow, fast in (
        ("U-Net converges later than Res18-UNet", UNET, RES18),
        ("Res50-UNet converges later than Res18-UNet", RES50, RES18),
        ("Res18-UNet converges later without the three changes", RES18, improved),
        (f"Res50 {both} converges later than Res18 with all three", large, improved),
    ):
        yield Statement(text, PLATEAU, (slow, fast))
    tuned = RES18 | {"threshold": "validation"}
    for metric in ("dice", "accuracy"):
        yield Statement(
            "control: BDloss beats BCE at a tuned threshold", metric, (RES18 | BD, tuned)
        )
    yield Statement("control: Res18-UNet from scratch beats U-Net", "dice", (SCRATCH, UNET))
    yield Statement("control: ImageNet weights help Res18-UNet", "dice", (RES18, SCRATCH))


def claims(results: Results) -> list[Claim]:
    return list(Scales(results, ORIGINAL).claims(statements(results)))
