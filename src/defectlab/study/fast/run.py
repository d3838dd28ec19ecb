"""One experiment for each of our methods."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from defectlab.data.duplicates import Rows
from defectlab.data.images import GOOD
from defectlab.data.prepared import Prepared
from defectlab.data.splits import Round, cross_fitting_folds
from defectlab.evaluation.pixels import Map
from defectlab.evaluation.thresholds import Calibration
from defectlab.methods.device import device, placed
from defectlab.methods.fast.classifier import FastClassifier
from defectlab.methods.fast.detector import FastDetector
from defectlab.methods.fast.segmenter import FastSegmenter
from defectlab.methods.fast.settings import FastDetecting, FastSegmenting
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.anomaly.run import evaluate
from defectlab.study.anomaly.trial import Trial, good_sides, kept_on_disk
from defectlab.study.classification import run as classification
from defectlab.study.networks.cache import marked
from defectlab.study.supervised import run as supervised


def drawn_defects(data: Prepared, sides: Round, most: int, seed: int) -> Rows:
    """Marked images of the training side. A seed's smaller draws lie within its larger ones."""
    rows = np.array([row for row in sides.train if data.masks[row].any()], int)
    return np.random.default_rng(seed).permutation(rows)[:most]


class Segmenting(supervised.Experiment):
    model = FastSegmenter
    settings: FastSegmenting

    def rounds(self, seed: int) -> list[Round]:
        if (most := self.settings.marked) is None:
            return super().rounds(seed)
        good = np.flatnonzero(self.data.split.label == GOOD)

        def fewer(sides: Round) -> Round:
            kept = np.r_[good, drawn_defects(self.data, sides, most, seed)]
            return replace(sides, train=np.intersect1d(sides.train, kept))

        return [fewer(sides) for sides in super().rounds(seed)]


class Classifying(classification.Experiment):
    model = FastClassifier


@dataclass
class Detecting:
    cache: Path
    calibration: Calibration
    settings: FastDetecting
    data: Prepared

    def trial(self, sides: Round, seed: int, maps: Path) -> Trial:
        data, (good, held_out) = self.data, good_sides(self.data, sides)
        torch.manual_seed(seed)
        detector = placed(FastDetector(self.settings, data.size, weights=True))
        folds = cross_fitting_folds(data.split.loc[good])
        shown = drawn_defects(data, sides, self.settings.marked, seed)
        with TemporaryDirectory(dir=self.cache) as folder:
            detector.fit(marked(data, shown), folds, seed, Path(folder))

        def heat(row: int) -> Map:
            image = torch.from_numpy(data.images[row])[None].to(device())
            return np.asarray(detector(image)[0].cpu())

        scored = kept_on_disk(maps, np.r_[held_out, sides.test], data.size, heat)
        return Trial(scored, self.calibration, data, sides, seed, good)

    def outcome(self, seeds: list[int], photos: bool) -> Outcome:
        self.cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.cache) as folder:

            def trial(sides: Round, seed: int) -> Trial:
                # The first seed's maps are kept for the examples.
                name = sides.fold if seed == seeds[0] else "later"
                return self.trial(sides, seed, Path(folder, f"{name}.npy"))

            return evaluate(trial, self.data, seeds, photos)
