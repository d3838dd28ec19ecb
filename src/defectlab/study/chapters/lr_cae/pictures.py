"""The LR-CAE chapter's diagram, plots and example reconstructions."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from defectlab.study.chapters.common.diagrams import Diagram
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.common.page import COLOURS, UPRIGHT, WIDTH, outline, show_photo
from defectlab.study.chapters.networks.results import Row

BRIGHTEST = 40  # grey levels of residual; one scale for all pictures
MASK = "#ffd400"
STAGES = {"redrawn": "reconstruction", "residual": "residual", "flagged": "mask"}


def diagram(settings: dict[str, Any]) -> Figure:
    drawing = Diagram(3.6, (-0.6, 10.6), (-2.3, 1.5))
    box, patch = drawing.box, settings["patch"]
    down, up = [box(0.3, 1, f"median filter,\n{patch}×{patch} patches", 7)], []
    for level, x in enumerate(np.linspace(2.5, 7.7, settings["depth"]).tolist()):
        down.append(box(x, 1, f"conv, pool\n{settings['width'] << level} channels", 0, down[-1]))
        up.append(box(x, -0.4, "upsample,\nconv", 1))
        drawing.arrow(down[-1], (0.5, 0), up[-1], (0.5, 1), linestyle="--")
    code = box(9.7, 0.3, f"fully connected\ncode of {settings['code']}", 4)
    joined = box(0.3, -0.4, "patches\nput together", 7)
    drawing.arrow(down[-1], (1, 0.5), code, (0.5, 1))
    drawing.arrow(code, (0.5, 0), up[-1], (1, 0.5))
    for fine, coarse in pairwise([joined, *up]):
        drawing.arrow(coarse, (0, 0.5), fine, (1, 0.5))
    last = box(0.3, -1.8, "residual", 2)
    drawing.arrow(joined, (0.5, 0), last, (0.5, 1))
    steps = (
        "3×3 median\nfilter",
        "divide by the mean\nresidual around",
        "thresholds:\nverdict, mask",
    )
    for x, text in zip((2.5, 5.1, 7.7), steps, strict=True):
        last = box(x, -1.8, text, 2, last)
    return drawing.figure


def learning_curves(rows: Sequence[Row], title: str) -> Figure:
    """A line for each seed, since each stops at its own step."""
    figure, axes = plt.subplots(figsize=(WIDTH, 3.4))
    for number, row in enumerate(rows):
        style = {"color": COLOURS[number % len(COLOURS)], "dashes": (number + 1, min(number, 1))}
        for run, (_, curve) in enumerate(row.outcome.curves.groupby(["seed", "fold"])):
            label = "" if run else row.name
            if curve.step.any():
                axes.plot(curve.step, curve.score, marker="o", markevery=[-1], label=label, **style)
            else:
                axes.axhline(curve.score.iloc[0], label=label, **style)
    for key in ("switch", "stop"):
        axes.axhline(level := rows[0].settings[key], color="0.3", linewidth=0.7)
        axes.text(0.005, level, key, transform=axes.get_yaxis_transform(), va="bottom")
    axes.set(title=title, xlabel="Step", ylabel="Validation SSIM", xscale="log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside right center")
    return figure


def against_the_stop(
    rows: Sequence[Row], metrics: Sequence[str], references: Mapping[str, Mapping[str, float]]
) -> Figure:
    figure, grid = plt.subplots(1, len(metrics), figsize=(WIDTH, 3.2), squeeze=False)
    levels = [row.settings["stop"] for row in rows]
    for axes, metric in zip(grid[0], metrics, strict=True):
        found = [row.estimate(metric) for row in rows]
        axes.plot(levels, [one.value for one in found], "o-", label="LR-CAE")
        axes.fill_between(levels, [e.low for e in found], [e.high for e in found], alpha=0.2)
        for number, (name, values) in enumerate(references.items(), 1):
            if metric in values:
                axes.axhline(values[metric], color=COLOURS[number], dashes=(number, 1), label=name)
        axes.set(xlabel="SSIM at which training stops", ylabel=METRICS[metric])
    figure.legend(*grid[0, -1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def show(axes: Axes, main: Row, row: Row, kind: str, what: str, number: int) -> None:
    photo, truth = (main.outcome.examples[f"{kind}_{own}"][number] for own in ("photo", "truth"))
    picture = row.outcome.examples[f"{kind}_{what}"][number] if what in STAGES else photo
    if what == "residual":
        axes.imshow(picture, "inferno", vmin=0, vmax=BRIGHTEST)
        axes.set_axis_off()
    elif what == "flagged":
        show_photo(axes, photo)
        outline(axes, picture, MASK)
    else:
        show_photo(axes, picture, None if what in STAGES else truth)


def grid_of(main: Row, lines: int, columns: int) -> tuple[Figure, Any]:
    height, width = main.outcome.examples["typical_truth"].shape[1:]
    side = min(WIDTH / columns, 1.9)
    size = (side * columns + 0.3, lines * (side * height / width + 0.02) + 0.5)
    return plt.subplots(lines, columns, figsize=size, squeeze=False)


def over_time(main: Row, rows: Sequence[Row], number: int) -> Figure:
    """One image, and a column for each stopping level."""
    figure, grid = grid_of(main, len(STAGES), 1 + len(rows))
    for (first, *line), (what, name) in zip(grid, STAGES.items(), strict=True):
        first.set_axis_off()
        line[0].text(-0.03, 0.5, name, transform=line[0].transAxes, **UPRIGHT)
        for axes, row in zip(line, rows, strict=True):
            show(axes, main, row, "typical", what, number)
    show(grid[0, 0], main, main, "typical", "input", number)
    grid[0, 0].set_title("input and truth")
    for axes, row in zip(grid[0, 1:], rows, strict=True):
        curves = row.outcome.curves
        kept = curves[curves.seed == row.seeds[0]].nlargest(1, "score").iloc[0]
        axes.set_title(f"step {kept.step}\nSSIM {kept.score:.2f}")
    return figure


def side_by_side(main: Row, layers: Sequence[tuple[Row, str]], kinds: Sequence[str]) -> Figure:
    """A column for each image, and a line for each network's stage."""
    ids = {kind: main.outcome.examples[f"{kind}_id"] for kind in kinds}
    columns = [(kind, number) for kind in kinds for number in range(len(ids[kind]))]
    figure, grid = grid_of(main, 1 + len(layers), len(columns))
    for line, (row, what) in zip(grid, [(main, "input"), *layers], strict=True):
        name = f"{row.name}: {STAGES[what]}" if what in STAGES else "input and truth"
        line[0].text(-0.03, 0.5, name, transform=line[0].transAxes, **UPRIGHT)
        for axes, (kind, number) in zip(line, columns, strict=True):
            show(axes, main, row, kind, what, number)
    for axes, (kind, number) in zip(grid[0], columns, strict=True):
        axes.set_title(ids[kind][number], size=8, parse_math=False)
    return figure
