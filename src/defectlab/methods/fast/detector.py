"""`fast-detector`: Gaussians for whatever is unusual, and heads for lines, spots and patches.

Each of these witnesses is measured against its own scores on held-out good images. A kind of mark
that good parts also bear, such as dust, thus counts for little, and one that they never bear for
much. Marked defects teach the heads one more kind.
"""

from collections.abc import Callable, Sequence
from math import ceil, prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.duplicates import Rows
from defectlab.data.images import Size
from defectlab.methods.anomaly.features import Tap, extract
from defectlab.methods.anomaly.maps import enlarged
from defectlab.methods.backbones import Backbone
from defectlab.methods.device import device
from defectlab.methods.fast.lessons import STRIDES, WITNESSES, Lessons, features_of, prepare_lessons
from defectlab.methods.fast.pyramid import Pyramid, adamw
from defectlab.methods.fast.settings import DETECTOR, FastDetecting
from defectlab.methods.fast.unusual import Unusual, smoothed
from defectlab.methods.marked import Marked
from defectlab.methods.softplus import softplus
from defectlab.methods.threads import side_by_side
from defectlab.storage import RowFile
from defectlab.training.loop import Batch, Learner, train

RARE = -3.0  # the logit that a head starts at
LARGEST_BATCH = 32  # images, however small they are
SIDE_SHARE = 0.25  # of a batch is good images, and as much again is marked ones
LEAST_SPREADS = (0.02, *[0.3] * len(WITNESSES))  # a few images may happen to score alike
HEADS_START = 1  # spreads above the mean: the highest of five is that high by chance
SILENT = 1e3  # the centre of a witness that had nothing to learn from


def witnesses(unusual: Tensor, logits: Sequence[Tensor]) -> Tensor:
    """(image, witness, height, width) on the heads' grid, as logarithms. The Gaussians lead."""
    # A mean of logits would peak lower than the single heads that the threshold comes from.
    first, *rest = (softplus(own) for own in logits)
    return torch.cat([unusual, (smoothed(sum(rest, first) / len(logits)) + 1e-9).log()], dim=1)


class Head(Pyramid, Learner):
    optimizer = staticmethod(adamw)

    def forward(self, taps: Sequence[Tensor]) -> Tensor:
        return super().forward(taps) + RARE

    def loss(self, *batch: Tensor) -> Tensor:
        *taps, targets = batch
        # A forged defect may look like a marked one, so neither teaches what the other is not.
        forged, marked = targets[:, :-1], targets[:, -1:]
        unsure = torch.cat([marked.expand_as(forged), forged.amax(dim=1, keepdim=True)], dim=1)
        return functional.binary_cross_entropy_with_logits(self(taps), targets, 1 - unsure)


class FastDetector(nn.Module):
    """Takes grey levels of 0 to 255 with channels last, of one size, and gives their maps."""

    kinds = DETECTOR

    def __init__(self, settings: FastDetecting, size: Size, weights: bool) -> None:
        super().__init__()
        self.settings, self.size = settings, size
        self.backbone = Backbone(settings.backbone, weights, STRIDES)
        self.unusual = Unusual(settings, size)
        # Each learns from half of the good images, and so can score the other half.
        self.heads = nn.ModuleList(
            Head(self.backbone.channels.values(), settings.width, len(WITNESSES)) for _ in range(2)
        )
        self.centres = nn.Buffer(torch.zeros(len(LEAST_SPREADS), 1, 1))
        self.spreads = nn.Buffer(torch.tensor(LEAST_SPREADS)[:, None, None])

    def heat(self, evidence: Tensor) -> Tensor:
        raised = (evidence - self.centres) / self.spreads
        # An odd but good part can lie very far from the Gaussians, so their say grows slowly.
        heat = 2 * (1 + softplus(raised[:, :1])).log()
        for marks in (raised[:, 1:-1].amax(dim=1, keepdim=True), raised[:, -1:]):
            heat = heat + softplus(marks - HEADS_START)
        whole: Tensor = enlarged(heat[:, 0], self.size)
        return whole

    def forward(self, images: Tensor) -> Tensor:
        taps = self.backbone(images)
        logits = [head(list(taps.values())) for head in self.heads]
        return self.heat(witnesses(self.unusual(taps), logits))

    def batches(
        self, taps: list[Tap], lessons: Lessons, good: Rows, half: int, seed: int
    ) -> Callable[[int], Batch]:
        count = np.clip(round(self.settings.batch * 256**2 / prod(self.size)), 2, LARGEST_BATCH)
        side = ceil(SIDE_SHARE * count)

        def batch(step: int) -> Batch:
            rng = np.random.default_rng([seed, half, step])
            pools = (lessons.forged[half], count - side), (lessons.shown, side)
            *features, marks = lessons.read(
                np.concatenate([rng.choice(rows, size) for rows, size in pools if len(rows)])
            )
            clean = features_of(taps, rng.choice(good, side))
            targets = torch.cat([marks, marks.new_zeros(side, *marks.shape[1:])])
            both = zip(features, clean, strict=True)
            return *(torch.cat(pair).float() for pair in both), targets.float()

        return batch

    def fit(
        self, marked: Marked, folds: list[Rows], seed: int, folder: Path
    ) -> Callable[[int], Tensor]:
        """The folds hold the good rows of its images. Gives their maps from fits without them.

        That function reads from `folder`.
        """
        settings, good = self.settings, np.concatenate(folds)
        by_stride = extract(settings.backbone, marked.images, good, folder, STRIDES)
        unusual, taps = self.unusual.fit(by_stride, folds, folder), list(by_stride.values())
        halves = [np.concatenate(folds[half::2]) for half in range(2)]
        taught = [True, *[settings.megapixels > 0] * (len(WITNESSES) - 1), len(marked.rows) > 0]
        heads: Any = self.heads
        if any(taught[1:]):
            lessons = prepare_lessons(settings, marked, halves, seed, folder / "lessons")

            def teach(half: int) -> None:
                batches = self.batches(taps, lessons, halves[half], half, seed)
                train(heads[half], settings, batches, lambda: 0, seed, folder / f"head{half}")

            side_by_side(teach, range(2), "heads")
        self.eval().requires_grad_(False)
        shape = marked.images.shape[0], len(taught), *self.unusual.usual.shape
        held_out = RowFile.create(folder / "evidence.npy", shape, np.float32)

        def peaks_of(row: int) -> Tensor:
            features = [tap.float() for tap in features_of(taps, np.array([row]))]
            evidence = witnesses(unusual(row), [heads[int(row in halves[0])](features)])
            held_out[row] = evidence.cpu().numpy()
            return evidence.amax((2, 3), keepdim=True)

        peaks = torch.cat(side_by_side(peaks_of, good.tolist(), "scoring"))
        self.centres.copy_(peaks.mean(dim=0))
        self.centres[~torch.tensor(taught)] = SILENT
        self.spreads.clamp_(min=peaks.std(dim=0))
        return lambda row: self.heat(torch.from_numpy(held_out[[row]]).to(device()))[0].cpu()
