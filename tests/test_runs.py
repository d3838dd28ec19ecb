"""Running a variant in this process: what it may see, what it reuses and what it records."""

import shutil
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
import timm

from defectlab.data.fetch import fetch
from defectlab.data.prepare import prepare
from defectlab.data.sets import SOURCES
from defectlab.data.splits import rounds
from defectlab.errors import DefectlabError, MissingWeights
from defectlab.methods.anomaly.registry import DETECTORS
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.anomaly.run import detector_trial, run_variant, share_of
from defectlab.study.chapters.gaussians.claims import claims
from defectlab.study.chapters.gaussians.results import Results
from defectlab.study.project import Project
from scratch import Scratch

SET = "generated-tile"


@pytest.fixture
def project(tmp_path, monkeypatch):
    with Scratch.of_the_source(tmp_path).params() as params:
        params["profile"] = "quick"
        params["profiles"]["quick"]["data"]["commutator"] = None
        params["gaussians"]["variants"] = {
            "main": {},
            "sum": {"fusion": "sum"},
            "few": {"fraction": 0.03},
            "extra": {"backbone": "resnet18", "optional": True},
        }
    monkeypatch.chdir(tmp_path)
    project = Project()
    folders = [project.data(kind, "tile") for kind in ("raw", "prepared", "splits")]
    fetch(SOURCES[SET], folders[0], project.downloads)
    prepare(project.roles["tile"], *folders)
    return project


def test_test_images_sway_neither_the_thresholds_nor_each_other(project, detector):
    data = project.prepared("tile")
    (sides,) = rounds(data.split, 0)

    def trial(name, **changes):
        calibration = project.settings.calibration
        return detector_trial(
            detector(**changes), calibration, data, sides, 0, project.cache / name
        )

    before, peeking = trial("a"), trial("a", scaling="test")
    for row in sides.test[1:]:
        data.images[row] = 255 - data.images[row]
    after = trial("b")
    assert (after.threshold, after.pixel_threshold) == (before.threshold, before.pixel_threshold)
    assert np.array_equal(after.scored(sides.test[0])[1], before.scored(sides.test[0])[1])
    assert trial("b", scaling="test").threshold != peeking.threshold
    assert set(data.split.label[np.r_[before.fit, before.held_out]]) == {"good"}


def test_an_interrupted_run_resumes_and_equals_an_unbroken_one(project, monkeypatch):
    unbroken = run_variant(project, "main").outcomes[SET]
    shutil.rmtree(project.cache)
    measure, seeds = DETECTORS["gaussians"], []

    def interrupted(*arguments):
        seeds.append(arguments[-1])
        if len(seeds) == 2:
            raise KeyboardInterrupt
        return measure(*arguments)

    monkeypatch.setitem(DETECTORS, "gaussians", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_variant(project, "main")
    resumed = run_variant(project, "main").outcomes[SET]
    pd.testing.assert_frame_equal(resumed.images, unbroken.images, check_exact=True)
    assert np.array_equal(resumed.pixels, unbroken.pixels)

    assert not run_variant(project, "sum").outcomes[SET].images.score.equals(resumed.images.score)
    assert seeds == [0, 1, 1]
    assert resumed.by_seed.image_auroc.min() > 0.8


def test_records_feed_the_claims_and_missing_weights_are_not_run(project, monkeypatch):
    runs = {name: run_variant(project, name) for name in ("main", "sum", "few")}

    def offline(*_, **__):
        raise URLError("no network")

    monkeypatch.setattr(timm, "create_model", offline)
    for run in (*runs.values(), run_variant(project, "extra")):
        run.save()
    stored = Outcome.load(project.run("gaussians", "main") / "record", SET)
    pd.testing.assert_frame_equal(stored.by_seed, runs["main"].outcomes[SET].by_seed)

    found = {claim.text: claim.row() for claim in claims(Results(project))}
    auroc = {name: run.outcomes[SET].by_seed.image_auroc.mean() for name, run in runs.items()}
    fewer = found["3% of the training images cost little (image AUROC)"]
    assert fewer["our_value"] == pytest.approx(auroc["few"] - auroc["main"])
    assert found["reaches its published figure (image AUROC)"]["verdict"] == "inconclusive"
    assert found["b4 beats ResNet-18 (image AUROC)"]["verdict"] == "not run"
    assert "weights of resnet18" in found["b4 beats ResNet-18 (image AUROC)"]["note"]
    assert "lists no variant" in found["beats SPADE (image AUROC)"]["note"]
    assert all("generated data" in row["note"] for row in found.values())

    shutil.rmtree(project.cache)
    with pytest.raises(MissingWeights, match=r"efficientnet_b4.*no network"):
        run_variant(project, "main")


def test_missing_images_are_explained(project):
    shutil.rmtree(project.data("prepared", "tile"))
    with pytest.raises(DefectlabError, match="dvc repro prepare"):
        run_variant(project, "main")


def test_smaller_fractions_lie_within_larger_ones():
    shares = [set(share_of(np.arange(200), fraction, seed=1)) for fraction in (0.001, 0.1, 0.5, 1)]
    assert [len(share) for share in shares] == [2, 20, 100, 200]
    assert shares[0] < shares[1] < shares[2] != set(share_of(np.arange(200), 0.5, seed=2))
