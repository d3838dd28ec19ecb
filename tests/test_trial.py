"""Every segmentation variant learns from real images in a short run. No test image is read."""

from functools import cache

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
MARGIN = 0.15  # of mIoU or accuracy


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return cache(lambda role: real_set(tmp_path_factory.mktemp(role), getattr(PROFILE.data, role)))


@pytest.mark.trial
@pytest.mark.parametrize(("name", "settings"), TRIED.items(), ids=list(TRIED))
def test_it_learns_from_real_images(name, settings, prepared, tmp_path_factory):
    data = prepared("tile" if settings.method in CLASSIFIERS else "steel")
    (sides,) = rounds_of(data, settings.split, seed=0)
    short = settings.model_copy(update={"steps": STEPS[name.split("/")[0]], "checks": 1})
    model = trained(Segmenter, tmp_path_factory.getbasetemp(), data, short, sides, seed=0)
    counts = model.counts(marked(data, sides.validation), [model.threshold])[0]
    skill, trivial = model.skill(counts), model.skill(predicting_nothing(counts))
    print(f"\n{name} on {data.name}: {skill:.3f}, against {trivial:.3f} for predicting nothing")
    assert skill > trivial + MARGIN
