"""One suite for every network and variant."""

import numpy as np
import pytest
import timm
import torch

from defectlab.evaluation.segmentation import iou, verdicts
from defectlab.methods.classification.model import ImageClassifier
from defectlab.methods.device import device
from defectlab.methods.reconstruction.model import Reconstructor
from defectlab.methods.supervised.model import Segmenter
from defectlab.methods.supervised.registry import NETWORKS
from defectlab.methods.supervised.settings import CLASSIFIERS, SETTINGS
from defectlab.study.families import FAMILIES
from defectlab.training.loop import Stepper
from networks import CLASSES, QUICK, changed, fitted, kind_of, marked

# Choices that params.yaml offers and no variant takes.
UNLISTED = {
    "concatenated": changed("res-unet/main", links="concatenate", decoder_norm=False),
    "mean-of-vgg16-bn": changed(
        "pga-net/main", combine="mean", encoder="vgg16_bn", pretrained=False
    ),
    "colour": changed("lr-cae/main", colour=True),
    "one-kernel": changed("parallel-se/main", kernels=[7], stem_stride=1, optimizer="adam"),
}
FITTING = {"steps": 40, "batch": 2, "rate": 0.003, "checks": 1, "focus": 0.2}
NEEDS = {
    "alexnet": {"steps": 25, "batch": 8, "rate": 0.0001},
    "mask-rcnn": {"steps": 100},
    "pspnet": {"steps": 70},
    **{method: {"rate": 0.01} for method in ("pga-net", "res-unet", "unet")},
    "lr-cae": {"steps": 120, "batch": 8, "checks": 12},
    "parallel-se": {"steps": 60, "batch": 4, "rate": 0.02},
    "pretrained": {"steps": 60, "batch": 4, "rate": 0.001},
}
SAME_NETWORK = {"data": "", "seeds": 1, "split": "clean"}
EVERY = {}
for name, settings in (QUICK | UNLISTED).items():
    EVERY.setdefault(
        repr(settings.model_copy(update=SAME_NETWORK)), pytest.param(settings, id=name)
    )


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return marked(tmp_path_factory.mktemp("tiny"), ["stain", None, "stain", None])


@pytest.fixture(scope="module", params=EVERY.values())
def model(request, tiny, tmp_path_factory, files={}):  # noqa: B006
    """Fitted on the tiny set. Rows that read one network differently share its training."""
    needs = FITTING | NEEDS.get(request.param.method, {})
    if not getattr(request.param, "decoder_norm", True):
        needs["rate"] = 0.001  # any higher, and the seed decides whether it learns
    if request.param in (UNLISTED["concatenated"], UNLISTED["mean-of-vgg16-bn"]):
        needs["steps"] = 100  # without batch norm in the decoder, or ImageNet's start
    known = type(request.param).model_fields
    settings = request.param.model_copy(update={k: v for k, v in needs.items() if k in known})
    if (key := repr(settings.as_trained())) not in files:
        files[key] = tmp_path_factory.mktemp("fitted") / "weights.safetensors"
        fitted(settings, tiny, files[key].with_name("checkpoint")).save(files[key])
    model = kind_of(settings).load(files[key], **settings.model_dump())
    model.calibrate(tiny)
    return model


def batch_of(images):
    return tuple(
        torch.tensor(np.stack(part), device=device()) for part in zip(*images, strict=True)
    )


def test_every_method_is_registered_and_has_a_variant():
    assert set(NETWORKS) == set(SETTINGS)
    methods = {method for family in FAMILIES.values() for method in family.kinds}
    assert methods - {"fast-detector"} == {settings.method for settings in QUICK.values()}


def test_it_fits_a_tiny_set(model, tiny):
    if isinstance(model, ImageClassifier):
        assert [model.predict(image) for image, _ in tiny] == [3, 0, 3, 0]
    elif isinstance(model, Reconstructor):
        levels = model.apply(tiny.images[1:2], model.network.filtered)
        redrawn = model.apply(levels, model.network.redraw)
        assert (levels - redrawn).std() < 0.95 * levels.std()
        scores = [model.stages(image)[1].max() for image, _ in tiny]
        assert min(scores[::2]) > max(scores[1::2])
    elif model.settings.method in CLASSIFIERS:
        assert np.array_equal(*verdicts(model.counts(tiny, [model.threshold])[0]))
    else:
        assert iou(model.counts(tiny, [model.threshold])[0].sum(axis=0))[3] > 0.4


@pytest.mark.parametrize("shape", [(67, 101, 1), (130, 65, 3)])
def test_odd_sizes_come_back_whole(model, shape):
    answer = model.predict(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))
    if isinstance(model, ImageClassifier):
        assert answer in range(1 + CLASSES)
    elif isinstance(model, Reconstructor):
        assert (answer.shape, answer.dtype) == (shape[:2], np.float32)
        assert 0 <= answer.min() < answer.max() < np.inf
    else:
        assert (answer.shape, answer.dtype) == (shape[:2], np.uint8)
        assert answer.max() <= CLASSES


