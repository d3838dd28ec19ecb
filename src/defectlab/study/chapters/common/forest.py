"""Differences between rows, with their paired intervals."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from defectlab.evaluation.intervals import Estimate
from defectlab.study.chapters.common.page import COLOURS, WIDTH

MARKERS = "osD^v"


def forest(gaps: Mapping[tuple[str, str, str], Estimate]) -> Figure:
    """Each key names a line, a panel and a data set."""
    lines, quantities, sets = (list(dict.fromkeys(names)) for names in zip(*gaps, strict=True))
    size = (WIDTH, 1.2 + (0.22 + 0.1 * len(sets)) * len(lines))
    figure, grid = plt.subplots(1, len(quantities), figsize=size, sharey=True, squeeze=False)
    panels, marks = dict(zip(quantities, grid[0], strict=True)), {}
    for quantity, axes in panels.items():
        axes.axvline(0, color="0.2", linewidth=1)
        axes.set_xlabel(quantity)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.grid(axis="y", visible=False)
    for (line, quantity, dataset), gap in gaps.items():
        number = sets.index(dataset)
        place = lines.index(line) + 0.6 / len(sets) * (number - (len(sets) - 1) / 2)
        colour, marker = COLOURS[number], MARKERS[number % len(MARKERS)]
        panels[quantity].hlines(place, gap.low, gap.high, color=colour)
        marks[dataset] = panels[quantity].plot(gap.value, place, marker, color=colour)[0]
    grid[0, 0].set_yticks(range(len(lines)), lines)
    grid[0, 0].set_ylim(len(lines) - 0.5, -0.5)
    figure.legend(marks.values(), marks, loc="outside upper center", ncols=len(sets))
    return figure
