import numpy as np
import pytest
from sklearn import metrics as reference

from defectlab.evaluation.segmentation import (
    confusion,
    mask_metrics,
    mean_iou,
    predicting_nothing,
    verdict_metrics,
)


def counted(truths, predictions, classes=3):
    pairs = zip(np.array(truths, np.uint8), np.array(predictions, np.uint8), strict=True)
    return np.stack([confusion(truth, predicted, classes) for truth, predicted in pairs])


def scored(counts, weights=None):
    weights = np.ones((1, len(counts))) if weights is None else weights[None]
    found = mask_metrics(counts, weights, ["a", "b"]) | verdict_metrics(counts, weights)
    return {name: values[0] for name, values in found.items()}


@pytest.mark.parametrize("seed", range(5))
def test_pooled_metrics_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truths, predictions = rng.choice(3, (2, 30, 6), p=[0.8, 0.1, 0.1])
    repeats = rng.integers(3, size=30)
    found = scored(counted(truths, predictions), repeats.astype(float))
    drawn = [side.repeat(repeats, axis=0) for side in (truths, predictions)]
    pixels, images = [side.ravel() for side in drawn], [side.any(axis=1) for side in drawn]
    expected = {
        "miou": reference.jaccard_score(*pixels, average="macro"),
        "miou_defects": reference.jaccard_score(*pixels, labels=[1, 2], average="macro"),
        "iou_b": reference.jaccard_score(*pixels, average=None)[2],
        "mean_pixel_accuracy": reference.balanced_accuracy_score(*pixels),
        "dice": reference.f1_score(*pixels, labels=[1, 2], average="macro"),
        "accuracy": reference.accuracy_score(*images),
        "recall": reference.recall_score(*images),
        "false_reject_rate": 1 - reference.recall_score(*images, pos_label=False),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_three_dices_by_hand():
    counts = counted(
        [[1, 1, 1, 0], [1, 2, 0, 0], [0, 0, 0, 0]], [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 2]]
    )
    dices = ("dice", "dice_image", "dice_kaggle")
    expected = [(4 / 6 + 0) / 2, (2 / 4 + 2 / 3) / 2, (2 / 4 + 1 + 1 + 0 + 1 + 0) / 6]
    assert [scored(counts)[name] for name in dices] == pytest.approx(expected)
    assert [scored(predicting_nothing(counts))[name] for name in dices] == [0, 0, 3 / 6]


def test_a_class_that_is_neither_present_nor_predicted_is_left_out():
    assert mean_iou(counted([[0, 0, 1, 1]], [[0, 1, 1, 1]])[0]) == pytest.approx(
        (1 / 2 + 2 / 3) / 2
    )


def test_there_is_no_accuracy_without_clean_images():
    assert "accuracy" not in scored(counted([[1, 0], [2, 0]], [[1, 0], [0, 0]]))
