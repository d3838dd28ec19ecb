"""anomalib's models as its docs set them up. As a script, it fits one on a folder of good images.

They get their shortest path: no validation, post-processing or pictures.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from defectlab.inspection.graphs import ov  # before anomalib loads it with its usage reports on

# isort: split
from anomalib.data import Folder
from anomalib.engine import Engine
from anomalib.models import Padim, Patchcore

# At its default of a tenth, choosing PatchCore's bank takes two cores most of a day.
MODELS = {"padim": (Padim, {}), "patchcore": (Patchcore, {"coreset_sampling_ratio": 0.01})}

Scorer = Callable[[np.ndarray], tuple[float, np.ndarray]]


def engine(folder: Path) -> Engine:
    return Engine(
        default_root_dir=folder, logger=False, enable_progress_bar=False, limit_val_batches=0
    )


def fit(name: str, images: Path, out: Path, size: tuple[int, int]) -> None:
    kind, options = MODELS[name]
    torch.manual_seed(0)
    bare = {"post_processor": False, "evaluator": False, "visualizer": False}
    model = kind(pre_processor=kind.configure_pre_processor(size), **bare, **options)
    unsplit = {"test_split_mode": "none", "val_split_mode": "none"}
    data = Folder("parts", "good", images, num_workers=min(8, os.cpu_count()), **unsplit)
    engine(out).fit(model, datamodule=data)


def as_input(image: np.ndarray) -> np.ndarray:
    colour = np.broadcast_to(image, (*image.shape[:2], 3))
    return np.ascontiguousarray(colour.transpose(2, 0, 1)[None]) / np.float32(255)


def scorers(name: str, out: Path, size: tuple[int, int]) -> dict[str, Scorer]:
    """By runtime. Each takes `as_input`'s array. OpenVINO computes in bfloat16 where it can."""
    checkpoint = next(out.rglob("*.ckpt"))
    model = MODELS[name][0].load_from_checkpoint(checkpoint, weights_only=False).cpu().eval()
    graph = engine(out).export(model, "openvino", export_root=out, input_size=size)
    compiled = ov.Core().compile_model(graph, "CPU")

    @torch.inference_mode()
    def plain(image: np.ndarray) -> tuple[float, np.ndarray]:
        found = model(torch.from_numpy(image))
        return float(found.pred_score), found.anomaly_map.numpy().squeeze()

    def exported(image: np.ndarray) -> tuple[float, np.ndarray]:
        found = compiled(image, share_inputs=True)
        return float(found["pred_score"].item()), found["anomaly_map"].squeeze()

    return {"pytorch": plain, "openvino": exported}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODELS)
    parser.add_argument("images", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("size", type=int, nargs=2)
    given = parser.parse_args()
    multiprocessing.set_start_method("fork")  # or each loading worker imports anomalib anew
    fit(given.name, given.images, given.out, tuple(given.size))
