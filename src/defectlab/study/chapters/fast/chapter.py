"""The sections of the chapter on our own methods. Every number is read from runs."""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.ticker import LogLocator

from defectlab.errors import DefectlabError
from defectlab.study.chapters.common.forest import forest
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.common.page import COLOURS, WIDTH, Page, interval, listing
from defectlab.study.chapters.common.recorded import Found, recorded, variants_of
from defectlab.study.chapters.fast.targets import Figures, judged
from defectlab.study.chapters.networks.results import described
from defectlab.study.families import OURS, PAPERS
from defectlab.study.project import Project

HEADLINES = {
    "fast-detector": ("image_auroc", "pixel_auroc"),
    "fast-segmenter": ("miou", "miou_defects"),
    "fast-classifier": ("accuracy", "mean_recall"),
}
RIVALS = {
    "fast-detector": ("gaussians", "lr-cae"),
    "fast-segmenter": ("pga-net", "res-unet"),
    "fast-classifier": ("parallel-se",),
}
PEERS = {"padim": "anomalib PaDiM", "patchcore": "anomalib PatchCore", "smp-unet": "smp U-Net"}
LABEL_ROOM = 10  # times the slowest time


class FastChapter:
    def __init__(self, project: Project, save: bool = False) -> None:
        self.project = project
        self.runs = [found for method in OURS for found in variants_of(project, method)]
        self.mains = [run for run in self.runs if run.variant.startswith("main")]
        if not self.mains:
            raise DefectlabError("None of our methods has been trained. Run `make update`.")
        self.papers = [
            run for own in ("gaussians", *PAPERS) for run in recorded(project, own, "main")
        ]
        self.speed = pd.read_csv(project.root / "reports/benchmarks/speed.csv")
        sets = {run.dataset: run.facts["data"][run.dataset] for run in self.runs}
        self.page = Page(project, "fast", sets, save)
        if self.page.folder:  # DVC wants it even where there is nothing to draw
            self.page.folder.mkdir(parents=True, exist_ok=True)
        self.page.banner(run.facts for run in self.runs + self.papers)

    def summary(self) -> None:
        self.page.say(
            "\n".join(
                f"- **`{run.method}` on {self.page.title(run.dataset)}:** "
                + ", ".join(
                    f"{METRICS[m]} {interval(run.estimate(m))}" for m in HEADLINES[run.method]
                )
                + "."
                for run in self.mains
            ),
            "Ranges in brackets are 95% intervals throughout.",
        )

    def targets(self) -> None:
        self.page.table(judged(Figures(self.speed, self.runs)))

    def steps(self, method: str) -> None:
        runs = [run for run in self.runs if run.method == method]
        mains = {run.dataset: run for run in self.mains if run.method == method}

        def changes(run: Found) -> str:
            own = described(run.facts["settings"])
            main = mains.get(run.dataset, run).facts["settings"]
            return ", ".join(f"{key}: {value}" for key, value in own.items() if value != main[key])

        if runs:
            self.page.table(
                {"Set": self.page.title(run.dataset), "Variant": run.variant}
                | {"Differs from main in": changes(run), "Seeds": str(len(run.draws))}
                | {METRICS[m]: interval(run.estimate(m)) for m in HEADLINES[method]}
                for run in sorted(runs, key=lambda run: run.dataset)
            )
        gaps = {
            (run.variant, f"{METRICS[m]} − main's", self.page.title(run.dataset)): run.minus(
                main, m
            )
            for run in runs
            if (main := mains.get(run.dataset, run)) is not run
            for m in HEADLINES[method]
        }
        if gaps:
            self.page.figure(forest(gaps), f"steps-{method}")
        listed = self.project.settings.network_papers[method].variants
        if waiting := [name for name in listed if name not in {run.variant for run in runs}]:
            self.page.say(f"**Not run:** {listing(f'`{name}`' for name in waiting)}.")

    def rivals(self, main: Found) -> Iterator[Found]:
        for run in self.papers:
            if run.dataset == main.dataset and run.method in RIVALS[main.method]:
                yield run

    def beside_the_papers(self) -> None:
        self.page.table(
            {
                "Set": self.page.title(main.dataset),
                "Metric": METRICS[metric],
                "Ours": f"`{main.method}` {main.estimate(metric).value:.3f}",
                "The paper's method": f"`{rival.method}` {rival.estimate(metric).value:.3f}",
                "Our lead": interval(main.minus(rival, metric), "+.3f"),
            }
            for main in self.mains
            for rival in self.rivals(main)
            for metric in HEADLINES[main.method]
        )

    def points(self, main: Found) -> Iterator[tuple[str, float, float]]:
        """A name, milliseconds and accuracy for each method and peer that has both."""
        metric, timed = HEADLINES[main.method][0], self.speed[self.speed.dataset == main.dataset]
        latency = timed.query("task == 'latency' and metric == 'milliseconds'")
        for run in (main, *self.rivals(main)):
            for milliseconds in latency.value[latency.system == run.method]:
                yield run.method, milliseconds, run.estimate(metric).value
        peers = timed[timed.system.isin(PEERS) & timed.task.isin(["score", "segment"])]
        for peer, own in peers.groupby("system"):
            if len(accuracy := own.value[own.metric == metric]):
                yield PEERS[peer], own.value[own.metric == "milliseconds"].min(), accuracy.max()

    def against_latency(self) -> None:
        panels = {main: points for main in self.mains if (points := list(self.points(main)))}
        if not panels:
            self.page.say("The benchmark has timed no method on this profile's data sets.")
            return
        lines = (len(panels) + 1) // 2
        # One range for all: alone, two nearly equal times would be drawn far apart.
        times = [point[1] for points in panels.values() for point in points]
        limits = min(times) / 2, max(times) * LABEL_ROOM
        figure, grid = plt.subplots(lines, 2, figsize=(WIDTH, 3.3 * lines), squeeze=False)
        for axes, (main, points) in zip(grid.flat, panels.items(), strict=False):
            for name, milliseconds, accuracy in points:
                kind = 0 if name in OURS else 2 if name in PEERS.values() else 1
                axes.plot(
                    milliseconds, accuracy, "*os"[kind], color=COLOURS[kind], ms=12 - 4 * bool(kind)
                )
                axes.annotate(
                    name, (milliseconds, accuracy), (7, 0), textcoords="offset points", va="center"
                )
            axes.set(
                title=self.page.title(main.dataset), xscale="log", xlabel="Milliseconds an image"
            )
            axes.set_ylabel(METRICS[HEADLINES[main.method][0]])
            axes.set(xlim=limits, ymargin=0.15)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        for axes in grid.flat[len(panels) :]:
            axes.remove()
        self.page.figure(
            figure, "accuracy-against-latency", note="The papers' networks have shortened schedules"
        )
