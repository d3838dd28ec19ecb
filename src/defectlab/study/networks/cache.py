"""Trained networks and their checkpoints, kept between stages and across interruptions.

Each is keyed by the data, settings and code behind it, so a stale one is never read. Variants that
only read a network differently share it.
"""

import inspect
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

import defectlab
from defectlab.data.duplicates import Rows
from defectlab.data.images import GOOD
from defectlab.data.prepared import Prepared
from defectlab.data.splits import Round
from defectlab.methods.device import device
from defectlab.methods.marked import Marked
from defectlab.methods.model import Model
from defectlab.methods.settings import Learned
from defectlab.storage import digest

CODE = ("evaluation/segmentation.py", "methods/*.py", "training/*.py")
LIBRARIES = ("kornia", "numpy", "segmentation-models-pytorch", "timm", "torch", "torchvision")
NOT_IN_WEIGHTS = {"data", "optional", "seeds", "split"}


def marked(data: Prepared, rows: Rows) -> Marked:
    """An image of several classes has the label −1."""
    labels = pd.Index([GOOD, *data.manifest["classes"]]).get_indexer(data.split.label)
    return Marked(data.images, data.masks, labels, rows)


def fit_key(data: Prepared, settings: Learned, sides: Round, seed: int) -> str:
    """All that is behind a fit, but for our code."""
    return digest(
        settings.model_dump(exclude=NOT_IN_WEIGHTS),
        [data.digest, data.pixel_digest, sides.train, sides.validation, seed],
        [version(name) for name in LIBRARIES],
        device().type,
    )


def trained[Fitted: Model[Any, Any]](
    kind: type[Fitted], cache: Path, data: Prepared, settings: Learned, sides: Round, seed: int
) -> Fitted:
    package = Path(defectlab.__file__).parent
    homes = {Path(inspect.getfile(own)).parent for own in kind.mro()[:-1]}
    key = digest(
        fit_key(data, settings.as_trained(), sides, seed),
        [path for pattern in CODE for path in sorted(package.glob(pattern))],
        sorted(
            {path for folder in homes if package in folder.parents for path in folder.glob("*.py")}
        ),
    )
    weights = cache / "networks" / f"{data.name}-{settings.method}-{key}.safetensors"
    checkpoint = weights.with_suffix(".checkpoint")
    training, validation = marked(data, sides.train), marked(data, sides.validation)
    weights.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(weights.with_suffix(".lock")):
        if not weights.exists():
            classes = len(data.manifest["classes"])
            kind.fit(settings, classes, training, validation, seed, checkpoint).save(weights)
        checkpoint.unlink(missing_ok=True)
    model = kind.load(weights, **settings.model_dump())
    model.calibrate(validation)
    return model