@torch.no_grad()
def test_a_result_does_not_depend_on_the_batch(model, tiny):
    images, network = batch_of(tiny)[0], model.network.eval()
    alone = network(images[:1])
    assert alone.max() > 0.1
    torch.testing.assert_close(network(images)[:1], alone, atol=1e-3, rtol=0)


def test_saving_and_loading_changes_nothing(model, tiny, tmp_path):
    model.save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    (tmp_path / "model").unlink()
    assert vars(loaded) | {"network": None} == vars(model) | {"network": None}
    assert loaded.apply(tiny.images[:1]).equal(model.apply(tiny.images[:1]))


@pytest.mark.parametrize("settings", [one for one in EVERY.values() if one.id != "lr-cae/blur"])
def test_gradients_reach_every_weight(settings, tiny):
    torch.manual_seed(0)
    thawed = {"encoder_rate": 1.0, "rate": 1e-5, "frozen": 0}
    settings = settings.as_trained().model_copy(update=thawed)
    model = kind_of(settings).untrained(settings, CLASSES)
    network = model.network
    batch = batch_of(tiny) if isinstance(model, Segmenter) else model.batches(tiny, 0)(0)
    stepper = Stepper(network, settings)
    for step in range(2):  # a residual block starts shut, and the first step opens it
        stepper(step, batch)
    unreached = [n for n, w in network.named_parameters() if w.grad is None or not w.grad.any()]
    assert unreached == []


@pytest.mark.parametrize(
    ("variant", "switches"),
    [
        (
            "pga-net/main",
            [
                *({key: False} for key in ("attention", "refinement", "deep_supervision")),
                *({"fusion": fusion} for fusion in ("unet", "dla", "dss")),
                *({"output": stride} for stride in (1, 2, 4, 8, 16)),
                {"shrink": "max-pool"},
                {"combine": "mean"},
                {"encoder_rate": 0.01},
            ],
        ),
        (
            "res-unet/main",
            [
                *({"links": links} for links in ("none", "concatenate")),
                *({"augmentation": kind} for kind in ("none", "flips")),
                {"loss": "bce"},
                {"defect_weight": 5.0},
                {"dice_share": 0.9},
                {"decoder_norm": False},
                {"encoder": "resnet50"},
                {"pretrained": False},
            ],
        ),
        (
            "lr-cae/main",
            [
                *({key: 0.0} for key in ("switch", "dropout", "noise")),
                {"switch": 0.0, "penalty": 0.1},
                {"skips": False},
                {"denoising": True},
                {"depth": 4},
                {"code": 0},
                {"patch": 48},
                {"window": 15},
                {"rim": 0},
                {"colour": True},
            ],
        ),
        (
            "parallel-se/main",
            [
                *({key: False} for key in ("se", "asymmetric")),
                *({key: 0.5} for key in ("momentum", "weight_decay")),
                {"ratio": 4},
                {"kernels": [1, 3]},
                {"stem_stride": 1},
                {"optimizer": "adam"},
                {"augmentation": "none"},
            ],
        ),
        ("fast-segmenter/main", [{"deepest": 32}, {"dice_share": 0.0}, {"backbone": "resnet18"}]),
        ("fast-classifier/main", [{"frozen": 16}, {"frozen": 32}, {"sharpness": 0.0}]),
    ],
)
def test_each_switch_changes_the_computation(variant, switches, tiny, tmp_path):
    def chances(switch):
        settings = changed(variant, steps=2, batch=2, checks=1, **switch)
        fitted(settings, tiny, tmp_path / "unused").save(tmp_path / "model")
        model = kind_of(settings).load(tmp_path / "model", **settings.model_dump())
        return model.apply(tiny.images[:1]).cpu().numpy().tobytes()

    found = [chances(switch) for switch in [{}, {}, *switches]]
    assert found[0] == found[1]
    assert len(set(found)) == 1 + len(switches)


def test_there_are_six_dense_links_and_they_start_without_effect(tiny):
    network = Segmenter.untrained(QUICK["res-unet/main"], CLASSES).network.eval()
    # Stage 2 hears the stem; stage 3 the stem and stage 1; stage 4 those and stage 2.
    heard = [join.in_channels for join in network.links.joins.values()]
    assert heard == [64, 64 + 64, 64 + 64 + 128]
    features = network.padded(batch_of(tiny)[0])
    torch.testing.assert_close(network.links(network.encoder, features), network.encoder(features))


def test_the_vgg_taps_are_timms(tiny):
    network = Segmenter.untrained(QUICK["pga-net/main"], CLASSES, weights=True).network
    reference = timm.create_model("vgg16.tv_in1k", pretrained=True, features_only=True).to(device())
    features = network.padded(batch_of(tiny)[0])
    torch.testing.assert_close(
        network.encoder(features), reference(features)[:5], atol=1e-2, rtol=0
    )


def test_a_validated_threshold_is_the_best_there(tiny, tmp_path):
    settings = changed("res-unet/res18", steps=12, checks=1)
    model = fitted(settings, tiny, tmp_path / "unused")
    model.settings = changed("res-unet/res18-threshold")
    model.calibrate(tiny)
    tuned, *others = map(model.skill, model.counts(tiny, [model.threshold, 0.1, 0.5, 0.9]))
    assert tuned >= max(others)
    assert tuned > min(others)
