"""Trained networks and their checkpoints, kept between stages and across interruptions.

Each is keyed by the data, settings and code behind it, so a stale one is never read. Variants that
only read a network differently share it.
"""

from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

import defectlab
from defectlab.data.prepared import Prepared
from defectlab.data.splits import Round
from defectlab.methods.device import device
from defectlab.methods.supervised.model import Marked, Segmenter, as_trained
from defectlab.methods.supervised.settings import Supervised
from defectlab.storage import digest

CODE = ("evaluation/segmentation.py", "methods/*.py", "methods/supervised/*.py", "training/*.py")
LIBRARIES = ("numpy", "segmentation-models-pytorch", "timm", "torch", "torchvision")
NOT_IN_WEIGHTS = {"data", "optional", "seeds", "split"}


def trained(
    cache: Path, data: Prepared, settings: Supervised, sides: Round, seed: int
) -> Segmenter:
    package = Path(defectlab.__file__).parent
    key = digest(
        as_trained(settings).model_dump(exclude=NOT_IN_WEIGHTS),
        [data.digest, data.pixel_digest, sides.train, sides.validation, seed],
        [path for pattern in CODE for path in sorted(package.glob(pattern))],
        [version(name) for name in LIBRARIES],
        device().type,
    )
    weights = cache / "networks" / f"{data.name}-{settings.method}-{key}.safetensors"
    checkpoint = weights.with_suffix(".checkpoint")
    training, validation = (
        Marked(data.images, data.masks, rows) for rows in (sides.train, sides.validation)
    )
    weights.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(weights.with_suffix(".lock")):
        if not weights.exists():
            classes = len(data.manifest["classes"])
            Segmenter.fit(settings, classes, training, validation, seed, checkpoint).save(weights)
        checkpoint.unlink(missing_ok=True)
    model = Segmenter.load(weights, **settings.model_dump())
    model.calibrate(validation)
    return model
