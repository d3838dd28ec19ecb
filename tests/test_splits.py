import shutil

import numpy as np
import pandas as pd
import pytest

import layouts
from defectlab.data import duplicates
from defectlab.data.duplicates import best_matches, fingerprint, first_copies, posed
from defectlab.data.overlaps import overlapping_pairs
from defectlab.data.prepare import prepare
from defectlab.data.prepared import Prepared
from defectlab.data.settings import DataSettings
from defectlab.data.splits import assign_folds, rounds
from defectlab.errors import DefectlabError


def random_table(rng, groups=40):
    group = rng.integers(groups, size=8 * groups).astype(str)
    label = np.where(rng.random(len(group)) < 0.1, rng.choice(["a", "b"], len(group)), "good")
    return pd.DataFrame({"group": group, "label": label})


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("test", ["cross-validate", 0.3])
def test_no_group_lies_on_two_sides(test, seed):
    table = random_table(np.random.default_rng(seed))
    table["fold"] = assign_folds(table, test, folds=4)
    tested = []
    for one in rounds(table, seed):
        sides = [set(table.group[rows]) for rows in (one.train, one.validation, one.test)]
        assert all(sides)
        assert sum(map(len, sides)) == len(set.union(*sides)) == table.group.nunique()
        tested += sides[2]
    share = 1 if test == "cross-validate" else test
    assert len(tested) == len(set(tested)) == pytest.approx(share * table.group.nunique(), abs=1)


def test_defects_are_spread_evenly_whatever_the_order_of_files():
    table = random_table(np.random.default_rng(0))
    folds = assign_folds(table, "cross-validate", 5)
    assert assign_folds(table[::-1], "cross-validate", 5).sort_index().equals(folds)
    defective_groups = table[table.label != "good"].groupby(folds).group.nunique()
    assert defective_groups.max() - defective_groups.min() <= 1


def test_the_seed_moves_validation_and_never_the_test_side():
    table = random_table(np.random.default_rng(0))
    table["fold"] = assign_folds(table, 0.3, 4)
    each = [rounds(table, seed)[0] for seed in range(4)]
    assert len({tuple(one.test) for one in each}) == 1
    assert len({tuple(one.validation) for one in each}) == 4


def test_too_few_groups_are_refused():
    with pytest.raises(DefectlabError, match="3 groups of images are too few"):
        assign_folds(random_table(np.random.default_rng(0), groups=3), "cross-validate", 5)


@pytest.mark.parametrize("pose", range(8))
def test_a_turned_and_darker_copy_is_found_and_laid_back(pose, monkeypatch):
    monkeypatch.setattr(duplicates, "BLOCK", 2)
    images = [image for image, _ in layouts.surfaces((100, 100), [0] * 4)]
    images.append(posed(images[2], pose) // 2)
    prints = np.stack([fingerprint(image) for image in images])
    assert first_copies(prints).tolist() == [0, 1, 2, 3, 2]
    (match,) = best_matches(prints[4:], prints[:4])
    assert np.array_equal(posed(images[match.reference], match.pose) // 2, images[4])


@pytest.mark.parametrize("pose", range(8))
def test_overlapping_crops_are_found_though_they_are_no_copies(pose):
    ((strip, _),) = layouts.surfaces((200, 1400), [0])
    corners = [(0, 200 + 110 * n) for n in range(9)] + [(0, 0), (24, 40)]
    crops = [strip[y : y + 100, x : x + 100] for y, x in corners]
    prints = np.stack([fingerprint(crop) for crop in (*crops[:-1], posed(crops[-1], pose))])
    assert len(set(first_copies(prints))) == len(crops)
    assert list(overlapping_pairs(prints)) == [(10, 9)]


def test_blank_images_are_no_copies():
    prints = np.stack([fingerprint(np.full((60, 60), level, np.uint8)) for level in (0, 90, 255)])
    assert first_copies(prints).tolist() == [0, 1, 2]


def test_an_official_test_side_is_kept_and_its_files_leave_the_training_side(tmp_path):
    layouts.kolektor_sdd2(tmp_path)
    shutil.copy(tmp_path / "test/10312.png", tmp_path / "train/10305.png")
    settings = DataSettings(set="kolektor-sdd2", size=[96, 64], test="official", folds=3)
    prepare(settings, tmp_path, tmp_path, tmp_path)
    data = Prepared(tmp_path, tmp_path)
    assert (data.split.fold == "test").equals(data.split.released == "test")
    assert data.split.query("fold == 'dropped'").id.tolist() == ["train/10305"]
    assert data.images.shape == (16, 96, 64, 3)
    assert (data.masks[:].any(axis=(1, 2)) == (data.split.label == "defect")).all()
