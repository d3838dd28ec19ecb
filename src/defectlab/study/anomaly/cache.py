"""Features and distances, kept between stages and across interruptions.

Each is keyed by the data, settings and code behind it, so a stale one is never read. Variants
that differ only in how layers are fused share their distances.
"""

import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock

from defectlab import storage
from defectlab.data.duplicates import Rows
from defectlab.data.prepared import Prepared
from defectlab.methods import anomaly, backbones, imagenet
from defectlab.methods.anomaly.distances import Distances
from defectlab.methods.anomaly.features import extract
from defectlab.methods.anomaly.registry import DETECTORS
from defectlab.methods.anomaly.settings import Detector
from defectlab.methods.device import device
from defectlab.storage import digest, replacing

CODE = Path(anomaly.__file__).parent
FEATURE_CODE = (
    Path(backbones.__file__),
    CODE / "features.py",
    Path(imagenet.__file__),
    Path(storage.__file__),
)
NOT_IN_DISTANCES = {"fusion", "scaling", "smoothing", "optional", "fraction"}


def feature_folder(cache: Path, data: Prepared, backbone: str) -> Path:
    versions = [version(name) for name in ("timm", "torch", "torchvision")]
    key = digest(data.pixel_digest, FEATURE_CODE, versions, device().type)
    return cache / "{}-{}x{}".format(data.name, *data.size) / backbone / key


def cached_distances(
    cache: Path, data: Prepared, settings: Detector, fit: Rows, query: Rows, seed: int
) -> Distances:
    folder = feature_folder(cache, data, settings.backbone)
    code = sorted(set(CODE.glob("*.py")) - {CODE / "maps.py"})
    key = digest(settings.model_dump(exclude=NOT_IN_DISTANCES), fit, query, seed, code)
    path = folder / f"distances-{key}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent.with_suffix(".lock")):
            for outdated in set(folder.parent.iterdir()) - {folder}:
                shutil.rmtree(outdated)  # gigabytes that no run will ask for again
            taps = extract(settings.backbone, data.images, np.r_[fit, query], folder)
        chosen = [taps[stride] for stride in settings.strides]
        found = DETECTORS[settings.method](settings, chosen, fit, query, seed)
        with replacing(path) as scratch:
            np.savez(scratch, [] if found.scores is None else found.scores, *found.layers)
        return found
    with np.load(path) as stored:
        scores, *layers = stored.values()
    return Distances(layers, scores if len(scores) else None)
