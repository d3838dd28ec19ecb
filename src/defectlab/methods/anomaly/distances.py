"""What every detector measures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Distances:
    """How far each queried image lies from the good ones."""

    layers: list[Floats]  # each (image, height, width), at its feature map's own size
    scores: Floats | None = None  # absent: an image scores the maximum of its anomaly map
