"""The real sets, against the counts that their authors and other readers report."""

import numpy as np
import pytest

from defectlab.data.settings import DataSettings
from defectlab.evaluation.thresholds import Calibration
from defectlab.study.audit import audit_set
from defectlab.study.supervised.run import Experiment
from mirror import real_set
from networks import variants


@pytest.fixture
def real(tmp_path):
    def load(name, size=(64, 64)):
        data = real_set(tmp_path, DataSettings(set=name, size=list(size), test=0.2, folds=4))
        return data, data.split.query("fold != 'dropped'").set_index("id")

    return load


def test_kolektor_sdd(real):
    data, kept = real("kolektor-sdd")
    assert (len(data.split), len(kept), (kept.label == "crack").sum()) == (400, 383, 50)
    assert not {"kos21/Part7", "kos26/Part0", "kos34/Part7"} & set(kept.index)
    assert kept.fold["kos38/Part0"] == kept.fold["kos39/Part6"]  # one part, photographed twice


def test_magnetic_tile(real):
    data, kept = real("magnetic-tile")
    counts = {"good": 952, "blowhole": 115, "uneven": 103, "break": 85, "crack": 57, "fray": 32}
    assert data.split.label.value_counts().to_dict() == counts
    assert len(data.split) - len(kept) == 4
    assert kept.group["break/exp4_num_116999"] == kept.group["free/exp5_num_117030"]


def test_neu_seg_leaks_and_the_clean_split_does_not(real):
    data, kept = real("neu-seg", (200, 200))
    assert data.split.released.value_counts().to_dict() == {"train": 3630, "test": 840}
    assert len(kept) == pytest.approx(884, abs=15)
    assert kept.group["test/000219"] == kept.group["test/000221"]  # two crops of one patch
    assert kept.group.value_counts().max() < 50
    found, _ = audit_set(data)
    assert found["released"]["copies"] == pytest.approx(810, abs=15)
    assert found["released"]["miou"] == pytest.approx(0.88, abs=0.02)
    assert found["clean"]["copies"] == 0
    assert found["clean"]["miou"] < 0.6


def test_crack_forest(real):
    data, kept = real("crack-forest", (320, 480))
    assert len(kept) == 118
    assert 0.01 < data.masks[:].mean() < 0.025


def test_severstal_sample(real):
    data, kept = real("severstal-sample", (256, 1600))
    assert len(kept) == 63
    assert {"good", "class 1+class 2", "class 3", "class 4"} <= set(kept.label)
    # Its first run is "37607 3": column 146, from line 230.
    first = data.masks[data.split.id.tolist().index("000a4bcdd")]
    assert first[229:234, 146].tolist() == [0, 1, 1, 1, 0]


def test_res_unet_trains_on_whole_severstal_strips(real, tmp_path):
    data, kept = real("severstal-sample", (256, 1600))
    short = {"steps": 2, "batch": 2, "checks": 1}
    settings = variants("paper")["res-unet/main"].model_copy(update=short)
    rates = Calibration(false_reject_rate=0.05, false_pixel_rate=0.001)
    outcome = Experiment(tmp_path, rates, settings, data).outcome([0], photos=True)
    assert (outcome.counts.sum(axis=(1, 2)) == 256 * 1600).all()
    marked = kept.query("fold == 'test'").label.str.count("class")
    assert outcome.nothing.dice_kaggle == pytest.approx(1 - marked.mean() / 4)
    assert np.isfinite(outcome.curves.loss).all()
