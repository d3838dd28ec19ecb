"""The Gaussians chapter's charts."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from defectlab.study.chapters.common.forest import MARKERS, forest
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.common.page import COLOURS, WIDTH
from defectlab.study.chapters.gaussians.results import PAPER_FIGURES, Results, Variant

RANKING = ("image_auroc", "pixel_auroc", "pixel_ap", "aupro")


def differences(results: Results, variants: Sequence[Variant]) -> Figure:
    """Each variant minus main, with its paired interval."""
    return forest(
        {
            (variant.name, f"{METRICS[metric]} − main's", data["title"]): (
                variant.outcomes[dataset].estimates[metric]
                - results.main.outcomes[dataset].estimates[metric]
            )
            for variant in variants
            for metric in RANKING
            for dataset, data in results.sets.items()
        }
    )


def fractions(results: Results) -> Figure:
    variants = sorted(
        [results.main, *results.changing("fraction")], key=lambda v: v.settings["fraction"]
    )
    shares = [100 * variant.settings["fraction"] for variant in variants]
    figure, panels = plt.subplots(1, 2, figsize=(WIDTH, 3.6))
    for side, (axes, metric) in enumerate(zip(panels, RANKING, strict=False)):
        for number, (dataset, data) in enumerate(results.sets.items()):
            found = [variant.outcomes[dataset].estimates[metric] for variant in variants]
            style = {"color": COLOURS[number], "marker": MARKERS[number], "label": data["title"]}
            axes.plot(shares, [one.value for one in found], **style)
            lows, highs = [one.low for one in found], [one.high for one in found]
            axes.fill_between(shares, lows, highs, color=COLOURS[number], alpha=0.15)
        published = [(100 * share, figures[side]) for share, figures in PAPER_FIGURES.items()]
        axes.plot(*zip(*published, strict=True), "k:^", label="The paper, on KolektorSDD2")
        axes.set(xscale="log", xlabel="Training images used (%)", ylabel=METRICS[metric])
        axes.set_xticks(shares, [f"{share:g}" for share in shares])
        axes.minorticks_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def roc_curves(results: Results, variants: Sequence[Variant]) -> Figure:
    """Each fit has its own curve; these are their means at each false reject rate."""
    rates = np.linspace(0, 1, 201)
    count = len(results.sets)
    figure, panels = plt.subplots(1, count, figsize=(4 * count + 2, 3.9), squeeze=False)
    for axes, (dataset, data) in zip(panels[0], results.sets.items(), strict=True):
        for number, variant in enumerate(variants):
            fits = variant.outcomes[dataset].images.groupby(["seed", "fold"])
            curves = [np.interp(rates, *roc_curve(f.defective, f.score)[:2]) for _, f in fits]
            style = {"linewidth": 2.4} if variant is results.main else {"dashes": (number + 1, 1)}
            axes.plot(rates, np.mean(curves, axis=0), label=variant.name, **style)
        axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, label="chance")
        axes.set(title=data["title"], xlabel="Good images rejected", ylabel="Defects caught")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right center")
    return figure


def score_spread(results: Results) -> Figure:
    """Main's test scores under the first seed, each over its own fit's threshold."""
    count = len(results.sets)
    figure, panels = plt.subplots(1, count, figsize=(WIDTH / 2 * count, 3.2), squeeze=False)
    for axes, (dataset, data) in zip(panels[0], results.sets.items(), strict=True):
        images = results.main.outcomes[dataset].images
        images = images[images.seed == images.seed.iloc[0]]
        table = pd.DataFrame({"ratio": images.score / images.threshold, "label": images.label})
        order = sorted(set(table.label), key=lambda label: (label != "good", label))
        sns.swarmplot(
            table,
            x="ratio",
            y="label",
            order=order,
            log_scale=True,
            size=2.2,
            ax=axes,
            warn_thresh=1,
        )
        axes.axvline(1, color="0.2", linestyle="--")
        axes.set(title=data["title"], xlabel="Score ÷ threshold (over 1: rejected)", ylabel="")
    return figure
