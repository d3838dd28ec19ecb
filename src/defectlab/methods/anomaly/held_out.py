"""A held-out distance for every image that Gaussians are fitted on."""

import numpy as np

from defectlab.data.duplicates import Rows
from defectlab.methods.anomaly.distances import Floats
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.gaussians import mahalanobis
from defectlab.methods.threads import side_by_side

REFITTED = 4  # of the folds, to see how distances depend on the number of images


def held_out_distances(tap: Tap, folds: list[Rows], epsilon: float) -> Floats:
    """Each row's, from a fit without its fold, as they would be with as many images as the model.

    Distances fall as images are added, so a threshold from smaller fits would reject too few. How
    fast they fall is measured by thinning some of those fits by the same share once more.
    """
    count = sum(map(len, folds))
    found = np.full((tap.file.shape[0], tap.height, tap.width), np.nan, np.float32)

    def rise_and_thinning(number: int) -> tuple[float, float]:
        fold, rest = folds[number], np.concatenate(folds[number + 1 :] + folds[:number])
        found[fold] = mahalanobis(tap, rest, fold, epsilon)
        fewer = rest[: max(2, len(rest) ** 2 // count)]
        if number >= REFITTED or len(fewer) == len(rest):
            return 0, 0
        ratios = (mahalanobis(tap, fewer, fold, epsilon) + 1e-6) / (found[fold] + 1e-6)
        return np.log(ratios).mean(), np.log(len(rest) / len(fewer))

    rise, thinning = np.sum(side_by_side(rise_and_thinning, range(len(folds)), "cross-fitting"), 0)
    slope = rise / thinning if thinning else 0
    for fold in folds:
        found[fold] *= (1 - len(fold) / count) ** slope
    return found
