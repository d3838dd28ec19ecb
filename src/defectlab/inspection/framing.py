"""From a camera's frame to the tiles that a method sees, and from their maps back.

One size of pixel holds throughout: a frame larger than those of the fit is tiled, not shrunk.
Methods that take `Any` serve both NumPy's arrays and the tensors of an exported graph.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field

from defectlab.data.depth import Depth
from defectlab.data.frames import Frame
from defectlab.data.images import LUMA, Pixels, Size, resize_image, windows
from defectlab.errors import BadImage, DefectlabError
from defectlab.evaluation.pixels import Map
from defectlab.schema import Schema

if TYPE_CHECKING:
    from defectlab.data.survey import Seen

WHOLE_AREA, WHOLE_SIDE = 2**19, 1024  # up to which a frame is one tile
TILE, SMALLEST_TILE, OVERLAP = 512, 64, 64
SLACK = 1.1  # new frames may be this much longer or shorter than those of the fit
HALVED_FROM = 480  # the shorter side; a narrow strip has no pixels to spare

Box = tuple[int, int, int, int]  # x, y, width, height
Side = Annotated[int, Field(ge=1)]


def check_holds(size: tuple[int, ...], roi: Box | None) -> None:
    if roi and (roi[0] + roi[2] > size[1] or roi[1] + roi[3] > size[0]):
        raise BadImage(f"its {size[1]}×{size[0]} pixels do not hold the region of interest {roi}")


def stretched_range(sides: list[int], tile: int, scale: float) -> tuple[int, int]:
    """Frames of these lengths are resized to one tile, so that their edges line up."""
    if min(sides) == max(sides):
        return sides[0], sides[0]
    shortest, longest = tile / scale / 4, max(2 * tile, SLACK * tile / scale)
    return round(max(min(sides) / SLACK, shortest)), round(min(SLACK * max(sides), longest))


class Framing(Schema):
    roi: Box | None
    size: tuple[Side, Side]  # of a typical frame, as height and width
    channels: Annotated[int, Field(ge=1, le=3)]
    depth: Depth
    scale: float = Field(gt=0, le=1)
    tile: tuple[Side, Side]
    stretched: tuple[tuple[int, int], tuple[int, int]]

    @classmethod
    def of(cls, images: list[Seen], roi: Box | None, scale: float | None) -> Self:
        for seen in images:
            try:
                check_holds(seen.size, roi)
            except BadImage as error:
                raise DefectlabError(f"{seen.entry.name}: {error}.") from None
        sizes = [(roi[3], roi[2]) if roi else seen.size for seen in images]
        typical = np.quantile(sizes, 0.5, axis=0, method="lower")
        if scale is None:
            scale = 0.5 if typical.prod() > WHOLE_AREA and typical.min() >= HALVED_FROM else 1.0
        work = (typical * scale).round()
        whole = work.prod() <= WHOLE_AREA and work.max() <= WHOLE_SIDE
        if whole:  # room for the longest frames too, if they are not too unlike the rest
            work = np.clip(SLACK * scale * np.max(sizes, axis=0) / 2, work, 1.5 * work).round()
        tile = work.clip(SMALLEST_TILE, None if whole else TILE).astype(int).tolist()
        ranges = [
            stretched_range(list(sides), length, scale) if side <= length else (0, 0)
            for sides, length, side in zip(zip(*sizes, strict=True), tile, work, strict=True)
        ]
        height, width = np.quantile([s.size for s in images], 0.5, axis=0, method="lower").tolist()
        return cls(
            roi=roi,
            size=(height, width),
            channels=max(seen.channels for seen in images),
            depth=Depth.of(images),
            scale=float(scale),
            tile=(tile[0], tile[1]),
            stretched=(ranges[0], ranges[1]),
        )

    def inside(self, size: tuple[int, ...]) -> Size:
        """The size of what is judged of a frame."""
        check_holds(size, self.roi)
        return (self.roi[3], self.roi[2]) if self.roi else (size[0], size[1])

    @property
    def cut(self) -> tuple[slice, slice]:
        if not self.roi:
            return slice(None), slice(None)
        x, y, width, height = self.roi
        return slice(y, y + height), slice(x, x + width)

    def working_size(self, size: tuple[int, ...]) -> Size:
        height, width = (
            tile if low <= side <= high else max(1, round(side * self.scale))
            for side, tile, (low, high) in zip(
                self.inside(size), self.tile, self.stretched, strict=True
            )
        )
        return height, width

    def graded(self, planes: Sequence[Any], deep: bool) -> list[Any]:
        """From a frame's planes to those of the fit, in grey levels. Nothing is clipped."""
        if len(planes) > self.channels:
            planes = [sum(share * plane for share, plane in zip(LUMA, planes, strict=True))]
        levels = [self.depth.grey_levels(plane, deep) for plane in planes]
        return levels * (self.channels // len(levels))

    def levels(self, frame: Frame) -> Map:
        """Of the region of interest, at the working size."""
        size, inside = self.working_size(frame.shape), frame[self.cut]
        planes = [inside[..., n].astype(np.float32) for n in range(frame.shape[2])]
        if size != inside.shape[:2]:
            planes = [resize_image(plane, size) for plane in planes]
        return np.stack(self.graded(planes, frame.itemsize > 1), axis=2)

    def working_mask(self, mask: Pixels) -> Pixels:
        """A pixel is marked if any that it covers is, so that no thin crack is lost."""
        marks = mask[self.cut]
        for axis, cells in enumerate(self.working_size(mask.shape)):
            edges = np.arange(cells + 1) * marks.shape[axis]
            firsts, lasts = edges[:-1] // cells, (edges[1:] - 1) // cells
            marks = np.maximum(np.maximum.reduceat(marks, firsts, axis), marks.take(lasts, axis))
        return marks

    def spans(self, size: tuple[int, ...]) -> list[list[slice]]:
        """The tiles' places down and across a working size."""
        pairs = zip(size, self.tile, strict=False)
        return [windows(side, tile, min(OVERLAP, tile // 4)) for side, tile in pairs]

    def tile_count(self, size: Size) -> int:
        down, across = self.spans(self.working_size(size))
        return len(down) * len(across)

    def tiles(self, levels: Any) -> list[Any]:
        """A frame smaller than a tile is mirrored to fill it."""
        for axis, tile in enumerate(self.tile):
            if (side := levels.shape[axis]) < tile:
                mirrored = np.pad(np.arange(side), (0, tile - side), "symmetric").tolist()
                levels = levels[:, mirrored] if axis else levels[mirrored]
        return [levels[rows, columns] for rows, columns in product(*self.spans(levels.shape))]

    def joined(
        self, maps: Sequence[Any], size: tuple[int, ...], join: Callable[..., Any] = np.concatenate
    ) -> Any:
        """Each pixel comes from the tile in which it lies farthest from the rim."""
        kept = []
        for side, spans in zip(size, self.spans(size), strict=False):
            edges = [0, *((one.stop + after.start) // 2 for one, after in pairwise(spans)), side]
            bounds = zip(spans, pairwise(edges), strict=True)
            kept.append([slice(a - span.start, b - span.start) for span, (a, b) in bounds])
        tiles = iter(maps)
        return join(
            [join([next(tiles)[rows, columns] for columns in kept[1]], 1) for rows in kept[0]]
        )
