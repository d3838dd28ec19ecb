"""Telling frames that a model cannot judge: blank, or lit unlike any that it was fitted on."""

from collections.abc import Sequence
from typing import Any, Self

from defectlab.schema import Schema


def brightness_and_contrast(levels: Any) -> tuple[Any, Any]:
    """Of an array or a tensor."""
    planes = [levels[..., n] for n in range(levels.shape[2])]
    means = [plane.mean() for plane in planes]
    squares = [((plane - mean) ** 2).mean() for plane, mean in zip(planes, means, strict=True)]
    return sum(means) / len(planes), (sum(squares) / len(planes)) ** 0.5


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

    def faults(self, levels: Any) -> list[Any]:
        """Whether a frame is too dark, too bright, and blank."""
        brightness, contrast = brightness_and_contrast(levels)
        return [brightness < self.darkest, brightness > self.brightest, contrast < self.flattest]

    def reason(self, levels: Any) -> str:
        """Empty if the frame can be judged."""
        dark, bright, flat = map(bool, self.faults(levels))
        if dark or bright:
            return (
                f"its mean level of {float(levels.mean()):.0f} lies far outside what was fitted "
                f"(allowed: {max(0, self.darkest):.0f} to {self.brightest:.0f}); "
                f"it is {'blank, or ' * flat}of another exposure or bit range"
            )
        return "it is blank" if flat else ""
