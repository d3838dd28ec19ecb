import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats
from sklearn import metrics as reference

from defectlab.evaluation.anomaly import fold_metrics, seed_metrics
from defectlab.evaluation.intervals import Estimate, resampling_weights
from defectlab.evaluation.pixels import Histogram, PixelBins, false_regions
from defectlab.evaluation.ranking import aupro, auroc, average_precision
from defectlab.evaluation.thresholds import image_threshold


def counted(maps, masks):
    bins = PixelBins(zip(maps, masks, strict=True))
    return sum(bins.count(one, mask) for one, mask in zip(maps, masks, strict=True))


def aupro_by_definition(maps, masks):
    regions = []
    for one, mask in zip(maps, masks, strict=True):
        labels, count = ndimage.label(mask, np.ones((3, 3)))
        regions += [one[labels == number] for number in range(1, count + 1)]
    thresholds = np.quantile(maps[~masks], 1 - (np.arange(600) + 0.5) / 600 * 0.3)
    return np.mean([(region[:, None] > thresholds).mean() for region in regions])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("spread", [0.05, 1, 4])
def test_binned_pixel_metrics_match_their_references(seed, spread):
    rng = np.random.default_rng(seed)
    masks = ndimage.gaussian_filter(rng.normal(size=(8, 160, 160)), (0, 3, 3)) > 0.18
    evidence = rng.normal(size=masks.shape) + masks * rng.uniform(0, seed, (8, 1, 1))
    maps = np.exp(spread * evidence).astype(np.float32)
    good, defects, regions = counted(maps, masks)
    truth, scores = masks.ravel(), maps.ravel()
    assert auroc(good, defects) == pytest.approx(reference.roc_auc_score(truth, scores), abs=5e-4)
    assert average_precision(good, defects, binned=True) == pytest.approx(
        reference.average_precision_score(truth, scores), abs=2e-3
    )
    assert aupro(good, regions) == pytest.approx(aupro_by_definition(maps, masks), abs=2e-3)


def test_aupro_weighs_a_small_region_like_a_large_one():
    mask = np.zeros((1, 10, 10), bool)
    mask[0, :3, :3] = mask[0, 9, 9] = True
    scores = np.where(mask, 2, 1).astype(np.float32)
    scores[0, 9, 9] = 0
    good, defects, regions = counted(scores, mask)
    assert (auroc(good, defects), aupro(good, regions)) == pytest.approx((0.9, 0.5))


def test_a_constant_map_scores_chance():
    mask = np.eye(10, dtype=bool)[None]
    good, defects, regions = counted(np.zeros(mask.shape, np.float32), mask)
    found = auroc(good, defects), average_precision(good, defects, True), aupro(good, regions)
    assert found == pytest.approx((0.5, 0.1, 0.15))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1])
def test_broken_scores_are_refused(bad):
    with pytest.raises(ValueError, match="finite"):
        Histogram().add(np.float32([1, bad]))


def fold_of(rng, parts=12):
    defective = np.tile([True, False, False], parts) & np.repeat(np.arange(parts) % 4 > 0, 3)
    images = pd.DataFrame(
        {
            "fold": "0",
            "group": np.repeat(np.arange(parts), 3),
            "defective": defective,
            "score": rng.integers(6, size=3 * parts) + 2 * defective,  # with ties
            "threshold": 4,
            "false_regions": rng.integers(3, size=3 * parts),
        }
    )
    return images, rng.integers(1, 9, (parts, 3, 5)).astype(float)


@pytest.mark.parametrize("seed", range(5))
def test_image_metrics_and_their_resamples_match_scikit_learn(seed):
    images, pixels = fold_of(np.random.default_rng(seed))
    found = fold_metrics(images, pixels, resample=True)
    weights = resampling_weights([part % 4 > 0 for part in range(12)], "0")
    truth, rejected = images.defective, images.score > 4
    for draw in (0, 1, 77):
        by = {"sample_weight": np.repeat(weights[draw], 3)}
        expected = {
            "image_auroc": reference.roc_auc_score(truth, images.score, **by),
            "image_ap": reference.average_precision_score(truth, images.score, **by),
            "recall": reference.recall_score(truth, rejected, **by),
            "false_reject_rate": reference.recall_score(~truth, rejected, **by),
        }
        assert {name: found[name][draw] for name in expected} == pytest.approx(expected)


def test_folds_with_different_scales_are_not_pooled():
    images, pixels = fold_of(np.random.default_rng(0))
    rescaled = images.assign(score=100 * images.score, threshold=400)
    one = seed_metrics([(images, pixels)], resample=False)
    both = seed_metrics([(images, pixels), (rescaled, pixels)], resample=False)
    pd.testing.assert_frame_equal(pd.DataFrame(both), pd.DataFrame(one))


def test_intervals_match_the_standard_error_and_pair_up():
    values = np.random.default_rng(0).normal(size=10)
    first, second = (
        Estimate(resampling_weights([0] * 10, "parts") @ (values + shift) / 10)
        for shift in (0, 0.01)
    )
    assert first.value == pytest.approx(values.mean())
    assert first.draws[1:].std() == pytest.approx(stats.sem(values), rel=0.04)
    assert first.high - first.low == pytest.approx(3.92 * stats.sem(values), rel=0.08)
    assert ((second - first).low, (second - first).high) == pytest.approx((0.01, 0.01))


def test_disagreeing_seeds_widen_the_interval():
    estimate = Estimate.over_seeds(np.ones((3, 2001)) * [[0.6], [0.7], [0.8]])
    assert (estimate.low, estimate.value, estimate.high) == pytest.approx((0.6, 0.7, 0.8))


@pytest.mark.parametrize(
    ("count", "rate", "reached"), [(59, 0.05, 0.05), (50, 0.05, 2 / 51), (19, 0.01, 0.05)]
)
def test_the_image_threshold_gives_its_false_reject_rate(count, rate, reached):
    rng = np.random.default_rng(0)
    beyond = [1 - image_threshold(rng.random(count).tolist(), rate) for _ in range(4000)]
    assert np.mean(beyond) == pytest.approx(reached, abs=0.002)


def test_the_pixel_threshold_is_the_quantile_of_all_maps():
    maps = np.random.default_rng(0).lognormal(size=(5, 200, 200)).astype(np.float32)
    pixels = Histogram()
    for one in maps:
        pixels.add(one)
    assert 0.0099 < (maps > pixels.exceeded_by(0.01)).mean() <= 0.01


def test_false_regions_are_those_that_touch_no_defect():
    flagged = np.array([[1, 0, 0, 1, 0, 1], [0, 1, 0, 1, 0, 0]], bool)
    mask = np.array([[0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0]], bool)
    assert false_regions(flagged, mask) == 2


def test_a_mean_over_few_seeds_has_students_interval():
    values = np.array([3.0, 4.5, 8.0])
    found, expected = Estimate.of_mean(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.value, found.low, found.high) == pytest.approx(
        (values.mean(), *expected), abs=0.05
    )
