"""The range of a camera's values, and how they become grey levels of 0 to 255."""

from typing import TYPE_CHECKING, Self, cast

from defectlab.schema import Schema

if TYPE_CHECKING:
    from defectlab.data.survey import Seen

WHITES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]


class Depth(Schema):
    deep: bool  # its files hold 16 bits
    white: int  # the full scale of the shallowest common camera that can give their values
    window: tuple[float, float]  # the values that become 0 and 255

    @classmethod
    def of(cls, images: list[Seen]) -> Self:
        deep = [seen for seen in images if seen.deep]
        highest = max((seen.highest for seen in deep), default=0)
        white = next(white for white in WHITES if highest <= white)
        window = 0.0, float(white)
        if len(deep) == len(images):
            low, high = min(s.span[0] for s in deep), max(s.span[1] for s in deep)
            if 0 < 4 * (high - low) < white:  # a narrow band would be crushed into a few levels
                margin = (high - low) / 2
                window = max(0.0, low - margin), high + margin
        return cls(deep=bool(deep), white=white, window=window)

    def grey_levels[Values](self, values: Values, deep: bool) -> Values:
        """Nothing is clipped. A file of the other depth is taken to use its whole range."""
        full = (self.white if self.deep else WHITES[-1]) if deep else WHITES[0]
        low, high = self.window
        gain = 255 / (high - low)
        return cast(Values, values * (gain * self.white / full) - gain * low)  # type: ignore[operator]
