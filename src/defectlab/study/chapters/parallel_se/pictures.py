"""The parallel SE chapter's diagram, confusion matrix and class activation maps."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from defectlab.methods.classification.settings import MODULES
from defectlab.study.chapters.common.diagrams import Diagram
from defectlab.study.chapters.common.page import UPRIGHT, WIDTH, show_photo
from defectlab.study.chapters.networks.results import Row


def diagram(settings: dict[str, Any]) -> Figure:
    drawing = Diagram(4, (-0.5, 10.5), (-2.1, 1.7))
    box, width = drawing.box, settings["width"]
    last = box(0.1, 1.2, f"3×3 conv\n{width} channels", 7)
    for place, (units, asymmetric, pooled) in enumerate(MODULES):
        lines = ["asymmetric" if asymmetric else "parallel", f"{units * width} channels"]
        text = "\n".join([*lines, "SE" + ", pool" * pooled])
        last = box(1.5 + 1.4 * place, 1.2, text, 1 if asymmetric else 0, last)
    box(9.95, 1.2, "class maps,\nmean, softmax", 7, last)

    start, sides = box(0.6, -0.9, "inside\neach module", 7), settings["kernels"]
    heights = 0.75 * (np.arange(len(sides))[::-1] - (len(sides) - 1) / 2) - 0.9
    branches = [
        box(3, y, f"depthwise {n}×{n} or 1×{n}, {n}×1; 1×1" if n > 1 else "1×1", 0, start)
        for y, n in zip(heights, sides, strict=True)
    ]
    joined = box(5.6, -0.9, "concatenate", 0, *branches)
    gate = box(7.6, -0.2, f"SE: mean, narrow by {settings['ratio']},\nwiden, sigmoid", 2, joined)
    box(9.7, -0.9, "weigh\neach channel", 2, joined, gate)
    return drawing.figure


def confusion(rows: Sequence[Row]) -> Figure:
    figure, grid = plt.subplots(1, len(rows), figsize=(3.3 * len(rows), 3.2), squeeze=False)
    for axes, row in zip(grid[0], rows, strict=True):
        counts, names = row.outcome.counts.sum(axis=0) / len(row.seeds), row.outcome.names
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        style = {"cmap": "Blues", "vmin": 0, "vmax": 1, "cbar": False, "square": True, "fmt": ".0f"}
        sns.heatmap(shares, annot=counts, xticklabels=names, yticklabels=names, ax=axes, **style)
        axes.set(title=row.name, xlabel="Predicted", ylabel="True")
    return figure


def activations(rows: Sequence[Row], kind: str, working_size: list[int]) -> Figure:
    """The first row has the photos. Each row's maps share one scale."""
    photos, names = (rows[0].outcome.examples[f"{kind}_{what}"] for what in ("photo", "id"))
    height, width = photos.shape[1:3]
    side = min(WIDTH / len(photos), 2)
    size = (side * len(photos) + 0.3, (1 + len(rows)) * (side * height / width + 0.3))
    figure, (top, *lines) = plt.subplots(1 + len(rows), len(photos), figsize=size, squeeze=False)
    for line, row in zip(lines, rows, strict=True):
        maps = row.outcome.examples[f"{kind}_activations"].astype(float)
        against_good = maps[:, 1:].max(axis=1) - maps[:, 0]
        reach = np.abs(against_good).max()
        # A map's last line and column can reach past the image, since pooling rounds up.
        cells = np.array(maps.shape[2:])
        covered = cells * 2 ** np.ceil(np.log2(working_size / cells)).max() / working_size
        extent = (-0.5, covered[1] * width - 0.5, covered[0] * height - 0.5, -0.5)
        images = row.outcome.images.drop_duplicates("id").set_index("id").loc[names]
        for above, axes, photo, heat, image in zip(
            top, line, photos, against_good, images.itertuples(), strict=True
        ):
            show_photo(above, photo)
            above.set_title(f"{image.Index}: {image.label}", size=8, parse_math=False)
            show_photo(axes, photo)
            scale = {"vmin": -reach, "vmax": reach, "interpolation": "bilinear"}
            axes.imshow(heat, "RdBu_r", alpha=0.6, extent=extent, **scale)
            axes.set(xlim=above.get_xlim(), ylim=above.get_ylim())
            axes.set_title(f"{image.predicted}, {image.chance:.2f}", size=8)
        line[0].text(-0.03, 0.5, row.name, transform=line[0].transAxes, **UPRIGHT)
    return figure
