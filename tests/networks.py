"""The variants of params.yaml, and small sets to train them on."""

import numpy as np

from defectlab.data.surfaces import surface
from defectlab.methods.model import Marked
from defectlab.storage import RowFile
from defectlab.study.settings import load_settings
from scratch import ROOT

CLASSES = 3


def variants(profile):
    papers = load_settings(ROOT / "params.yaml", profile).network_papers
    return {f"{p}/{name}": own for p in papers for name, own in papers[p].variants.items()}


QUICK = variants("quick")


def changed(variant, **changes):
    return QUICK[variant].model_copy(update=changes)


def marked(folder, defects, size=(64, 64)):
    rng = np.random.default_rng(0)
    images, masks = zip(*(surface(rng, size, defect) for defect in defects), strict=True)
    glaring = np.where(masks, np.stack(images) // 4, images)  # so that a few steps are enough
    np.save(folder / "images.npy", glaring[..., None])
    np.save(folder / "masks.npy", np.stack(masks))
    files = (RowFile(folder / f"{name}.npy") for name in ("images", "masks"))
    return Marked(*files, np.arange(len(defects)))
