"""The parallel SE classifier, and its metrics against scikit-learn's."""

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn import metrics
from torch import nn
from torchvision.ops import SqueezeExcitation

from defectlab.errors import DefectlabError
from defectlab.evaluation.classification import class_metrics
from defectlab.methods.classification.model import ImageClassifier
from defectlab.methods.classification.parallel_se import Gate, Parallel
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.parallel_se.claims import claims
from defectlab.study.costs import measure
from defectlab.study.networks.run import run_variant
from defectlab.study.project import Project
from defectlab.training.loop import Stepper
from networks import QUICK, changed, fitted, marked, variants
from scratch import Scratch, prepared

PAPER = "parallel-se"


def untrained(settings):
    torch.manual_seed(0)
    return ImageClassifier.untrained(settings, classes=2)


def test_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(3, size=(2, 100))
    weights, counts = rng.integers(3, size=(1, 100)).astype(float), np.zeros((100, 4, 4))
    counts[np.arange(100), truth, predicted] = 1
    found = class_metrics(counts, weights, ["a", "b", "c", "absent"])
    given = {"y_true": truth, "y_pred": predicted, "sample_weight": weights[0]}
    recalls = metrics.recall_score(**given, average=None)
    assert {name: draws[0] for name, draws in found.items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(**given),
            "mean_recall": metrics.balanced_accuracy_score(**given),
        }
        | {f"recall_{name}": recall for name, recall in zip("abc", recalls, strict=True)}
    )


@pytest.mark.parametrize("profile", ["cpu", "paper"])
def test_its_file_is_under_a_megabyte(profile, tmp_path):
    untrained(variants(profile)[f"{PAPER}/main"]).save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 1e6


def test_its_layers_come_in_the_papers_order():
    letters = {Parallel: "P", Gate: "S", nn.MaxPool2d: "M"}
    stem, *rest = untrained(QUICK[f"{PAPER}/main"]).network.encoder
    layers = [letters.get(type(own), "") for layer in rest for own in layer.modules()]
    assert isinstance(stem[0], nn.Conv2d)
    assert "".join(layers) == "PS" + "PSM" * 4 + "PS"


def test_the_gate_equals_torchvisions_followed_by_a_pooling():
    torch.manual_seed(0)
    pooling = nn.MaxPool2d(2, ceil_mode=True)
    ours, theirs = Gate(32, 4, pooling), SqueezeExcitation(32, 8)
    theirs.load_state_dict(ours.state_dict())
    features = torch.randn(3, 32, 9, 14, requires_grad=True)
    answers = ours(features), pooling(theirs(features))
    torch.testing.assert_close(*answers)
    torch.testing.assert_close(*(torch.autograd.grad(own.sum(), features) for own in answers))


def test_without_se_the_other_weights_start_the_same():
    whole, plain = (untrained(QUICK[f"{PAPER}/{name}"]).network for name in ("main", "no-se"))
    others = [own for name, own in whole.named_parameters() if ".fc" not in name]
    torch.testing.assert_close(others, list(plain.parameters()), atol=0, rtol=0)
    assert len(list(whole.parameters())) == len(others) + 6 * 4


def test_sgd_takes_the_papers_step(tmp_path):
    settings = changed(f"{PAPER}/main", decay="none", rate=0.1, weight_decay=0.5, precision="full")
    model = ImageClassifier.untrained(settings, 3)
    stepper, bias = Stepper(model.network, settings), model.network.head.bias
    velocity, batches = 0, model.batches(marked(tmp_path, ["hole", None]), 0)
    for step in range(2):
        before = bias.detach().clone()
        stepper(step, batches(step))
        velocity = 0.9 * velocity + bias.grad + 0.5 * before
        torch.testing.assert_close(bias.detach(), before - 0.1 * velocity)


def test_activation_maps_give_the_answer_and_point_at_the_defect(tmp_path):
    images = marked(tmp_path, ["stain", None] * 8)
    model = fitted(changed(f"{PAPER}/main", stem_stride=1), images, tmp_path / "checkpoint")
    for stained in range(2):
        wide = np.hstack([images.images[1]] * 4)
        wide[:, 192 * stained :][:, :64] = images.images[0]
        maps = model.activations(wide)
        chances = model.apply(wide[None])[0].cpu()
        np.testing.assert_allclose(softmax(maps.mean(axis=(1, 2))), chances, atol=1e-5)
        assert (maps[3] - maps[0]).max(axis=0).argmax() // 4 == 3 * stained


@pytest.fixture
def project(tmp_path, monkeypatch):
    with Scratch.of_the_source(tmp_path).params() as params:
        params["profiles"]["quick"][PAPER]["budget"].update(steps=20)
        params[PAPER]["variants"] = {"main": {}, "plain": {"se": False}}
    monkeypatch.chdir(tmp_path)
    prepared(project := Project("quick"), "solar")
    return project


def test_records_feed_the_claims(project):
    for name in ("main", "plain"):
        run_variant(project, PAPER, name).save()
    measure(project, PAPER)
    results = Results(project, PAPER)
    found = {claim.text.split(" (")[0]: claim for claim in claims(results)}
    whole, plain = (row.outcome for row in results.rows)
    right = [(own.images.label == own.images.predicted).mean() for own in (whole, plain)]
    assert found["SE lowers the test error"].evidence.value == pytest.approx(right[0] - right[1])
    best = [own.curves.groupby("seed").score.max().mean() for own in (whole, plain)]
    assert found["SE raises validation accuracy"].evidence.value == pytest.approx(best[0] - best[1])
    assert found["control: beats the most common answer"].bound == 0.5
    assert 0.5 < found["SE adds almost no parameters"].evidence.value < 1
    assert found["control: a ratio of 16 beats 4"].judge()[0] == "not run"


@pytest.mark.parametrize(
    ("fold", "label", "message"),
    [
        ("0", "doubtful+defective", "one class an image"),
        ("test", "odd", "no training image is odd"),
    ],
)
def test_labels_that_it_cannot_learn_are_refused(fold, label, message, project):
    split = project.prepared("solar").split
    split.loc[split.fold.eq(fold).idxmax(), "label"] = label
    split.to_csv(project.data("splits", "solar") / "split.csv", index=False)
    with pytest.raises(DefectlabError, match=message):
        run_variant(project, PAPER, "main")
