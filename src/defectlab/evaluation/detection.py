"""Whether a defect was found in the right place, as the LR-CAE paper counts it: by image."""

import numpy as np
import pandas as pd
from scipy import ndimage

from defectlab.evaluation.intervals import Floats
from defectlab.evaluation.pixels import TOUCHING, Mask
from defectlab.evaluation.segmentation import ratio

# The paper's two kinds of defect, and the labels that stand for them.
KINDS = {"holes": ("blowhole", "hole"), "scratches": ("crack", "scratch")}


def overlap(flagged: Mask, mask: Mask) -> float:
    """The IoU of a mask and the flagged regions that touch it."""
    regions = ndimage.label(flagged, TOUCHING)[0]
    touching = flagged & np.isin(regions, regions[mask])
    return int((touching & mask).sum()) / max(1, int((touching | mask).sum()))


def detection_metrics(images: pd.DataFrame, weights: Floats) -> dict[str, Floats]:
    """Each kind against all good images. `weights` (draw, image) says how each image counts."""
    false = weights @ (~images.defective & (images.score > images.threshold)).to_numpy()
    kinds = {}
    for kind, labels in KINDS.items():
        if (own := images.label.isin(labels).to_numpy()).any():
            true, present = weights @ (own & images.found.to_numpy()), weights @ own
            kinds[kind] = {
                "precision": ratio(true, true + false, empty=0),
                "recall": ratio(true, present, empty=0),
                "f1": ratio(2 * true, true + false + present, empty=0),
            }
    each = {f"{name}_{kind}": draws for kind in kinds for name, draws in kinds[kind].items()}
    if len(kinds) == len(KINDS):
        each["lower_f1"], each["higher_f1"] = np.sort([own["f1"] for own in kinds.values()], axis=0)
    return each | {
        f"mean_{name}": np.mean([own[name] for own in kinds.values()], axis=0)
        for name in next(iter(kinds.values()), ())
    }
