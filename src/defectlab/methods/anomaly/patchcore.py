"""Roth et al., PatchCore: the distance to the nearest patch in a small bank of good patches.

The paper picks the bank greedily from all patches at once. To keep memory flat we pick an equal
share from each block of images, still always the patch farthest from everything picked so far.
The image score is the largest patch distance, without the paper's reweighting.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from defectlab.data.duplicates import Rows
from defectlab.methods.anomaly.distances import Distances
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.neighbours import nearest_squared
from defectlab.methods.anomaly.settings import PatchCore
from defectlab.progress import progress

PATCHES_AT_ONCE = 2**15
PROJECTED_CHANNELS = 128


def patches(taps: list[Tap], row: int) -> Tensor:
    """(position, channel): each tap averaged over 3×3 positions, on the finest grid."""
    grid = (taps[0].height, taps[0].width)
    pooled = (functional.avg_pool2d(tap.image(row), 3, stride=1, padding=1) for tap in taps)
    layers = [functional.interpolate(layer, grid, mode="bilinear") for layer in pooled]
    return torch.cat([layer.permute(0, 2, 3, 1) for layer in layers], dim=3).flatten(0, 2)


def farthest_first(candidates: Tensor, kept: Tensor, count: int) -> list[int]:
    gaps = nearest_squared(candidates, kept) if len(kept) else candidates[:, 0] * 0 + torch.inf
    lengths = candidates.square().sum(1)
    picks = []
    for _ in range(min(count, len(candidates))):
        pick = int(gaps.argmax())
        picks.append(pick)
        gaps = gaps.minimum(lengths.addmv(candidates, candidates[pick], alpha=-2) + lengths[pick])
    return picks


def coreset(taps: list[Tap], fit: Rows, size: int, seed: int) -> Tensor:
    rng = np.random.default_rng(seed)
    channels = sum(tap.channels for tap in taps)
    bank = patches(taps, fit[0])[:0]
    projection = torch.from_numpy(rng.normal(size=(channels, PROJECTED_CHANNELS))).to(bank)
    kept = bank @ projection
    images_at_once = max(1, PATCHES_AT_ONCE // (taps[0].height * taps[0].width))
    order = rng.permutation(fit)
    for start in progress(range(0, len(fit), images_at_once), "PatchCore bank"):
        rows = order[start : start + images_at_once]
        block = torch.cat([patches(taps, row) for row in rows])
        projected = block @ projection
        share = size * (start + len(rows)) // len(fit) - len(bank)
        picks = farthest_first(projected, kept, share)
        bank, kept = torch.cat([bank, block[picks]]), torch.cat([kept, projected[picks]])
    return bank


def measure(settings: PatchCore, taps: list[Tap], fit: Rows, query: Rows, seed: int) -> Distances:
    bank = coreset(taps, fit, settings.bank, seed)
    layer = np.empty((len(query), taps[0].height, taps[0].width), np.float32)
    for number, row in enumerate(progress(query, "PatchCore")):
        layer[number].flat = nearest_squared(patches(taps, row), bank).sqrt().cpu().numpy()
    return Distances([layer], layer.max(axis=(1, 2)))
