"""The variants of params.yaml, and small sets to train them on."""

import numpy as np

from defectlab.data.surfaces import surface
from defectlab.methods.marked import Marked
from defectlab.storage import RowFile
from defectlab.study.families import FAMILIES
from defectlab.study.settings import load_settings
from scratch import ROOT

CLASSES = 3


def variants(profile):
    papers = load_settings(ROOT / "params.yaml", profile).network_papers
    del papers["fast-detector"]  # it is fitted in stages, and is no `Model`
    return {f"{p}/{name}": own for p in papers for name, own in papers[p].variants.items()}


QUICK = variants("quick")


def changed(variant, **changes):
    return QUICK[variant].model_copy(update=changes)


def kind_of(settings):
    family = next(family for family in FAMILIES.values() if settings.method in family.kinds)
    return family.experiment.model


def fitted(settings, images, checkpoint, seed=0):
    """Validated on the images that it learns from."""
    return kind_of(settings).fit(settings, CLASSES, images, images, seed, checkpoint)


def marked(folder, defects, size=(64, 64)):
    rng = np.random.default_rng(0)
    images, masks = zip(*(surface(rng, size, defect) for defect in defects), strict=True)
    glaring = np.where(masks, np.stack(images) // 4, images)  # so that a few steps are enough
    np.save(folder / "images.npy", glaring[..., None])
    np.save(folder / "masks.npy", np.stack(masks))
    files = (RowFile(folder / f"{name}.npy") for name in ("images", "masks"))
    return Marked(*files, np.max(masks, axis=(1, 2)).astype(int), np.arange(len(defects)))
