"""One fit of a detector: calibrated on the training side, then tested."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.duplicates import Rows
from defectlab.data.prepared import Prepared
from defectlab.data.splits import GOOD, Round
from defectlab.errors import DefectlabError
from defectlab.evaluation.pixels import BINS, Histogram, Map, Mask, PixelBins, false_regions
from defectlab.evaluation.ranking import Counts
from defectlab.evaluation.thresholds import Calibration, image_threshold
from defectlab.methods.anomaly.maps import AnomalyMaps
from defectlab.methods.anomaly.settings import Detector
from defectlab.study.anomaly.cache import cached_distances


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


def share_of(rows: Rows, fraction: float, seed: int) -> Rows:
    """A seed's smaller shares lie within its larger ones. A covariance needs two images."""
    count = max(2, round(fraction * len(rows)))
    return np.sort(np.random.default_rng(seed).permutation(rows)[:count])


class Trial:
    def __init__(
        self,
        settings: Detector,
        calibration: Calibration,
        data: Prepared,
        sides: Round,
        seed: int,
        cache: Path,
    ) -> None:
        self.data, self.sides, self.seed = data, sides, seed
        good, self.held_out = good_sides(data, sides)
        self.fit = share_of(good, settings.fraction, seed)
        query = np.r_[self.held_out, sides.test]
        distances = cached_distances(cache, data, settings, self.fit, query, seed)
        calibrating, self.testing = range(len(self.held_out)), range(len(self.held_out), len(query))
        self.maps = AnomalyMaps(settings, distances, data.size, calibrating, self.testing)

        scores, pixels = [], Histogram()
        for number in calibrating:
            anomaly_map = self.maps[number]
            scores.append(self.maps.score(number, anomaly_map))
            pixels.add(anomaly_map)
        self.threshold = image_threshold(scores, calibration.false_reject_rate)
        self.pixel_threshold = pixels.exceeded_by(calibration.false_pixel_rate)

    def map_of(self, row: int) -> Map:
        return self.maps[self.testing[self.sides.test.tolist().index(row)]]

    def tested(self) -> Iterator[tuple[float, Map, Mask]]:
        for number, row in zip(self.testing, self.sides.test, strict=True):
            anomaly_map = self.maps[number]
            yield self.maps.score(number, anomaly_map), anomaly_map, self.data.masks[row] > 0

    def test(self) -> tuple[pd.DataFrame, Counts]:
        """A line for each test image, and pixel counts for each of their groups in sorted order."""
        good, defective = Histogram(), Histogram()
        for _, anomaly_map, mask in self.tested():
            good.add(anomaly_map[~mask])
            defective.add(anomaly_map[mask])
        bins = PixelBins(good, defective)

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
