"""Running a network paper's variants in this process, from the data to the claims."""

import shutil

import numpy as np
import pandas as pd
import pytest

from defectlab.data.splits import rounds
from defectlab.errors import DefectlabError
from defectlab.methods.supervised.model import Segmenter
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.supervised.res_unet_claims import claims
from defectlab.study.costs import costs_of, measure
from defectlab.study.networks.cache import trained
from defectlab.study.networks.run import rounds_of, run_variant
from defectlab.study.project import Project
from defectlab.study.supervised.outcome import Outcome
from networks import changed
from scratch import Scratch, prepared

SET, PAPER = "generated-tile", "res-unet"


@pytest.fixture
def project(tmp_path, monkeypatch):
    with Scratch.of_the_source(tmp_path).params() as params:
        params["profile"] = "quick"
        params["profiles"]["quick"][PAPER]["budget"].update(steps=20, checks=2, seeds=2)
        params[PAPER]["variants"] = {
            "main": {"loss": "bd"},
            "plain": {"seeds": 1},
            "tuned": {"seeds": 1, "threshold": "validation"},
            "waiting": {"augmentation": "full"},
        }
    monkeypatch.chdir(tmp_path)
    prepared(project := Project(), "tile")
    return project


def test_test_images_sway_neither_the_weights_nor_the_threshold(project):
    data, settings = project.prepared("tile"), project.settings.res_unet.variants["tuned"]
    (sides,) = rounds(data.split, 0)
    before = trained(Segmenter, project.cache / "a", data, settings, sides, 0)
    for row in sides.test:
        data.images[row], data.masks[row] = 255 - data.images[row], data.masks[row] * 0 + 1
    after = trained(Segmenter, project.cache / "b", data, settings, sides, 0)
    assert (after.threshold, after.curve) == (before.threshold, before.curve)
    np.testing.assert_array_equal(*(model.likeliest(data.images[0]) for model in (before, after)))


def test_the_released_split_validates_on_its_training_side(project):
    data = prepared(project, "steel")
    (sides,) = rounds_of(data, "released", seed=0)
    assert set(data.split.released[np.r_[sides.train, sides.validation]]) == {"train"}
    assert sorted(np.r_[sides.train, sides.validation, sides.test]) == list(data.split.index)
    assert len(sides.validation) == 7  # of 135


def test_records_feed_the_claims(project, monkeypatch):
    runs = {name: run_variant(project, PAPER, name) for name in ("main", "plain")}
    monkeypatch.setattr(Segmenter, "fit", None)  # another threshold reads the same network
    runs["tuned"] = run_variant(project, PAPER, "tuned")
    for run in runs.values():
        run.save()
    measure(project, PAPER)
    stored = Outcome.load(project.run(PAPER, "main") / "record", SET)
    pd.testing.assert_frame_equal(stored.by_seed, runs["main"].outcomes[SET].by_seed)

    found = {claim.text: claim.row() for claim in claims(Results(project, PAPER))}
    dice = {name: run.outcomes[SET].by_seed.dice for name, run in runs.items()}
    gain = found["a gain from BDloss (pooled Dice)"]
    assert dice["main"][0] != dice["main"][1]
    assert gain["our_value"] == pytest.approx(dice["main"][0] - dice["plain"][0])  # the shared seed
    assert "tests main − plain > 0; generated data; shortened schedule; one seed" in gain["note"]
    waiting, unlisted = (
        found[f"a gain from {c} (pooled Dice)"] for c in ("augmentation", "dense links")
    )
    assert (waiting["verdict"], waiting["note"]) == ("not run", "waiting: not trained yet")
    assert (unlisted["verdict"], "no variant" in unlisted["note"]) == ("not run", True)

    split = project.data("splits", "tile") / "split.csv"
    split.write_text(split.read_text().replace(",test,", ",0,", 1))
    with pytest.raises(DefectlabError, match="main ran on other data"):
        Results(project, PAPER)
    shutil.rmtree(project.run("costs", PAPER))
    with pytest.raises(DefectlabError, match="make update"):
        Results(project, PAPER)


def test_a_run_goes_on_from_the_seeds_that_it_finished(project):
    first = run_variant(project, PAPER, "plain").outcomes[SET]
    shutil.rmtree(project.cache / "networks")
    variants = project.settings.res_unet.variants
    variants["plain"] = variants["plain"].model_copy(update={"seeds": 2})
    both = run_variant(project, PAPER, "plain").outcomes[SET]
    assert len(list(project.cache.glob("networks/*.safetensors"))) == 1
    pd.testing.assert_frame_equal(both.by_seed[:1], first.by_seed)
    assert both.by_seed.index.tolist() == [0, 1]


def test_a_plateau_is_the_first_check_near_the_best():
    scores = [0.5, 0.695, 0.68, 0.7, 0.1, 0.2, 0.3, 0.4]
    curves = pd.DataFrame(
        {"seed": [0] * 4 + [1] * 4, "fold": "test", "step": [10, 20, 30, 40] * 2, "score": scores}
    )
    assert Outcome(None, None, curves, [], {}).course.plateau.to_dict() == {0: 20, 1: 40}


def test_costs_match_the_published_ones():
    """torchvision gives DenseNet-121 7,978,856 parameters and 2.83 G multiply-adds."""
    found = costs_of(
        Segmenter.untrained(changed("res-unet/densenet", crop=[224, 224], batch=2), 1000),
        (224, 224),
    )
    assert found["parameters"] == 7_978_856
    assert found["multiply_adds"] == pytest.approx(2.83e9, rel=0.01)
