"""Dong et al., unsupervised commutator surface defect detection based on feature space.

At each position of each feature map, a Gaussian over the good images, with the covariance
S + εI. A feature's anomaly is its Mahalanobis distance.

The paper keeps all covariances. Here they are fitted for a few positions at a time and dropped
once those are scored, since a ResNet-50's would take 9 GB. `shared` is our control: one Gaussian
for all positions of a map.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from defectlab.data.duplicates import Rows
from defectlab.methods.anomaly.distances import Distances, Floats
from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.settings import Gaussians

IMAGES_AT_ONCE = 256
VALUES_AT_ONCE = 2**21  # in the largest array of a chunk; 16 MB stays within a CPU's cache


class FeatureMap(Protocol):
    height: int
    width: int
    channels: int

    def read(self, rows: Rows, first: int, stop: int) -> Tensor: ...


class FullRank:
    """Gaussians fitted from running sums over batches of (position, sample, channel)."""

    def __init__(self, batches: Iterable[Tensor], epsilon: float) -> None:
        count, total, scatter = 0, torch.tensor(0), torch.tensor(0)
        for batch in batches:
            count += batch.shape[1]
            total = total + batch.sum(1, keepdim=True)
            scatter = scatter + batch.mT @ batch
        self.mean = total / count
        covariance = scatter.baddbmm_(self.mean.mT, total, alpha=-1).div_(count - 1)
        covariance.diagonal(dim1=1, dim2=2).add_(epsilon)
        self.factor = torch.linalg.cholesky(covariance)

    def distance(self, features: Tensor) -> Tensor:
        return whitened_squares(self.factor, features - self.mean).sqrt()


class LowRank:
    """The same Gaussians by Woodbury's identity, which is cheaper with few samples.

    For n centred samples X: d²(v) = (|v|² − vᵀXᵀ(XXᵀ + (n − 1)εI)⁻¹Xv) / ε.
    """

    def __init__(self, batches: Iterable[Tensor], epsilon: float) -> None:
        samples = torch.cat(list(batches), dim=1)
        self.epsilon = epsilon
        self.mean = samples.mean(1, keepdim=True)
        self.centred = samples.sub_(self.mean)
        gram = self.centred @ self.centred.mT
        gram.diagonal(dim1=1, dim2=2).add_((samples.shape[1] - 1) * epsilon)
        self.factor = torch.linalg.cholesky(gram)

    def distance(self, features: Tensor) -> Tensor:
        offsets = features - self.mean
        explained = whitened_squares(self.factor, offsets @ self.centred.mT)
        return ((offsets.square_().sum(2) - explained).clamp(min=0) / self.epsilon).sqrt()


def whitened_squares(factor: Tensor, vectors: Tensor) -> Tensor:
    whitened: Tensor = torch.linalg.solve_triangular(factor, vectors.mT, upper=False)
    return whitened.square_().sum(1)


def batches(features: FeatureMap, rows: Rows, chunk: range, pooled: bool) -> Iterator[Tensor]:
    for start in range(0, len(rows), IMAGES_AT_ONCE):
        batch = features.read(rows[start : start + IMAGES_AT_ONCE], chunk.start, chunk.stop)
        # Double precision: the covariances are near singular, and both forms subtract large sums.
        batch = batch.transpose(0, 1).contiguous().float().double()
        yield batch.flatten(0, 1)[None] if pooled else batch


def chunks_of(features: FeatureMap, rank: int) -> list[range]:
    positions = features.height * features.width
    step = max(1, VALUES_AT_ONCE // (features.channels * max(rank, IMAGES_AT_ONCE)))
    return [range(first, min(first + step, positions)) for first in range(0, positions, step)]


def mahalanobis(
    features: FeatureMap, fit: Rows, query: Rows, epsilon: float, shared: bool = False
) -> Floats:
    """(queried image, height, width), in memory that the number of fitted images does not raise."""
    positions, channels = features.height * features.width, features.channels
    form = LowRank if len(fit) < 0.7 * channels else FullRank
    chunks = chunks_of(features, len(fit) if form is LowRank else channels)
    read = partial(batches, features, pooled=shared)

    common = (
        FullRank((b for chunk in chunks for b in read(fit, chunk)), epsilon) if shared else None
    )
    result = np.empty((len(query), positions), np.float32)
    for chunk in chunks:
        gaussians = common or form(read(fit, chunk), epsilon)
        found = [gaussians.distance(batch).reshape(len(chunk), -1) for batch in read(query, chunk)]
        result[:, chunk.start : chunk.stop] = torch.cat(found, dim=1).T.cpu().numpy()
    return result.reshape(len(query), features.height, features.width)


class Kept(nn.Module):
    """One feature map's Gaussians, kept for images that are yet to come."""

    def __init__(self, positions: int, channels: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(positions, 1, channels))
        self.whitening = nn.Buffer(torch.zeros(positions, channels, channels))

    def fit(self, features: FeatureMap, rows: Rows, epsilon: float) -> None:
        for chunk in chunks_of(features, features.channels):
            gaussians = FullRank(batches(features, rows, chunk, pooled=False), epsilon)
            identity = torch.eye(features.channels).to(gaussians.factor)
            inverse = torch.linalg.solve_triangular(gaussians.factor, identity, upper=False)
            self.mean[chunk.start : chunk.stop] = gaussians.mean
            self.whitening[chunk.start : chunk.stop] = inverse.mT

    def forward(self, features: Tensor) -> Tensor:
        """From (image, height, width, channel) to distances."""
        whitened = (features.flatten(1, 2).transpose(0, 1) - self.mean) @ self.whitening
        return whitened.square().sum(2).sqrt().T.reshape(features.shape[:3])


def measure(settings: Gaussians, taps: list[Tap], fit: Rows, query: Rows, seed: int) -> Distances:
    return Distances(
        [mahalanobis(tap, fit, query, settings.epsilon, settings.shared) for tap in taps]
    )
