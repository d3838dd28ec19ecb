"""The rows of speed.csv, and the clock behind them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

WARM_UP = 3  # calls that are not counted


class Row(NamedTuple):
    task: str
    system: str
    runtime: str
    dataset: str
    metric: str
    value: float
    ratio: float | None = None  # the peer's time over ours


@dataclass(frozen=True)
class Entrant:
    task: str
    system: str
    runtime: str
    dataset: str

    def row(self, metric: str, value: float, ratio: float | None = None) -> Row:
        return Row(self.task, self.system, self.runtime, self.dataset, metric, float(value), ratio)

    def spread(self, metric: str, own: Sequence[float], *peers: Sequence[float]) -> Iterator[Row]:
        """The median, against that of the fastest of the peer's paths, and the quartiles."""
        low, middle, high = np.quantile(own, [0.25, 0.5, 0.75])
        yield self.row(metric, middle, min(map(np.median, peers)) / middle if peers else None)
        if len(own) > 1:
            yield self.row(f"{metric}_q1", low)
            yield self.row(f"{metric}_q3", high)


def clocked(work: Callable[..., Any], *given: Any, **named: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*given, **named), time.perf_counter() - start


def each(work: Callable[[Any], Any], inputs: Iterable[Any]) -> tuple[list[Any], list[float]]:
    """Each input's answer, and its milliseconds."""
    inputs = list(inputs)
    for one in inputs[:WARM_UP]:
        work(one)
    answers, seconds = zip(*(clocked(work, one) for one in inputs), strict=True)
    return list(answers), [1000 * own for own in seconds]
