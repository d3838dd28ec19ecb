"""Measuring each data set's flaws: what the data chapter is drawn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from defectlab.data.duplicates import (
    COPY_CORRELATION,
    Match,
    Rows,
    best_matches,
    fingerprint,
    posed,
)
from defectlab.data.images import Pixels, resize_image, resize_mask, size_within
from defectlab.data.prepared import Prepared
from defectlab.data.sets import SOURCES
from defectlab.data.splits import DROPPED, rounds
from defectlab.evaluation.intervals import Estimate, resampling_weights
from defectlab.evaluation.segmentation import confusion, mean_iou
from defectlab.progress import progress
from defectlab.storage import digest
from defectlab.study.project import Project
from defectlab.study.records import start_record

EXAMPLES = 6
PHOTO_SIDE = 256

Sides = tuple[Rows, Rows]  # the training side, and the test side


def splits_of(data: Prepared) -> dict[str, Sides]:
    ours = rounds(data.split, seed=0)[0]
    splits = {"clean": (np.r_[ours.train, ours.validation], ours.test)}
    if SOURCES[data.name].released_split == "leaks":
        released = data.split.released
        splits["released"] = np.flatnonzero(released == "train"), np.flatnonzero(released == "test")
    return splits


def copy_nearest_mask(data: Prepared, sides: Sides, matches: list[Match]) -> dict[str, float]:
    """The mIoU of answering with the best match's mask, which takes no learning at all."""
    train, test = sides
    counts = []
    for row, match in zip(test, matches, strict=True):
        copied = resize_mask(posed(data.masks[train[match.reference]], match.pose), data.size)
        counts.append(confusion(data.masks[row], copied, len(data.manifest["classes"]) + 1))
    groups, group_of = np.unique(data.split.group[test], return_inverse=True)
    weights = resampling_weights([None] * len(groups), data.name)[:, group_of]
    miou = Estimate(mean_iou(np.tensordot(weights, counts, axes=1)))
    return {"miou": round(miou.value, 4), "low": round(miou.low, 4), "high": round(miou.high, 4)}


def photos(data: Prepared, rows: Rows) -> Pixels:
    size = size_within(data.size, PHOTO_SIDE)
    return np.stack([resize_image(data.images[row].squeeze(), size) for row in rows])


def examples(data: Prepared) -> dict[str, Any]:
    """Each label in turn, in an order that has nothing to do with the images."""
    kept = data.split[data.split.fold != DROPPED].sort_values("id", key=lambda ids: ids.map(digest))
    chosen = kept.assign(turn=kept.groupby("label").cumcount()).sort_values(["turn", "label"])
    chosen = chosen.head(EXAMPLES)
    size = size_within(data.size, PHOTO_SIDE)
    return {
        "label": chosen.label.to_numpy(str),
        "photo": photos(data, chosen.index),
        "truth": np.stack([resize_mask(data.masks[row], size) for row in chosen.index]),
    }


def audit_set(data: Prepared) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its measured facts, and the arrays behind its figures."""
    source = SOURCES[data.name]
    facts: dict[str, Any] = {}
    arrays = examples(data)
    if source.copies == "ignore":
        return facts, arrays
    rows = progress(data.split.index, f"compare {data.name}")
    prints = np.stack([fingerprint(data.images[row].squeeze()) for row in rows])
    for split, (train, test) in splits_of(data).items():
        matches = best_matches(prints[test], prints[train])
        likeness = np.array([match.correlation for match in matches])
        arrays[f"{split}_likeness"] = likeness.round(3)
        facts[split] = {"tested": len(test), "copies": int((likeness > COPY_CORRELATION).sum())}
        if source.released_split == "leaks":
            facts[split] |= copy_nearest_mask(data, (train, test), matches)
            shown = np.linspace(0, len(test) - 1, EXAMPLES).astype(int)
            arrays[f"{split}_query"] = photos(data, test[shown])
            arrays[f"{split}_match"] = photos(data, train[[matches[n].reference for n in shown]])
            arrays[f"{split}_shown_likeness"] = likeness[shown].round(3)
    return facts, arrays


@dataclass
class Audit:
    project: Project
    sets: dict[str, dict[str, Any]]
    findings: dict[str, dict[str, Any]]
    arrays: dict[str, dict[str, Any]]

    def table(self) -> pd.DataFrame:
        rows = {
            (name, split): row for name, own in self.findings.items() for split, row in own.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def save(self) -> None:
        run = self.project.run("data", "audit")
        record = start_record(run, self.project.root, {"data": self.sets}, self.findings)
        for name, arrays in self.arrays.items():
            np.savez_compressed(record / f"{name}.npz", **arrays)


def audit(project: Project) -> Audit:
    result = Audit(project, {}, {}, {})
    for role in project.roles:
        data = project.prepared(role)
        source = SOURCES[data.name]
        result.findings[data.name], result.arrays[data.name] = audit_set(data)
        result.sets[data.name] = data.manifest | {
            "digest": data.digest,
            "role": role,
            "flaws": source.flaws,
            "knows_parts": source.knows_parts,
            "seeks_copies": source.copies != "ignore",
        }
    return result
