"""Each detector against a direct float64 computation."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import ndimage
from scipy.spatial.distance import cdist

from defectlab.methods.anomaly import gaussians, neighbours, padim, patchcore, spade
from defectlab.methods.anomaly.distances import Distances
from defectlab.methods.anomaly.maps import AnomalyMaps


def mahalanobis(good, queries, epsilon=0.01):
    precision = np.linalg.inv(np.cov(good.T) + epsilon * np.eye(good.shape[1]))
    return cdist(queries, good.mean(0)[None], "mahalanobis", VI=precision)[:, 0]


def by_position(values, fit, query):
    found = np.empty((len(query), *values.shape[1:3]))
    for y, x in np.ndindex(values.shape[1:3]):
        found[:, y, x] = mahalanobis(values[fit, y, x], values[query, y, x])
    return found


def upsample(layer, size):
    tensor = torch.as_tensor(layer, dtype=torch.float64)[None, None]
    return torch.nn.functional.interpolate(tensor, size, mode="bilinear")[0, 0].numpy()


@pytest.mark.parametrize("fitted", [2, 12, 24, 90])  # fewer and more images than channels
@pytest.mark.parametrize("small_chunks", [False, True])
def test_gaussians(fitted, small_chunks, random_tap, monkeypatch):
    if small_chunks:
        monkeypatch.setattr(gaussians, "IMAGES_AT_ONCE", 5)
        monkeypatch.setattr(gaussians, "VALUES_AT_ONCE", 1200)
    tap, values = random_tap(100, 5, 3, 24)
    rows = np.random.default_rng(1).permutation(100)
    fit, query = rows[:fitted], rows[-8:]
    found = gaussians.mahalanobis(tap, fit, query, 0.01)
    np.testing.assert_allclose(found, by_position(values, fit, query), rtol=1e-6)


def test_one_gaussian_for_all_positions(random_tap, monkeypatch):
    monkeypatch.setattr(gaussians, "IMAGES_AT_ONCE", 4)
    monkeypatch.setattr(gaussians, "VALUES_AT_ONCE", 300)
    tap, values = random_tap(16, 5, 3, 8)
    found = gaussians.mahalanobis(tap, np.arange(10), np.arange(10, 16), 0.01, shared=True)
    expected = mahalanobis(values[:10].reshape(-1, 8), values[10:].reshape(-1, 8))
    np.testing.assert_allclose(found.ravel(), expected, rtol=1e-6)


@pytest.mark.parametrize("channels", [5, 14])
def test_padim(channels, random_tap, detector, monkeypatch):
    monkeypatch.setattr(gaussians, "VALUES_AT_ONCE", 5 * 14 * 256)
    (fine, shallow), (coarse, deep) = random_tap(30, 6, 4, 6), random_tap(30, 3, 2, 8)
    stacked = np.concatenate([shallow, deep.repeat(2, axis=1).repeat(2, axis=2)], axis=3)
    chosen = stacked[..., np.random.default_rng(7).permutation(14) < channels]
    fit, query = np.arange(25), np.arange(25, 30)
    found = padim.measure(
        detector(method="padim", channels=channels), [fine, coarse], fit, query, 7
    )
    np.testing.assert_allclose(found.layers[0], by_position(chosen, fit, query), rtol=1e-6)


def test_spade(random_tap, detector, monkeypatch):
    monkeypatch.setattr(neighbours, "REFERENCES_AT_ONCE", 7)
    (fine, shallow), (coarse, deep) = random_tap(12, 6, 4, 6), random_tap(12, 3, 2, 8)
    settings = detector(method="spade", neighbours=4, gallery=2)
    found = spade.measure(settings, [fine, coarse], np.arange(1, 12), np.array([0]), 0)
    apart = cdist(deep[:1].mean((1, 2)), deep[1:].mean((1, 2)))[0]
    assert found.scores[0] == pytest.approx(np.sort(apart)[:4].mean(), rel=1e-4)
    for layer, values in zip(found.layers, (shallow, deep), strict=True):
        vectors = values.reshape(12, -1, values.shape[3])
        gallery = np.concatenate(vectors[1 + apart.argsort()[:2]])
        np.testing.assert_allclose(layer.ravel(), cdist(vectors[0], gallery).min(1), rtol=1e-3)


def test_patchcore_with_room_for_every_patch(random_tap, detector):
    tap, values = random_tap(6, 5, 4, 8)
    pooled = ndimage.uniform_filter(values, (1, 3, 3, 1), mode="constant").reshape(6, 20, 8)
    settings = detector(method="patchcore", bank=100)
    found = patchcore.measure(settings, [tap], np.arange(5), np.array([5]), 0)
    expected = cdist(pooled[5], np.concatenate(pooled[:5])).min(1)
    np.testing.assert_allclose(found.layers[0].ravel(), expected, rtol=2e-3)
    assert found.scores[0] == pytest.approx(expected.max(), rel=2e-3)


def test_the_bank_takes_the_farthest_patch_each_time(random_tap, monkeypatch):
    points = torch.tensor([[0.0], [1], [4], [9], [10]])
    assert patchcore.farthest_first(points, kept=torch.tensor([[0.5]]), count=3) == [4, 2, 3]
    monkeypatch.setattr(patchcore, "PATCHES_AT_ONCE", 40)
    bank = patchcore.coreset([random_tap(9, 5, 4, 8)[0]], np.arange(9), size=17, seed=0)
    assert len(bank.unique(dim=0)) == 17


@pytest.mark.parametrize("fusion", ["product", "sum"])
@pytest.mark.parametrize(
    ("scaling", "scope"), [("train", [0, 1]), ("test", [2, 3]), ("image", [3]), ("none", None)]
)
def test_maps_are_upsampled_scaled_and_fused(scaling, scope, fusion, detector):
    rng = np.random.default_rng(0)
    layers = [rng.uniform(1, 9, (4, *grid)).astype(np.float32) for grid in ((9, 5), (3, 2))]
    layers[0][3, 0, 0], layers[1][3] = 50, layers[1][3] / 3  # beyond the range at both ends
    expected = []
    for layer in layers:
        large = np.stack([upsample(one, (67, 40)) for one in layer])
        low, high = (large[scope].min(), large[scope].max()) if scope else (0, 1)
        expected.append(np.maximum((large[3] - low) / (high - low), 0))
    settings = detector(scaling=scaling, fusion=fusion)
    maps = AnomalyMaps(settings, Distances(layers), (67, 40), range(2), range(2, 4))
    fused = (np.prod if fusion == "product" else np.sum)(expected, axis=0)
    np.testing.assert_allclose(maps[3], fused, rtol=1e-5, atol=1e-5)
    assert maps.score(3, maps[3]) == pytest.approx(fused.max(), rel=1e-5)


def test_smoothing_is_a_gaussian_filter(detector):
    layer = np.random.default_rng(0).random((1, 9, 5), np.float32)
    settings = detector(scaling="none", smoothing=4.0)
    found = AnomalyMaps(settings, Distances([layer]), (72, 40), range(0), range(1))[0]
    expected = ndimage.gaussian_filter(upsample(layer[0], (72, 40)), 4)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


PEAKS = """
import sys
from pathlib import Path
from types import SimpleNamespace
import numpy as np
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.registry import DETECTORS
settings = SimpleNamespace(epsilon=1, shared=False, channels=40, neighbours=9, gallery=2, bank=50)
for count in (300, 2400):
    DETECTORS[sys.argv[1]](settings, [Tap(Path(sys.argv[2]))], np.arange(count), np.arange(4), 0)
    print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


@pytest.fixture(scope="module")
def large_tap(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "tap.npy"
    images = np.random.default_rng(0).normal(size=(100, 32, 32, 64)).astype(np.float16)
    np.save(path, np.tile(images, (24, 1, 1, 1)))
    yield path
    path.unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("method", ["gaussians", "padim", "spade", "patchcore"])
def test_memory_does_not_grow_with_the_fitted_images(method, large_tap):
    output = subprocess.check_output([sys.executable, "-c", PEAKS, method, large_tap])
    few, many = (1024 * int(kilobytes) for kilobytes in output.split())
    assert many - few < large_tap.stat().st_size / 4
