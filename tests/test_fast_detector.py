"""The forged defects, and the parts that `fast-detector` shares with the Gaussians."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from defectlab.inspection.recipes import FAST_DETECTOR
from defectlab.methods.anomaly.gaussians import Kept, mahalanobis
from defectlab.methods.anomaly.held_out import held_out_distances
from defectlab.methods.anomaly.maps import enlarged
from defectlab.methods.fast.forgery import KINDS, MARGIN, forged
from defectlab.methods.fast.settings import FastDetecting
from defectlab.methods.fast.unusual import Layer
from parts import part


@pytest.mark.parametrize("channels", [1, 3])
def test_forged_defects_lie_where_their_marks_say(channels):
    good, shifts = np.dstack([part(0, size=(150, 200))[0]] * channels), {kind: [] for kind in KINDS}
    for seed in range(60):
        image, kinds = forged(np.random.default_rng(seed), good)
        change = (image - good).mean(axis=2)
        far = ndimage.distance_transform_edt(kinds == 0) > 3 * MARGIN
        assert not kinds.any() or np.abs(change[far]).max(initial=0) < 1
        for number in np.unique(kinds[kinds > 0]):
            shifts[KINDS[number - 1]].append(change[kinds == number].mean())
    for kind, own in shifts.items():
        assert len(own) >= 3
        assert kind == "patch" or np.median(own) * (1 if "bright" in kind else -1) > 10


@pytest.mark.parametrize("fitted", [8, 60])
def test_kept_gaussians_give_the_studys_distances(fitted, random_tap):
    tap, values = random_tap(70, 3, 2, 16)
    kept = Kept(6, 16)
    kept.fit(tap, np.arange(fitted), 0.01)
    expected = mahalanobis(tap, np.arange(fitted), np.arange(60, 70), 0.01)
    np.testing.assert_allclose(kept(torch.tensor(values[60:]).float()), expected, rtol=1e-3)


@pytest.mark.parametrize("folds", [3, 10])
def test_held_out_distances_are_as_large_as_those_of_new_images(folds, random_tap):
    tap, _ = random_tap(400, 6, 6, 64)
    parts = np.array_split(np.arange(30), folds)
    new = mahalanobis(tap, np.arange(30), np.arange(30, 400), 0.01).mean()
    plain = np.mean([mahalanobis(tap, np.setdiff1d(range(30), own), own, 0.01) for own in parts])
    assert abs(held_out_distances(tap, parts, 0.01)[:30].mean() - new) < 0.5 * (plain - new)


def test_enlarging_is_pytorchs_bilinear_one():
    maps = torch.rand(2, 9, 13)
    expected = torch.nn.functional.interpolate(maps[:, None], (70, 101), mode="bilinear")[:, 0]
    torch.testing.assert_close(enlarged(maps, (70, 101)), expected)


@pytest.mark.parametrize("stride", [16, 32])
def test_a_distance_is_drawn_at_the_pixel_that_its_feature_is_centred_on(stride):
    layer = Layer(FastDetecting(**FAST_DETECTOR), (250, 200), stride)
    distances = torch.ones(1, *layer.cells)
    distances[0, 3, 2] = np.e
    drawn = enlarged(layer.enlarged(distances), (256, 200))[0].clamp(min=0).numpy()
    assert ndimage.center_of_mass(drawn) == pytest.approx((3 * 32, 2 * 32), abs=0.1)
