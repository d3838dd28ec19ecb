"""Every segmentation variant learns from real images in a short run. No test image is read."""

from functools import cache

import numpy as np
import pytest

from defectlab.evaluation.segmentation import predicting_nothing
from defectlab.methods.supervised.model import Segmenter
from defectlab.methods.supervised.settings import CLASSIFIERS
from defectlab.study.networks.cache import marked, trained
from defectlab.study.networks.run import rounds_of
from defectlab.study.settings import load_settings
from mirror import real_set
from networks import variants
from scratch import ROOT

PROFILE = load_settings(ROOT / "params.yaml").profiles["cpu"]
STEPS = {"pga-net": 100, "res-unet": 300}
TRIED = {name: own for name, own in variants("cpu").items() if name.split("/")[0] in STEPS}
pytestmark = pytest.mark.trial
MARGIN = 0.15  # of mIoU or accuracy


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return cache(lambda role: real_set(tmp_path_factory.mktemp(role), getattr(PROFILE.data, role)))


@pytest.fixture
def short_run(prepared, tmp_path_factory):
    def run(name, role):
        data, settings = prepared(role), TRIED[name]
        (sides,) = rounds_of(data, settings.split, seed=0)
        short = settings.model_copy(update={"steps": STEPS[name.split("/")[0]], "checks": 1})
        model = trained(Segmenter, tmp_path_factory.getbasetemp(), data, short, sides, seed=0)
        return model, marked(data, sides.validation)

    return run


def judge(name, skill, trivial):
    print(f"\n{name}: {skill:.3f}, against {trivial:.3f} for the trivial answer")
    assert skill > trivial + MARGIN


# From scratch, it still called every tile clean after 600 steps. Its chances ranked them at an
# AUROC of 0.70.
TOO_SLOW = {"res-unet/alexnet": pytest.mark.xfail(strict=True, raises=AssertionError)}


@pytest.mark.parametrize("name", [pytest.param(n, marks=TOO_SLOW.get(n, ())) for n in TRIED])
def test_it_learns_from_real_images(name, short_run):
    model, validation = short_run(name, "tile" if TRIED[name].method in CLASSIFIERS else "steel")
    counts = model.counts(validation, [model.threshold])[0]
    judge(name, model.skill(counts), model.skill(predicting_nothing(counts)))


@pytest.mark.parametrize("name", TOO_SLOW)
def test_it_learns_to_name_larger_defects(name, short_run):
    model, validation = short_run(name, "steel")
    truth = validation.labels[validation.rows]
    named = [model.predict(image).max() for image, _ in validation]
    judge(name, np.mean(named == truth), np.bincount(truth).max() / len(truth))
