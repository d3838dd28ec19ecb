"""`fast-detector`: Gaussians for whatever is unusual, and heads for lines, spots and patches.

Each of these witnesses is measured against its own scores on held-out good images. A kind of mark
that good parts also bear, such as dust, thus counts for little, and one that they never bear for
much.
"""

from collections.abc import Callable
from math import ceil, prod
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.duplicates import Rows
from defectlab.data.images import Size
from defectlab.methods.anomaly.backbones import Backbone, grid
from defectlab.methods.anomaly.features import Tap, extract
from defectlab.methods.anomaly.gaussians import Kept
from defectlab.methods.anomaly.held_out import held_out_distances
from defectlab.methods.anomaly.settings import TAPS
from defectlab.methods.device import device
from defectlab.methods.fast.forgery import KINDS, forged
from defectlab.methods.fast.heads import Head
from defectlab.methods.fast.settings import FastDetecting
from defectlab.progress import progress
from defectlab.storage import RowFile
from defectlab.training.loop import Batch, train

HEADS = 2  # each learns from half of the images, and so can score the other half
MOST_FORGED, LARGEST_BATCH = 400, 32  # images, however small they are
GOOD_SHARE = 0.25  # of a batch
LEAST_SPREADS = (0.02, *[0.3] * len(KINDS))  # a few images may happen to score alike
HEADS_START = 1  # spreads above the mean: the highest of five is that high by chance


def smoothed(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)


def witnesses(distances: Tensor, logits: list[Tensor]) -> Tensor:
    """(image, witness, height, width) on the heads' grid, as logarithms. The Gaussians lead."""
    # A mean of logits would peak lower than the single heads that the threshold comes from.
    marks = smoothed(functional.softplus(torch.stack(logits)).mean(dim=0))
    enlarged = functional.interpolate(distances[:, None], marks.shape[2:], mode="bilinear")
    return (torch.cat([enlarged, marks], dim=1) + 1e-9).log()


def forgeries(
    settings: FastDetecting, images: RowFile, halves: list[Rows], seed: int, folder: Path
) -> tuple[list[Tap], Tensor]:
    """The features and marks of forged images. Image n comes from half n modulo `HEADS`."""
    size, rng = images.shape[1:3], np.random.default_rng(seed)
    count = HEADS * ceil(min(1e6 * settings.megapixels / prod(size), MOST_FORGED) / HEADS)
    painted = RowFile.create(folder / "images.npy", (count, *images.shape[1:]), np.float16)
    orders, marks = [rng.permutation(half) for half in halves], []
    for number in progress(range(count), "forging defects"):
        turn, half = divmod(number, HEADS)
        painted[number], kinds = forged(rng, images[orders[half][turn % len(orders[half])]])
        planes = torch.from_numpy(kinds == np.arange(1, 1 + len(KINDS))[:, None, None])
        marks.append(functional.adaptive_max_pool2d(planes.float(), grid((size[0], size[1]), 8)))
    taps = extract(settings.backbone, painted, np.arange(count), folder)
    return list(taps.values()), torch.stack(marks).bool()


def features_of(taps: list[Tap], rows: Rows) -> list[Tensor]:
    return [tap.read(rows).unflatten(1, (tap.height, tap.width)) for tap in taps]


class FastDetector(nn.Module):
    """Takes grey levels of 0 to 255 with channels last, of one size, and gives their maps."""

    def __init__(self, settings: FastDetecting, size: Size, weights: bool) -> None:
        super().__init__()
        self.settings, self.size = settings, size
        channels = list(TAPS[settings.backbone].values())
        self.backbone = Backbone(settings.backbone, weights)
        self.gaussians = Kept(prod(grid(size, 32)), channels[-1])
        self.heads = nn.ModuleList(Head(channels, settings.width, len(KINDS)) for _ in range(HEADS))
        self.centres = nn.Buffer(torch.zeros(len(LEAST_SPREADS), 1, 1))
        self.spreads = nn.Buffer(torch.tensor(LEAST_SPREADS)[:, None, None])

    def heat(self, evidence: Tensor) -> Tensor:
        standard = (evidence - self.centres) / self.spreads
        marks = standard[:, 1:].amax(dim=1, keepdim=True) - HEADS_START
        heat = functional.softplus(standard[:, :1]) + functional.softplus(marks, beta=2)
        return functional.interpolate(heat, self.size, mode="bilinear")[:, 0]

    def forward(self, images: Tensor) -> Tensor:
        taps = list(self.backbone(images).values())
        distances = self.gaussians(smoothed(taps[-1].permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
        return self.heat(witnesses(distances, [head(taps) for head in self.heads]))

    def train_heads(
        self, images: RowFile, taps: list[Tap], halves: list[Rows], seed: int, folder: Path
    ) -> None:
        forged_taps, marks = forgeries(self.settings, images, halves, seed, folder / "forged")
        count = np.clip(round(self.settings.batch * 256**2 / prod(self.size)), 2, LARGEST_BATCH)
        clean = ceil(GOOD_SHARE * count)
        for number, head in enumerate(self.heads):

            def batch(step: int, half: int = number) -> Batch:
                rng = np.random.default_rng([seed, half, step])
                bad = rng.choice(np.arange(half, len(marks), HEADS), count - clean)
                both = (
                    features_of(forged_taps, bad),
                    features_of(taps, rng.choice(halves[half], clean)),
                )
                targets = torch.cat([marks[bad], marks.new_zeros(clean, *marks.shape[1:])])
                return *(
                    torch.cat(pair).float() for pair in zip(*both, strict=True)
                ), targets.float()

            assert isinstance(head, Head)
            train(head, self.settings, batch, lambda: 0, seed, folder / f"head{number}.checkpoint")

    def fit(
        self, images: RowFile, folds: list[Rows], seed: int, folder: Path
    ) -> Callable[[int], Tensor]:
        """The folds hold every row of `images`. Gives each row's map from fits without its fold.

        That function reads from `folder`.
        """
        every = np.arange(images.shape[0])
        taps = list(extract(self.settings.backbone, images, every, folder).values())
        pooled = RowFile.create(folder / "pooled.npy", taps[-1].file.shape, np.float16)
        for row in range(len(every)):
            pooled[row] = smoothed(taps[-1].image(row))[0].permute(1, 2, 0).cpu().numpy()
        distances = held_out_distances(Tap(pooled.path), folds, self.settings.epsilon)
        self.gaussians.fit(Tap(pooled.path), every, self.settings.epsilon)
        halves = [np.concatenate(folds[number::HEADS]) for number in range(HEADS)]
        self.train_heads(images, taps, halves, seed, folder)
        self.eval().requires_grad_(False)

        def evidence(row: int) -> Tensor:
            head = self.heads[int(row in halves[0])]
            logits = head([tap.float() for tap in features_of(taps, every[[row]])])
            return witnesses(torch.from_numpy(distances[[row]]).to(device()), [logits])

        peaks = torch.cat([evidence(row).amax((2, 3), keepdim=True) for row in range(len(every))])
        self.centres.copy_(peaks.mean(dim=0))
        self.spreads.clamp_(min=peaks.std(dim=0))
        return lambda row: self.heat(evidence(row))[0].cpu()
