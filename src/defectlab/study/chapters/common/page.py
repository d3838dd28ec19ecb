"""What every chapter shares: one plotting style, tables, and the mark on generated data."""

from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import Image, Markdown, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from defectlab.data.images import Pixels
from defectlab.data.sets import SOURCES
from defectlab.evaluation.intervals import Estimate
from defectlab.study.project import Project

COLOURS = sns.color_palette("colorblind")
TRUTH, FLAGGED = "#00e5ff", "white"
COMMITS_NAMED = 3
WIDTH = 10  # inches
UPRIGHT: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "center"}  # a line's name


def interval(estimate: Estimate, form: str = ".3f") -> str:
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def listing(items: Iterable[str]) -> str:
    *rest, last = list(items) or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def origin(runs: Sequence[Mapping[str, Any]]) -> str:
    commits = {
        f"`{run['commit'][:7] or 'unknown'}`{' with changes' * run['uncommitted_code']}"
        for run in runs
    }
    named = f"commit {listing(sorted(commits))}"
    if len(commits) > COMMITS_NAMED:
        changed = sum(run["uncommitted_code"] for run in runs)
        named = f"{len(commits)} commits, which their records name"
        named += f" ({changed} of the runs had changes)" * bool(changed)
    machines = {
        f"{run['processor'] if run['device'] == 'cpu' else run['device']} in {run['number_type']}"
        for run in runs
        if "number_type" in run
    }
    several = f" They ran on {listing(sorted(machines))}, which can matter as much as a seed."
    return f"from runs at {named}.{several * (len(machines) > 1)}"


def show_photo(axes: Axes, photo: Pixels, truth: Pixels | None = None) -> None:
    axes.imshow(photo, cmap="gray", vmin=0, vmax=255)
    axes.set_axis_off()
    if truth is not None:
        outline(axes, truth, TRUTH)


def outline(axes: Axes, mask: Pixels, colour: str) -> None:
    if 0 < np.count_nonzero(mask) < mask.size:
        axes.contour(mask > 0, [0.5], colors=colour, linewidths=0.7)


class Page:
    def __init__(
        self, project: Project, chapter: str, sets: Mapping[str, Mapping[str, Any]], save: bool
    ) -> None:
        """`sets` holds the manifests of the data sets that the chapter shows."""
        self.profile, self.sets = project.profile, sets
        self.folder = project.reports / "figures" / chapter if save else None
        self.generated = [data["title"] for data in sets.values() if data["generated"]]
        sns.set_theme("paper", "whitegrid", COLOURS, font="DejaVu Sans", font_scale=1.05)
        plt.rcParams["figure.constrained_layout.use"] = True

    def title(self, dataset: str) -> str:
        return SOURCES[dataset].title

    def say(self, *paragraphs: str) -> None:
        display(Markdown("\n\n".join(filter(None, paragraphs))))

    def banner(self, runs: Iterable[Mapping[str, Any]], caveat: str = "") -> None:
        if self.generated:
            caveat = (
                "**The data on this page is generated.** It shows that the pipeline works, and "
                "says nothing about the papers or real parts. Set `profile: cpu` for real data."
            )
        self.say(caveat and f"> {caveat}", f"Profile `{self.profile}`, {origin(list(runs))}")

    def table(self, rows: Iterable[Mapping[str, object]], caption: str = "") -> None:
        table = pd.DataFrame(rows, dtype=object).fillna("–")
        self.say(caption, table.to_markdown(index=False, disable_numparse=True))

    def figure(self, figure: Figure, name: str, photos_of: str = "", note: str = "") -> None:
        """A figure travels without its page, so it carries its own credit and caveat."""
        if self.generated:
            note = "Generated data"
        elif photos_of:
            note = f"Images: {self.title(photos_of)} ({self.sets[photos_of]['credit']})"
        if note:
            figure.text(1, -0.01, note, ha="right", va="top", size=8, color="0.35")
        kind = "jpg" if photos_of else "png"
        drawn = BytesIO()
        figure.savefig(drawn, format=kind, dpi=110, bbox_inches="tight")
        plt.close(figure)
        display(Image(drawn.getvalue(), alt=name.replace("-", " ")))
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{name}.{kind}").write_bytes(drawn.getvalue())
