"""Example masks."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from defectlab.data.images import Pixels
from defectlab.study.chapters.common.page import COLOURS, WIDTH, show_photo
from defectlab.study.chapters.networks.results import Row


def overlay(axes: Axes, photo: Pixels, mask: Pixels) -> None:
    show_photo(axes, photo)
    classes = np.ma.masked_equal(mask, 0) - 1
    shades = ListedColormap(COLOURS)
    axes.imshow(classes, shades, vmin=0, vmax=shades.N, alpha=0.75, interpolation="nearest")


def masks(main: Row, rows: Sequence[Row], kind: str) -> Figure:
    """A line for each network and a column for each image; strips are stacked instead."""
    examples = main.outcome.examples
    photos, count = examples[f"{kind}_photo"], len(examples[f"{kind}_id"])
    layers = {"image": np.zeros_like(examples[f"{kind}_truth"]), "truth": examples[f"{kind}_truth"]}
    layers |= {row.name: row.outcome.examples[f"{kind}_mask"] for row in rows}
    height, width = photos.shape[1:3]
    count = min(count, 2) if width > 2 * height else count
    side = min(WIDTH / count, 2 * width / height)
    size = (side * count + 0.4, len(layers) * (side * height / width + 0.03) + 0.6)
    figure, grid = plt.subplots(len(layers), count, figsize=size, squeeze=False)
    for line, (name, layer) in zip(grid, layers.items(), strict=True):
        for axes, photo, mask in zip(line, photos, layer, strict=False):
            overlay(axes, photo, mask)
        place = {"transform": line[0].transAxes, "ha": "right", "va": "center"}
        line[0].text(-0.03, 0.5, name, rotation=90 * (width <= 2 * height), **place)
    for axes, name in zip(grid[0], examples[f"{kind}_id"], strict=False):
        axes.set_title(name, size=8, parse_math=False)
    keys = [
        Patch(color=c, label=name) for c, name in zip(COLOURS, main.outcome.classes, strict=False)
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=5)
    return figure
