"""The few predictions that a record keeps for its chapter's pictures."""

import numpy as np
import pandas as pd

from defectlab.data.images import Pixels, resize_image, resize_mask, size_within
from defectlab.study.anomaly.trial import Trial
from defectlab.study.runs import spread

EACH = 4
MAP_SIDE, PHOTO_SIDE = 176, 352
SHADES = 63


def choose(images: pd.DataFrame, failures: bool) -> dict[str, pd.DataFrame]:
    """The typical ones are spread over the defects by name, so every variant shows the same."""
    chosen = {"typical": spread(images[images.defective].sort_index(), EACH)}
    if failures:
        ranked = images.iloc[np.argsort(images.score / images.threshold, kind="stable")]
        chosen["missed"] = ranked[ranked.defective].drop_duplicates("group").head(EACH)
        chosen["alarm"] = ranked[~ranked.defective][::-1].drop_duplicates("group").head(EACH)
    return chosen


def examples(trials: list[Trial], images: pd.DataFrame, photos: bool) -> dict[str, np.ndarray]:
    """Arrays named `<kind>_<what>`, from one seed's trials. Only one variant needs the photos."""
    by_fold = {trial.sides.fold: trial for trial in trials}
    arrays: dict[str, np.ndarray] = {}
    for kind, chosen in choose(images, failures=photos).items():
        drawn = [draw(by_fold[fold], row, photos) for row, fold in chosen.fold.items()]
        arrays[f"{kind}_id"] = chosen.id.to_numpy(str)
        arrays |= {f"{kind}_{what}": np.stack([one[what] for one in drawn]) for what in drawn[0]}
    return arrays


def draw(trial: Trial, row: int, photo: bool) -> dict[str, Pixels]:
    anomaly_map, data = trial.map_of(row), trial.data
    low, high = anomaly_map.min(), max(anomaly_map.max(), trial.pixel_threshold)
    heat = (SHADES * (anomaly_map - low) / max(high - low, 1e-12)).round().astype(np.uint8)
    size = size_within(data.size, PHOTO_SIDE)
    drawn = {
        "heat": resize_image(heat, size_within(data.size, MAP_SIDE)),
        "flagged": resize_mask((anomaly_map > trial.pixel_threshold).astype(np.uint8), size),
    }
    if photo:
        drawn["photo"] = resize_image(data.images[row].squeeze(), size)
        drawn["truth"] = resize_mask(data.masks[row], size)
    return drawn
