"""`fast-segmenter` beside segmentation_models.pytorch's U-Net, and the two classifiers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import segmentation_models_pytorch as smp
import torch
from rows import Entrant, Row, clocked, each
from sets import prepared
from torch import Tensor

from defectlab.data.prepared import Prepared
from defectlab.data.splits import rounds
from defectlab.inspection.graphs import Compiled, ov
from defectlab.inspection.scorers import Segmenting
from defectlab.inspection.tracing import traced
from defectlab.methods.supervised.model import Segmenter
from defectlab.methods.supervised.network import Network
from defectlab.study.families import FAMILIES
from defectlab.study.networks.cache import marked
from defectlab.study.project import Project

OURS, PEER = "fast-segmenter", "smp-unet"
BUDGET = 600  # seconds
SAFE = 0.88  # of it is planned for ours, so that the run ends within it
RUNGS = (250, 500, 1000, 2000, 4000)  # steps; each is a run of its own, with its whole schedule
TIMED_STEPS = (10, 160)


class UNet(Network):
    """With its docs' Dice loss, and the cross-entropy that makes it learn sooner."""

    def __init__(self, settings: Any, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        self.net = smp.Unet("tu-resnet18.a1_in1k", encoder_weights=True, classes=1 + classes)
        self.dice = smp.losses.DiceLoss("multiclass")

    def pretrained_part(self) -> None:
        return None

    def logits(self, images: Tensor) -> Tensor:
        return self.net(self.standardise(images)).float()

    def forward(self, images: Tensor) -> Tensor:
        logits = self.logits(images)
        return (logits[:, 1:] - logits[:, :1]).sigmoid()

    def loss(self, images: Tensor, masks: Tensor) -> Tensor:
        logits, masks = self.logits(images).contiguous(), masks.long()
        return self.dice(logits, masks) + torch.nn.functional.cross_entropy(logits, masks)


class UNetSegmenter(Segmenter):
    build = staticmethod(UNet)


class Contest:
    """Runs on the first seed's sides of one set."""

    def __init__(self, data: Prepared, work: Path) -> None:
        sides = rounds(data.split, seed=0)[0]
        self.data, self.checkpoint = data, work / "checkpoint"
        self.train, self.validation, self.test = (
            marked(data, rows) for rows in (sides.train, sides.validation, sides.test)
        )

    def fit(self, kind: Any, settings: Any, **changes: Any) -> tuple[Any, float]:
        self.checkpoint.unlink(missing_ok=True)
        given = settings.model_copy(update=changes), len(self.data.manifest["classes"])
        return clocked(kind.fit, *given, self.train, self.validation, 0, self.checkpoint)

    def for_about(self, seconds: float, kind: Any, settings: Any) -> tuple[Any, float]:
        self.fit(kind, settings, steps=2, checks=1)  # downloads and first calls
        few, more = (self.fit(kind, settings, steps=n, checks=1)[1] for n in TIMED_STEPS)
        step = (more - few) / (TIMED_STEPS[1] - TIMED_STEPS[0])
        return self.fit(kind, settings, steps=int((seconds - few) / step))

    def scores(self, entrant: Entrant, model: Any, metric: str) -> Iterator[Row]:
        yield entrant.row("steps", model.settings.steps)
        yield entrant.row(f"validation_{metric}", best(model))
        yield entrant.row(metric, model.validator(self.test)())


def best(model: Any) -> float:
    return max(check.score for check in model.curve)


def main_of(method: str) -> tuple[Any, Any]:
    settings = Project("cpu").settings.network_papers[method].variants["main"]
    return FAMILIES[method].experiment.model, settings


def segmenting(contest: Contest, ours: Any, peer: Any) -> Iterator[Row]:
    data, images = contest.data, contest.data.images[contest.test.rows].astype(np.float32)
    net, planes = peer.network.net.eval(), peer.network.standardise(torch.from_numpy(images))
    graph = ov.convert_model(torch.export.export(net, (planes[:1],)), input=[planes[:1].shape])
    compiled = ov.Core().compile_model(graph, "CPU")  # in bfloat16 where it can
    paths = {
        "openvino": each(lambda one: compiled(one[None]), planes.contiguous().numpy())[1],
        "pytorch": each(peer.predict, images)[1],
    }
    for runtime, times in paths.items():
        entrant = Entrant("segment", PEER, runtime, data.name)
        yield from entrant.spread("milliseconds", times)
    yield entrant.row("miou", peer.validator(contest.test)())
    entrant = Entrant("segment", OURS, "openvino", data.name)
    yield entrant.row("miou", ours.validator(contest.test)())
    engine = Compiled(
        traced(Segmenting(ours.network, knows_good=False), data.size, images.shape[3])
    )
    yield from entrant.spread("milliseconds", each(engine, images)[1], *paths.values())


def steel(work: Path) -> Iterator[Row]:
    contest, (kind, settings) = Contest(prepared("steel"), work), main_of(OURS)
    # Our crops, augmentation and cosine, at Adam's usual rate. ResNets train faster in bfloat16.
    theirs = settings.model_copy(update={"rate": 0.001, "precision": "mixed"})
    peer, peers_seconds = contest.for_about(BUDGET, UNetSegmenter, theirs)
    entrant = Entrant("train", PEER, "pytorch", contest.data.name)
    yield entrant.row("seconds", peers_seconds)
    yield from contest.scores(entrant, peer, "miou")

    entrant = Entrant("train", OURS, "pytorch", contest.data.name)
    for steps in RUNGS:
        model, seconds = contest.fit(kind, settings, steps=steps)
        if reached := best(model) >= best(peer):
            break
    yield entrant.row("seconds", seconds, peers_seconds / seconds if reached else None)
    yield from contest.scores(entrant, model, "miou")
    default = model if steps == settings.steps else contest.fit(kind, settings)[0]
    yield from segmenting(contest, default, peer)

    model, seconds = contest.for_about(SAFE * BUDGET, kind, settings)
    entrant = Entrant("ten-minutes", OURS, "pytorch", contest.data.name)
    yield entrant.row("seconds", seconds)
    yield from contest.scores(entrant, model, "miou")


def solar(work: Path) -> Iterator[Row]:
    contest, seconds = Contest(prepared("solar"), work), []
    for method in ("parallel-se", "fast-classifier"):
        contest.fit(*main_of(method), steps=2, checks=1)  # downloads and first calls
        model, own = contest.fit(*main_of(method))
        entrant = Entrant("classify", method, "pytorch", contest.data.name)
        yield from entrant.spread("seconds", [own], *seconds)
        yield from contest.scores(entrant, model, "accuracy")
        seconds.append([own])
