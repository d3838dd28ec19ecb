"""Testing an auto-encoder, with the thresholds and metrics of any other detector."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from defectlab.data.images import Pixels, resize_image, resize_mask, size_within
from defectlab.data.splits import Round
from defectlab.evaluation.detection import KINDS, overlap
from defectlab.evaluation.pixels import Map
from defectlab.evaluation.ranking import Counts
from defectlab.methods.reconstruction.model import Reconstructor
from defectlab.study.anomaly.trial import Trial, good_sides, kept_on_disk
from defectlab.study.examples import photo_and_truth, spread, stacked, worst
from defectlab.study.networks.run import NetworkExperiment
from defectlab.study.reconstruction.outcome import Outcome

EACH = 2
PHOTO_SIDE = 176


class Experiment(NetworkExperiment[Reconstructor]):
    model, found = Reconstructor, Outcome

    def check(self, sides: Round) -> None:
        good_sides(self.data, sides)

    def test(self, model: Reconstructor, sides: Round, seed: int) -> tuple[pd.DataFrame, Counts]:
        data, (fit, held_out) = self.data, good_sides(self.data, sides)
        left = {}

        def map_of(row: int) -> Map:
            _, residual, anomaly_map = model.stages(data.images[row])
            inside = residual[data.masks[row] > 0]
            left[row] = 255 * float(inside.sum()) / max(1, inside.size)
            return anomaly_map

        with TemporaryDirectory(dir=self.cache) as folder:
            rows = np.r_[held_out, sides.test]
            scored = kept_on_disk(Path(folder) / "maps.npy", rows, data.size, map_of)
            trial = Trial(scored, self.calibration, data, sides, seed, fit)
            images, pixels = trial.test()
            overlaps = [overlap(m > trial.pixel_threshold, mask) for _, m, mask in trial.tested()]
        rejected = images.score > images.threshold
        return images.assign(
            pixel_threshold=trial.pixel_threshold,
            overlap=np.round(overlaps, 4),
            found=rejected & (np.array(overlaps) >= model.settings.overlap),
            defect_residual=pd.Series(left).round(3),
        ), pixels

    def examples(self, model: Reconstructor, images: pd.DataFrame, photos: bool) -> dict[str, Any]:
        data, size = self.data, size_within(self.data.size, PHOTO_SIDE)
        named = images.sort_values("id")
        kinds = [own for labels in KINDS.values() if len(own := named[named.label.isin(labels)])]
        defects = [spread(own, EACH) for own in kinds or [named[named.defective]]]
        chosen = {"typical": pd.concat([*defects, spread(named[~named.defective], 1)])}
        if photos:
            chosen |= worst(images, EACH)

        def grey(levels: Map) -> Pixels:
            return resize_image((255 * levels).round().clip(0, 255).astype(np.uint8), size)

        def draw(row: int) -> dict[str, Pixels]:
            image = images.loc[row]
            redrawn, residual, anomaly_map = model.stages(data.images[row])
            flagged = (anomaly_map > image.pixel_threshold) & (image.score > image.threshold)
            drawn = {
                "redrawn": grey(redrawn),
                "residual": grey(residual),
                "flagged": resize_mask(flagged.astype(np.uint8), size),
            }
            return drawn | (photo_and_truth(data, row, size) if photos else {})

        return stacked(chosen, draw)
