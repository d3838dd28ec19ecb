"""Telling frames that a model cannot judge: blank, or lit unlike any that it was fitted on."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from defectlab.schema import Schema


def brightness_and_contrast(levels: Tensor) -> Tensor:
    brightness = levels.mean(dim=(0, 1))
    contrast = (levels - brightness).square().mean().sqrt()
    return torch.stack([brightness.mean(), contrast])


class Exposure(Schema):
    """Limits in grey levels of 0 to 255."""

    darkest: float
    brightest: float
    flattest: float

    @classmethod
    def around(cls, fitted: Sequence[Sequence[float]]) -> Self:
        """Halfway from the fitted frames to black and to white, and at most twice as bright."""
        brightness, contrast = zip(*fitted, strict=True)
        high = max(brightness)
        return cls(
            darkest=min(brightness) / 2 - 1,
            brightest=min(2 * high + 16, max(high, (high + 255) / 2) + 2),
            flattest=max(min(contrast) / 4, 0.01),
        )

    def faults(self, levels: Tensor) -> Tensor:
        """Whether a frame is too dark, too bright, and blank."""
        brightness, contrast = brightness_and_contrast(levels).unbind()
        return torch.stack(
            [brightness < self.darkest, brightness > self.brightest, contrast < self.flattest]
        )

    def reason(self, levels: Tensor) -> str:
        """Empty if the frame can be judged."""
        dark, bright, flat = self.faults(levels).tolist()
        if dark or bright:
            return (
                f"its mean level of {float(levels.mean()):.0f} lies far outside what was fitted "
                f"(allowed: {max(0, self.darkest):.0f} to {self.brightest:.0f}); "
                f"it is {'blank, or ' * flat}of another exposure or bit range"
            )
        return "it is blank" if flat else ""
