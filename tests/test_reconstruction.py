"""The auto-encoder's filters, schedule and metrics, against independent references."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage
from sklearn.metrics import precision_recall_fscore_support

from defectlab.data.images import windows
from defectlab.data.splits import rounds
from defectlab.evaluation.detection import detection_metrics, overlap
from defectlab.methods.reconstruction import filters
from defectlab.methods.reconstruction.model import Reconstructor
from defectlab.study.networks.run import run_variant
from defectlab.study.project import Project
from networks import QUICK, changed, fitted, marked
from scratch import Scratch, prepared

RNG = np.random.default_rng(0)
LEVELS = RNG.random((37, 50), np.float32)


def planar(array):
    return torch.tensor(array)[None, None]


@pytest.mark.parametrize("shades", [2, 5, 1000])
def test_the_median_is_scipys(shades):
    levels = (LEVELS * shades).round()
    expected = ndimage.median_filter(levels, 3, mode="nearest")
    np.testing.assert_array_equal(filters.median(planar(levels))[0, 0], expected)


def test_similarity_is_wangs():
    first, second = LEVELS.astype(float), ndimage.uniform_filter(LEVELS, 2).astype(float)

    def local(values):
        return ndimage.gaussian_filter(values, 1.5, radius=5)[5:-5, 5:-5]

    product, squares = local(first) * local(second), local(first) ** 2 + local(second) ** 2
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    spreads = local(first**2 + second**2) - squares
    structure = (2 * (local(first * second) - product) + 0.03**2) / (spreads + 0.03**2)
    found = filters.similarity(planar(first).float(), planar(second).float())
    assert found == pytest.approx((brightness * structure).mean(), abs=1e-4)


@pytest.mark.parametrize("window", [5, 63])
def test_the_blur_is_the_papers_steps_around_scipys_blur(window):
    image = (255 * LEVELS).astype(np.uint8)
    levels = ndimage.median_filter(image[4:-4, 4:-4] / 255, 3, mode="nearest")
    left = np.abs(levels - ndimage.gaussian_filter(levels, 5, mode="nearest"))
    left = ndimage.median_filter(left, 3, mode="nearest")
    total, count = (
        ndimage.uniform_filter(a, window, mode="constant") for a in (left, left * 0 + 1)
    )
    model = Reconstructor.untrained(changed("lr-cae/blur", window=window, rim=4), 1)
    expected = np.pad(left / (total / count + 1 / 255), 4)
    np.testing.assert_allclose(model.predict(image[..., None]), expected, atol=1e-3)


def test_windows_cover_any_side_with_the_fewest_patches():
    for side, length in RNG.integers(8, 300, (200, 2)):
        found = windows(side, length, shared := length // 4)
        starts = [window.start for window in found]
        assert (starts[0], found[-1].stop) == (0, max(side, length))
        assert np.all(np.diff(starts) <= length - shared)
        assert len(found) == 1 or length + (len(found) - 2) * (length - shared) < side


@pytest.mark.parametrize("size", [(5, 9), (32, 32), (33, 70), (250, 301)])
def test_patches_are_put_back_where_they_were(size):
    network = Reconstructor.untrained(QUICK["lr-cae/main"], 1).network
    network.redraw_patches = lambda patches: 1 - patches
    levels = torch.rand(2, 1, *size)
    torch.testing.assert_close(network.redraw(levels), 1 - levels)


@pytest.fixture
def images(tmp_path):
    return marked(tmp_path, [None, "stain", None, None])


def test_it_learns_by_ssim_then_by_mse_and_stops_by_ssim(images, tmp_path):
    settings = changed("lr-cae/main", steps=200, checks=100, switch=0.75, stop=0.85)
    steps, losses, scores = np.array(fitted(settings, images, tmp_path / "checkpoint").curve).T
    assert scores[:-1].max() < 0.85 <= scores[-1]
    switched = np.flatnonzero(scores >= 0.75)[0] + 1
    assert 1 < switched < len(steps)
    assert losses[:switched].min() > 0.1  # one less the SSIM
    assert losses[switched:].max() < 0.001  # squared grey levels, of 0 to 1


def test_the_mse_has_its_weight_penalty():
    network = Reconstructor.untrained(changed("lr-cae/mse-only", penalty=0.5), 1).network
    for weights in network.parameters():
        torch.nn.init.zeros_(weights)
    network.head.weight.data[0, 0, 0, :2] = torch.tensor([1.0, 2.0])
    shown = torch.full((2, 1, 32, 32), 0.3, device=network.head.weight.device)
    assert network.loss(shown, shown + 0.1).item() == pytest.approx(0.01 + 0.5 * 5)


def test_only_the_denoising_net_is_asked_for_less_noise_than_it_is_shown(images):
    (shown, wanted), (noisy, clean) = (
        Reconstructor.untrained(changed("lr-cae/main", denoising=on), 1).batches(images, 0)(0)
        for on in (False, True)
    )
    assert shown.equal(wanted)
    assert shown.equal(noisy)
    assert 255 * (noisy - clean).std() == pytest.approx(QUICK["lr-cae/main"].noise, rel=0.05)


def test_defective_images_sway_nothing(images, tmp_path):
    settings = changed("lr-cae/main", steps=4, checks=2)
    before = fitted(settings, images, tmp_path / "first")
    images.images[1] = 255 - images.images[1]
    assert fitted(settings, images, tmp_path / "second").curve == before.curve


def test_overlap_counts_the_regions_that_touch_the_defect():
    flagged = np.array([[1, 1, 0, 0, 0, 1], [0, 0, 1, 0, 0, 1]], bool)
    mask = np.array([[0, 1, 1, 1, 0, 0], [0, 0, 0, 0, 0, 0]], bool)
    assert overlap(flagged, mask) == 1 / 5
    assert overlap(flagged, mask & False) == overlap(flagged & False, mask) == 0


def test_detection_is_scikit_learns_for_each_kind_against_the_good():
    labels = RNG.choice(["good", "blowhole", "crack", "fray"], 200)
    images = pd.DataFrame({"label": labels, "defective": labels != "good", "threshold": 0.4})
    images["score"] = RNG.random(200)
    rejected = images.score > images.threshold
    images["found"] = rejected & images.defective & (RNG.random(200) < 0.7)
    weights = RNG.integers(3, size=(1, 200)).astype(float)
    found, each = detection_metrics(images, weights), []
    for kind, label in (("holes", "blowhole"), ("scratches", "crack")):
        own = images.label.isin(["good", label])
        flagged = images.found.where(images.defective, rejected)
        *expected, _ = precision_recall_fscore_support(
            images.defective[own], flagged[own], average="binary", sample_weight=weights[0, own]
        )
        assert [found[f"{m}_{kind}"][0] for m in ("precision", "recall", "f1")] == pytest.approx(
            expected
        )
        each.append(expected[2])
    assert found["mean_f1"] == pytest.approx(np.mean(each))
    assert detection_metrics(images.replace({"blowhole": "a", "crack": "b"}), weights) == {}


def test_a_run_finds_holes_passes_good_images_and_sets_nothing_on_the_test(tmp_path, monkeypatch):
    Scratch.of_the_source(tmp_path)
    monkeypatch.chdir(tmp_path)
    data = prepared(project := Project("quick"), "tile")
    before = run_variant(project, "lr-cae", "blur").outcomes[data.name]
    assert before.by_seed.recall_holes[0] == 1
    assert before.by_seed.false_reject_rate[0] < 0.3
    *defects, good = before.examples["typical_flagged"]
    assert (defects[0].any(), good.any()) == (True, False)

    for row in rounds(data.split, 0)[0].test:
        data.images[row] = data.images[row] // 2
    shutil.rmtree(project.cache)  # it goes by the digest of the images as they were prepared
    after = run_variant(project, "lr-cae", "blur").outcomes[data.name]
    assert after.images.filter(like="threshold").equals(before.images.filter(like="threshold"))
    assert not after.images.score.equals(before.images.score)
