"""The summary's figures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from defectlab.evaluation.intervals import Estimate
from defectlab.study.chapters.common.page import COLOURS, WIDTH
from defectlab.study.families import OURS, PAPERS

VERDICTS = {
    "holds": COLOURS[0],
    "does not hold": COLOURS[3],
    "inconclusive": "0.8",
    "no verdict": COLOURS[8],
    "not run": "white",
}
KINDS = {"Ours": ("*", 12), "A paper's method": ("o", 6), "A paper's rival": ("s", 5)}


class Point(NamedTuple):
    method: str
    place: float
    score: Estimate


Panels = Mapping[tuple[str, str], Sequence[Point]]  # by data set and metric


def verdict_bars(counts: pd.DataFrame) -> Figure:
    """`counts` has a line for each paper and a column for each verdict."""
    figure, axes = plt.subplots(figsize=(WIDTH, 1.2 + 0.4 * len(counts)))
    left = np.zeros(len(counts))
    for number, (verdict, colour) in enumerate(VERDICTS.items()):
        if (own := counts[verdict]).any():
            bars = axes.barh(counts.index, own, 0.7, left, color=colour, ec="0.3", label=verdict)
            ink = "white" if number < 2 else "black"
            axes.bar_label(bars, [str(n or "") for n in own], label_type="center", color=ink)
            left = left + own
    axes.set(xlabel="Claims, once for each metric and data set", xlim=(0, 1.02 * left.max()))
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside upper center", ncols=len(VERDICTS), frameon=False)
    return figure


def panel_grid(panels: Panels, xlabel: str) -> tuple[Figure, list[Axes]]:
    lines = (len(panels) + 1) // 2
    figure = plt.figure(figsize=(WIDTH, 0.3 + 3.1 * lines))
    grid = [figure.add_subplot(lines, 2, place + 1) for place in range(len(panels))]
    for axes, (dataset, metric) in zip(grid, panels, strict=True):
        axes.set(title=dataset, xlabel=xlabel, ylabel=metric)
    return figure, grid


def kind_of(method: str) -> int:
    return 0 if method in OURS else 1 if method in ("gaussians", *PAPERS) else 2


def draw(axes: Axes, points: Sequence[Point]) -> None:
    for method, place, score in points:
        kind = kind_of(method)
        marker, size = list(KINDS.values())[kind]
        axes.vlines(place, score.low, score.high, color=COLOURS[kind], alpha=0.5)
        axes.plot(place, score.value, marker, color=COLOURS[kind], ms=size, zorder=3)


def name(axes: Axes, points: Sequence[Point]) -> None:
    """In a column beside the plot: next to their points, close names would cover each other."""
    low, high = axes.get_ylim()
    ranked = sorted(points, key=lambda point: point.score.value)
    room = min(0.075, 1 / len(ranked))
    heights = np.array([(point.score.value - low) / (high - low) for point in ranked])
    steps = room * np.arange(len(ranked))
    heights = np.minimum(np.maximum.accumulate(heights - steps), 1 - steps[-1]) + steps
    for point, height in zip(ranked, heights, strict=True):
        line = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.5, "relpos": (0, 0.5)}
        where = (point.place, point.score.value), (1.03, height)
        axes.annotate(
            point.method, *where, textcoords="axes fraction", va="center", arrowprops=line
        )


def key(figure: Figure, panels: Panels) -> None:
    shown = {kind_of(point.method) for points in panels.values() for point in points}
    marks = [
        Line2D([], [], ls="", marker=marker, ms=size, color=COLOURS[kind], label=title)
        for kind, (title, (marker, size)) in enumerate(KINDS.items())
        if kind in shown
    ]
    figure.legend(handles=marks, loc="outside upper center", ncols=len(marks), frameon=False)


def against_latency(panels: Panels) -> Figure:
    figure, grid = panel_grid(panels, "Milliseconds an image")
    # One range for all: alone, two nearly equal times would be drawn far apart.
    times = [point.place for points in panels.values() for point in points]
    for axes, points in zip(grid, panels.values(), strict=True):
        axes.set(xscale="log", xlim=(min(times) / 1.5, max(times) * 1.5))
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        draw(axes, points)
        name(axes, points)
    key(figure, panels)
    return figure


def against_labels(panels: Panels) -> Figure:
    figure, grid = panel_grid(panels, "Defective images to learn from")
    for axes, points in zip(grid, panels.values(), strict=True):
        axes.set_xscale("symlog", linthresh=5, linscale=0.5)
        most = max(point.place for point in points)
        ticks = [tick for tick in (0, 5, 20, 80, 300, 1200, 5000) if tick <= 1.5 * most]
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        draw(axes, points)
        ends = []
        for method in dict.fromkeys(point.method for point in points):
            own = sorted((p for p in points if p.method == method), key=lambda p: p.place)
            scores = [point.score.value for point in own]
            axes.plot([point.place for point in own], scores, color=COLOURS[kind_of(method)])
            ends.append(own[-1])
        name(axes, ends)
    key(figure, panels)
    return figure
