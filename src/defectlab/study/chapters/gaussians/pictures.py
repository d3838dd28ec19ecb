"""The Gaussians chapter's diagram and example maps."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from defectlab.methods.taps import TAPS
from defectlab.study.anomaly.examples import SHADES
from defectlab.study.chapters.common.diagrams import Diagram
from defectlab.study.chapters.common.page import FLAGGED, WIDTH, outline, show_photo
from defectlab.study.chapters.gaussians.results import Results, Variant


def diagram(settings: dict[str, Any]) -> Figure:
    drawing = Diagram(3, (-0.5, 10.7), (-1.9, 1.9))
    box = drawing.box
    network = box(1.5, 0, f"frozen\n{settings['backbone']}", 0, box(-0.1, 0, "image", 7))
    strides, layers = settings["strides"], []
    for number, stride in enumerate(strides):
        y = 3.6 / max(len(strides), 3) * ((len(strides) - 1) / 2 - number)
        channels = TAPS[settings["backbone"]][stride]
        tap = box(3.55, y, f"stride {stride}\n{channels} channels", 0, network)
        layers.append(box(5.85, y, "Mahalanobis distance to\neach position's Gaussian", 1, tap))
    fused = box(8.3, 0, f"upsample, scale,\n{settings['fusion']}", 2, *layers)
    box(10.1, 0.7, "maximum:\nverdict", 7, fused)
    box(10.1, -0.7, "threshold:\nmask", 7, fused)
    return drawing.figure


def show_map(axes: Axes, examples: dict[str, Any], kind: str, number: int) -> None:
    flagged = examples[f"{kind}_flagged"][number]
    height, width = flagged.shape
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    heat = examples[f"{kind}_heat"][number]
    axes.imshow(heat, "inferno", vmin=0, vmax=SHADES, extent=extent, interpolation="bilinear")
    outline(axes, flagged, FLAGGED)
    axes.set_axis_off()


def lying(examples: dict[str, Any]) -> dict[str, Any]:
    """Tall images are turned on their side, to fit a page."""
    height, width = examples["typical_flagged"].shape[1:]
    if height < 1.5 * width:
        return examples
    return {key: a.swapaxes(1, 2) if a.ndim >= 3 else a for key, a in examples.items()}


def comparison(results: Results, dataset: str, variants: Sequence[Variant]) -> Figure:
    main = lying(results.main.outcomes[dataset].examples)
    count, height, width = main["typical_truth"].shape
    side = WIDTH / (len(variants) + 1)
    size = (WIDTH, count * (side * height / width + 0.05) + 0.3)
    figure, grid = plt.subplots(count, len(variants) + 1, figsize=size, squeeze=False)
    for number, (first, *rest) in enumerate(grid):
        show_photo(first, main["typical_photo"][number], main["typical_truth"][number])
        for axes, variant in zip(rest, variants, strict=True):
            show_map(axes, lying(variant.outcomes[dataset].examples), "typical", number)
    for axes, title in zip(grid[0], ["image and truth", *(v.name for v in variants)], strict=True):
        axes.set_title(title)
    return figure


def failures(results: Results, dataset: str) -> Figure:
    outcome = results.main.outcomes[dataset]
    examples = lying(outcome.examples)
    images = outcome.images.drop_duplicates("id").set_index("id")  # the first seed's
    count, height, width = examples["missed_truth"].shape
    side = min(WIDTH / count, 2 * width / height)
    figure = plt.figure(figsize=(max(side * count, 8), 4 * side * height / width + 1.6))
    titles = {"missed": "The lowest-scoring defects", "alarm": "The highest-scoring good images"}
    for (kind, title), panel in zip(
        titles.items(), figure.subfigures(2, squeeze=False).flat, strict=True
    ):
        panel.suptitle(title, weight="bold")
        names = examples[f"{kind}_id"]
        for number, (above, below) in enumerate(panel.subplots(2, len(names), squeeze=False).T):
            image = images.loc[names[number]]
            show_photo(above, examples[f"{kind}_photo"][number], examples[f"{kind}_truth"][number])
            show_map(below, examples, kind, number)
            verdict = "rejected" if image.score > image.threshold else "passed"
            ratio = f"{image.score / image.threshold:.2f} × threshold: {verdict}"
            above.set_title(f"{names[number]}\n{ratio}", size=8)
    return figure
