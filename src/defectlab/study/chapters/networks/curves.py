"""Learning curves."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from defectlab.study.chapters.common.page import COLOURS, WIDTH
from defectlab.study.chapters.networks.results import Row


def learning_curves(rows: Sequence[Row], title: str) -> Figure:
    """A line for each row's mean over seeds, in a band from its lowest to its highest."""
    figure, (losses, scores) = plt.subplots(1, 2, figsize=(WIDTH, 3.4))
    score = rows[0].outcome.score_name
    for number, row in enumerate(rows):
        checks = row.outcome.curves.groupby("step")
        colour = COLOURS[number % len(COLOURS)]
        style = {"dashes": (number + 1, 1)} if number else {"linewidth": 2.4}
        label = row.name + f" ({row.outcome.score_name})" * (row.outcome.score_name != score)
        for axes, values in ((losses, checks.loss), (scores, checks.score)):
            axes.plot(values.mean(), ".-", color=colour, label=label, **style)
            axes.fill_between(
                values.min().index, values.min(), values.max(), color=colour, alpha=0.2
            )
    losses.set(title=title, xlabel="Step", ylabel="Training loss", xlim=0, ylim=0)
    scores.set(title=title, xlabel="Step", ylabel=f"Validation {score}", xlim=0)
    figure.legend(*scores.get_legend_handles_labels(), loc="outside right center")
    return figure
