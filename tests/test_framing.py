"""Tiles, their joins and regions, against direct computations."""

import numpy as np
import pytest
import torch
from scipy import ndimage, stats

from defectlab.data.survey import Seen
from defectlab.evaluation.intervals import binomial_interval
from defectlab.inspection.framing import Framing
from defectlab.inspection.regions import outlined, regions_of


def framing(*sizes, roi=None, span=(0, 255), deep=False):
    seen = [Seen(None, size, 1, deep, span, span[1], "", None) for size in sizes]
    return Framing.of(seen, roi, None)


@pytest.mark.parametrize("seed", range(20))
def test_joined_tiles_are_the_image(seed):
    rng = np.random.default_rng(seed)
    own = framing(tuple(rng.integers(64, 120, 2).tolist()))
    image = rng.random(rng.integers(1, 400, 2))
    tiles = own.tiles(image)
    assert {tile.shape for tile in tiles} == {own.tile}
    assert np.array_equal(own.joined(tiles, image.shape), image)


@pytest.mark.parametrize(
    ("fitted", "frame", "working", "tiles"),
    [
        ([(256, 256)], (256, 256), (256, 256), 1),
        ([(256, 256)], (3000, 4000), (3000, 4000), 336),
        ([(3000, 4000)], (3000, 4000), (1500, 2000), 20),
        ([(256, 8000)], (256, 8000), (256, 8000), 18),
        ([(1240, 500), (1260, 500), (1270, 500)], (1275, 500), (630, 250), 1),
        ([(300, 150), (300, 280), (300, 500)], (300, 160), (300, 280), 1),
        ([(300, 150), (300, 280), (300, 700)], (300, 720), (300, 385), 1),
    ],
)
def test_large_frames_are_tiled_and_at_most_halved(fitted, frame, working, tiles):
    own = framing(*fitted)
    assert (own.working_size(frame), own.tile_count(frame)) == (working, tiles)


def test_a_thin_crack_survives_the_halving():
    mask = np.zeros((1000, 1000), np.uint8)
    mask[101], mask[500] = 1, 2
    assert framing(mask.shape).working_mask(mask).sum(axis=0).tolist() == [3] * 500


@pytest.mark.parametrize("seed", range(10))
def test_a_working_mask_is_pytorchs_adaptive_maximum(seed):
    rng = np.random.default_rng(seed)
    own = framing((90, 100), (150, 200), (240, 310))
    mask = (rng.random(rng.integers((90, 100), (240, 310))) < 0.1) * np.uint8(2)
    pooled = torch.nn.AdaptiveMaxPool2d(own.tile)(torch.tensor(mask[None]).float())
    np.testing.assert_array_equal(own.working_mask(mask), pooled[0])


def test_deep_values_are_neither_clipped_nor_crushed():
    def levels(span, values, kind=np.uint16):
        own = framing((64, 64), span=span, deep=True)
        return [float(own.levels(np.full((64, 64, 1), v, kind)).mean()) for v in values]

    assert levels((300, 3900), [0, 4095, 8190]) == pytest.approx([0, 255, 510], abs=0.01)
    assert levels((300, 3900), [51], np.uint8) == pytest.approx([51], abs=0.01)
    assert np.diff(levels((30_000, 30_400), [30_000, 30_400])) > 120


@pytest.mark.parametrize("seed", range(10))
def test_regions_agree_with_their_mask(seed):
    rng = np.random.default_rng(seed)
    heat = ndimage.gaussian_filter(rng.random((40, 30), np.float32), 1.5)
    flagged = outlined(heat, *np.quantile(heat, [0.97, 0.85]), blurred=seed % 2)
    kinds = np.ones(heat.shape, np.uint8)
    kinds[20:] = 2
    size = tuple(rng.integers(40, 130, 2))
    regions, mask = regions_of(flagged, heat, kinds, ["top", "bottom"], size, (5, 7), smallest=30)
    labels = ndimage.label(mask, np.ones((3, 3)))[0]
    expected = []
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        inside = mask[labels == number]
        box = (
            5 + columns.start,
            7 + rows.start,
            columns.stop - columns.start,
            rows.stop - rows.start,
        )
        expected.append((*box, inside.size, ["top", "bottom"][np.bincount(inside).argmax() - 1]))
    assert mask.shape == size
    assert sorted(tuple(vars(region).values())[:-1] for region in regions) == sorted(expected)
    assert expected
    assert min(region.area for region in regions) >= 30


@pytest.mark.parametrize(("hits", "tries"), [(0, 20), (3, 59), (18, 18)])
def test_binomial_intervals(hits, tries):
    assert binomial_interval(hits, tries) == pytest.approx(
        stats.binomtest(hits, tries).proportion_ci()
    )
