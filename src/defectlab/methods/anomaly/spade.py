"""Cohen and Hoshen, SPADE: compare an image with the most similar good images.

An image scores its mean distance to its nearest `neighbours`, by pooled deepest features. A
position scores its distance to the nearest feature at any position of the nearest `gallery`
images. The paper uses all neighbours as the gallery, which costs seconds an image on a CPU.
"""

import numpy as np
import torch

from defectlab.data.duplicates import Rows
from defectlab.methods.anomaly.distances import Distances
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.neighbours import nearest_squared
from defectlab.methods.anomaly.settings import Spade
from defectlab.progress import progress


def measure(settings: Spade, taps: list[Tap], fit: Rows, query: Rows, seed: int) -> Distances:
    good = torch.empty(len(fit), taps[-1].channels)
    for number, row in enumerate(fit):
        good[number] = taps[-1].image(row).mean((0, 2, 3))
    layers = [np.empty((len(query), tap.height, tap.width), np.float32) for tap in taps]
    scores = np.empty(len(query), np.float32)
    for number, row in enumerate(progress(query, "SPADE")):
        pooled = taps[-1].image(row).mean((0, 2, 3)).cpu()
        apart, order = (good - pooled).norm(dim=1).sort(stable=True)
        scores[number] = apart[: settings.neighbours].mean()
        gallery = fit[order[: settings.gallery].numpy()]
        for tap, layer in zip(taps, layers, strict=True):
            own = tap.read(query[[number]])[0].float()
            squared = nearest_squared(own, tap.read(gallery).flatten(0, 1).float())
            layer[number] = squared.sqrt().view(tap.height, tap.width).cpu().numpy()
    return Distances(layers, scores)
