"""One fit of a detector: calibrated on the training side, then tested."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.duplicates import Rows
from defectlab.data.images import GOOD, Size
from defectlab.data.prepared import Prepared
from defectlab.data.splits import Round
from defectlab.errors import DefectlabError
from defectlab.evaluation.pixels import BINS, Histogram, Map, Mask, PixelBins, false_regions
from defectlab.evaluation.ranking import Counts
from defectlab.evaluation.thresholds import Calibration, image_threshold
from defectlab.storage import RowFile

Scorer = Callable[[int], tuple[float, Map]]  # the score and map of a held-out or test row


def good_sides(data: Prepared, sides: Round) -> tuple[Rows, Rows]:
    """The good images to fit on and to calibrate on."""
    good = (data.split.label == GOOD).to_numpy()
    fit, held_out = sides.train[good[sides.train]], sides.validation[good[sides.validation]]
    if len(fit) < 2 or not len(held_out) or len(set(good[sides.test])) < 2:
        raise DefectlabError(
            f"{data.name}, fold {sides.fold}: a detector needs two good images to fit, one to "
            "calibrate, and both good and defective ones to test. Lower `folds` or change `test`."
        )
    return fit, held_out


def kept_on_disk(path: Path, rows: Rows, size: Size, map_of: Callable[[int], Map]) -> Scorer:
    """A trial reads each map three times, and a network's is dearer to make than to keep."""
    maps = RowFile.create(path, (len(rows), *size), np.float32)
    places = {row: place for place, row in enumerate(rows)}
    for row, place in places.items():
        maps[place] = map_of(row)

    def scored(row: int) -> tuple[float, Map]:
        anomaly_map = maps[places[row]]
        return float(anomaly_map.max()), anomaly_map

    return scored


class Trial:
    def __init__(
        self,
        scored: Scorer,
        calibration: Calibration,
        data: Prepared,
        sides: Round,
        seed: int,
        fit: Rows,
    ) -> None:
        self.scored, self.data, self.sides, self.seed, self.fit = scored, data, sides, seed, fit
        self.held_out = good_sides(data, sides)[1]
        scores, pixels = [], Histogram()
        for score, anomaly_map in map(scored, self.held_out):
            scores.append(score)
            pixels.add(anomaly_map)
        self.threshold = image_threshold(scores, calibration.false_reject_rate)
        self.pixel_threshold = pixels.exceeded_by(calibration.false_pixel_rate)

    def tested(self) -> Iterator[tuple[float, Map, Mask]]:
        return ((*self.scored(row), self.data.masks[row] > 0) for row in self.sides.test)

    def test(self) -> tuple[pd.DataFrame, Counts]:
        """A line for each test image, and pixel counts for each of their groups in sorted order."""
        bins = PixelBins((anomaly_map, mask) for _, anomaly_map, mask in self.tested())
        images = self.data.split.loc[self.sides.test, ["fold", "id", "group", "label"]]
        groups, group_of = np.unique(images.group, return_inverse=True)
        pixels = np.zeros((len(groups), 3, BINS))
        found = []
        for group, (score, anomaly_map, mask) in zip(group_of, self.tested(), strict=True):
            pixels[group] += bins.count(anomaly_map, mask)
            found.append((score, false_regions(anomaly_map > self.pixel_threshold, mask)))
        scores, regions = zip(*found, strict=True)
        images = images.assign(
            defective=images.label != GOOD,
            seed=self.seed,
            score=scores,
            threshold=self.threshold,
            false_regions=regions,
            fitted=len(self.fit),
            held_out=len(self.held_out),
        )
        return images, pixels
