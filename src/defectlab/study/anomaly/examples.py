"""The few predictions that a record keeps for its chapter's pictures."""

import numpy as np
import pandas as pd

from defectlab.data.images import Pixels, resize_image, resize_mask, size_within
from defectlab.study.anomaly.trial import Trial
from defectlab.study.examples import photo_and_truth, spread, stacked, worst

EACH = 4
MAP_SIDE, PHOTO_SIDE = 176, 352
SHADES = 63


def examples(trials: list[Trial], images: pd.DataFrame, photos: bool) -> dict[str, np.ndarray]:
    """From one seed's trials. Only one variant needs the photos and the failures."""
    by_fold = {trial.sides.fold: trial for trial in trials}
    chosen = {"typical": spread(images[images.defective].sort_index(), EACH)}
    if photos:
        chosen |= worst(images, EACH)
    return stacked(chosen, lambda row: draw(by_fold[images.fold[row]], row, photos))


def draw(trial: Trial, row: int, photo: bool) -> dict[str, Pixels]:
    anomaly_map, data = trial.scored(row)[1], trial.data
    low, high = float(anomaly_map.min()), max(float(anomaly_map.max()), trial.pixel_threshold)
    heat = (SHADES * (anomaly_map - low) / max(high - low, 1e-12)).round().astype(np.uint8)
    size = size_within(data.size, PHOTO_SIDE)
    drawn = {
        "heat": resize_image(heat, size_within(data.size, MAP_SIDE)),
        "flagged": resize_mask((anomaly_map > trial.pixel_threshold).astype(np.uint8), size),
    }
    return drawn | (photo_and_truth(data, row, size) if photo else {})
