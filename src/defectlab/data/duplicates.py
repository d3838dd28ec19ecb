"""Finding images that are turned, flipped or re-exposed copies of each other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from defectlab.data.images import Pixels, resize_image

COPY_CORRELATION = 0.8
SIDE = 50
POSES = 8
BLOCK = 512

Prints = NDArray[np.float32]
Rows = NDArray[np.intp]


def posed(images: NDArray[Any], pose: int) -> NDArray[Any]:
    """One of the eight turns and flips, over the last two axes."""
    return np.rot90(images[..., ::-1] if pose >= 4 else images, pose % 4, axes=(-2, -1))


def fingerprint(image: Pixels) -> Prints:
    """A thumbnail without its lighting, scaled so that dot products are correlations."""
    small = np.atleast_3d(resize_image(image, (SIDE, SIDE))).mean(axis=2, dtype=np.float32)
    detail: Prints = small - gaussian_filter(small, 2)
    detail -= detail.mean()
    return detail / np.float32(max(float(np.linalg.norm(detail)), 1e-3))


def correlations(queries: Prints, references: Prints) -> Iterator[NDArray[np.float32]]:
    """For each block of queries, an array of (pose of the query, query, reference)."""
    flat = references.reshape(len(references), -1).T
    for start in range(0, len(queries), BLOCK):
        block = queries[start : start + BLOCK]
        yield np.stack([posed(block, pose).reshape(len(block), -1) @ flat for pose in range(POSES)])


def connect(count: int, pairs: ArrayLike) -> Rows:
    """Number the sets of rows that the pairs join, each by its first row."""
    ends = np.asarray(pairs, dtype=np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    _, members = connected_components(graph, directed=False)
    first: Rows = np.unique(members, return_index=True)[1][members]
    return first


def merged(groups: pd.Series, pairs: Iterable[tuple[int, int]]) -> pd.Series:
    """Join the groups that pairs of rows link, directly or in a chain, under the first's name."""
    firsts = groups.index.to_series().groupby(groups).transform("first")
    return pd.Series(groups.to_numpy()[connect(len(groups), [*enumerate(firsts), *pairs])])


def first_copies(prints: Prints) -> Rows:
    """For each image, the first image of its group of copies."""
    first = np.arange(len(prints))
    # Block by block: where all images look alike, the pairs would number their square.
    for number, block in enumerate(correlations(prints, prints)):
        queries, references = np.nonzero(block.max(axis=0) > COPY_CORRELATION)
        pairs = np.c_[number * BLOCK + queries, references]
        first = connect(len(prints), np.r_[pairs, np.c_[np.arange(len(prints)), first]])
    return first


@dataclass(frozen=True)
class Match:
    reference: int
    pose: int  # lays the reference over the query
    correlation: float


def best_matches(queries: Prints, references: Prints) -> list[Match]:
    undo = (0, 3, 2, 1, 4, 5, 6, 7)  # a flip with a turn is its own inverse
    matches = []
    for block in correlations(queries, references):
        for scores in block.swapaxes(0, 1):
            pose, reference = np.unravel_index(scores.argmax(), scores.shape)
            matches.append(Match(int(reference), undo[pose], float(scores[pose, reference])))
    return matches
