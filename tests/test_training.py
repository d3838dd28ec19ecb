"""The training loop, its batches and its losses."""

from math import log

import numpy as np
import pytest
import torch

from defectlab.errors import DefectlabError
from defectlab.methods.supervised.model import Segmenter
from defectlab.training.crops import Crops
from defectlab.training.loop import Learner, Stepper, train
from defectlab.training.losses import bce, bd_loss, dice_loss, one_hot
from networks import CLASSES, changed, fitted, marked

CHANCES = torch.tensor([[[[0.8, 0.4], [0.1, 0.5]]]])
TRUTH = torch.tensor([[[[1.0, 1.0], [0.0, 0.0]]]])


def test_losses_match_hand_worked_values():
    logits = CHANCES.logit()
    on_defects, on_clean = -log(0.8) - log(0.4), -log(0.9) - log(0.5)
    assert bce(logits, TRUTH) == pytest.approx((on_defects + on_clean) / 4)
    assert dice_loss(logits, TRUTH) == pytest.approx(1 - (2 * 1.2 + 1) / (1.8 + 2 + 1))
    # At a weight of 3, hits are 3.6, chances 3.6 + 0.6 and truths 6.
    weighted = 0.75 * (3 * on_defects + on_clean) / 4 + 0.25 * (1 - 8.2 / 11.2)
    assert bd_loss(logits, TRUTH, defect_weight=3, dice_share=0.25) == pytest.approx(weighted)


def test_a_clean_batch_still_teaches():
    logits = CHANCES.logit().requires_grad_()
    loss = dice_loss(logits, 0 * TRUTH, defect_weight=3)
    assert loss.item() == pytest.approx(1 - 1 / 2.8)
    loss.backward()
    assert (logits.grad > 0).all()
    assert bd_loss(0 * TRUTH - 30, 0 * TRUTH, 3, 0.5) == pytest.approx(0, abs=1e-6)


def test_dice_is_averaged_over_classes():
    targets = one_hot(torch.tensor([[[1, 1], [0, 2]]]), classes=2)
    assert targets.flatten(2).tolist() == [[[1, 1, 0, 0], [0, 0, 0, 1]]]
    assert dice_loss(0 * targets, targets) == pytest.approx(1 - (3 / 5 + 2 / 4) / 2)


@pytest.fixture
def data(tmp_path):
    return marked(tmp_path, ["hole", None, None, "stain"], size=(96, 150))


def crops(data, rows=(0, 1, 2), size=(64, 64), focus=0.5, augmentation="none"):
    return Crops(data.images, data.masks, np.array(rows), 16, size, focus, augmentation, seed=1)


def test_crops_come_only_from_the_given_images(data):
    assert {value for step in range(5) for value in crops(data)(step)[1].unique().tolist()} == {
        0,
        2,
    }


def test_focused_crops_hold_a_defect(data):
    assert crops(data, focus=1)(0)[1].flatten(1).any(dim=1).all()


def test_a_crop_larger_than_the_image_takes_it_whole(data):
    assert np.array_equal(crops(data, rows=[3], size=(500, 500))(0)[0][0], data.images[3])


def test_augmentation_moves_masks_with_images_and_leaves_the_crops_where_they_are(data):
    plain, flipped, full = (crops(data, augmentation=kind)(7) for kind in ("none", "flips", "full"))
    for image, mask, new_image, new_mask in zip(*plain, *flipped, strict=True):
        (axes,) = (a for a in ([], [0], [1], [0, 1]) if image.flip(a).equal(new_image))
        assert mask.flip(axes).equal(new_mask)
    assert not plain[0].equal(flipped[0])
    assert full[1].sum((1, 2)).equal(plain[1].sum((1, 2)))
    assert not full[0].sum((1, 2)).equal(plain[0].sum((1, 2)))


# Between them: a frozen encoder, dropout, batch norm, augmentation, random proposals, momentum, and
# a change of loss before the interruption.
@pytest.mark.parametrize(
    ("variant", "changes"),
    [
        *((name, {}) for name in ("pga-net/fcn", "res-unet/main", "res-unet/mask-rcnn")),
        ("parallel-se/main", {}),
        ("lr-cae/main", {"switch": 0.01, "stop": 1.0}),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(variant, changes, data, tmp_path, monkeypatch):
    settings = changed(variant, steps=6, checks=3, batch=2, **changes)
    unbroken = fitted(settings, data, tmp_path / "first")
    steps, take = [], Stepper.__call__

    def failing_once(self, step, batch):
        steps.append(step)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return take(self, step, batch)

    monkeypatch.setattr(Stepper, "__call__", failing_once)
    with pytest.raises(KeyboardInterrupt):
        fitted(settings, data, tmp_path / "second")
    resumed = fitted(settings, data, tmp_path / "second")
    assert steps == [0, 1, 2, 3, 2, 3, 4, 5]
    assert resumed.curve == unbroken.curve
    states = (model.network.state_dict() for model in (resumed, unbroken))
    torch.testing.assert_close(*states, atol=0, rtol=0)


class Slope(Learner):
    """Adam moves its one weight by the rate at each step."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))

    def loss(self, slope):
        return -slope * self.weight


def climb(network, slope, tmp_path):
    def nearness_to_four():
        return -abs(network.weight.item() - 4)

    schedule = changed("pga-net/main", steps=10, checks=5, rate=1.0, decay="none")
    batch = (torch.tensor(slope),)
    return train(network, schedule, lambda _: batch, nearness_to_four, 0, tmp_path / "checkpoint")


def test_the_best_check_is_kept(tmp_path):
    curve = climb(network := Slope(), 1.0, tmp_path)
    assert [check.step for check in curve] == [2, 4, 6, 8, 10]
    assert [check.loss for check in curve] == pytest.approx(
        [-0.5, -2.5, -4.5, -6.5, -8.5], abs=1e-3
    )
    assert network.weight.item() == pytest.approx(4, abs=1e-3)


def test_training_stops_at_its_goal(tmp_path):
    (network := Slope()).goal = -2.5
    assert [check.step for check in climb(network, 1.0, tmp_path)] == [2]
    assert network.weight.item() == pytest.approx(2, abs=1e-3)


def test_a_run_that_diverges_says_so(tmp_path):
    with pytest.raises(DefectlabError, match="Lower `rate`"):
        climb(Slope(), float("inf"), tmp_path)


def test_a_frozen_encoder_stays_as_it_was(data, tmp_path):
    settings = changed("res-unet/main", steps=1, checks=1, encoder_rate=0.0)
    model = fitted(settings, data, tmp_path / "unused")
    fresh = Segmenter.untrained(settings, CLASSES, weights=True).network
    states = (network.encoder.state_dict() for network in (model.network, fresh))
    torch.testing.assert_close(*states, atol=0, rtol=0)
