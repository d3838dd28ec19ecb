"""Thresholds from held-out good images."""

from collections.abc import Sequence
from math import floor

from pydantic import Field

from defectlab.schema import Schema


class Calibration(Schema):
    false_reject_rate: float = Field(gt=0, lt=1)
    false_pixel_rate: float = Field(gt=0, lt=1)


def image_threshold(good_scores: Sequence[float], false_reject_rate: float) -> float:
    """A new good image scores above this at most that often, if it is like the n given.

    It is equally likely to fall in any of the n + 1 gaps between their scores. A rate under
    1 / (n + 1) is thus out of reach, and gets the highest score.
    """
    gaps_above = floor(round((len(good_scores) + 1) * false_reject_rate, 9))
    return sorted(good_scores)[-max(gaps_above, 1)]
