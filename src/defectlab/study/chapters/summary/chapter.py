"""The sections of the summary. Every number is read from runs, or from the tables of them."""

from collections.abc import Iterable, Sequence

import pandas as pd

from defectlab.data.prepared import read_split
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.common.page import Page, interval, listing
from defectlab.study.chapters.common.recorded import Found, recorded, variants_of
from defectlab.study.chapters.summary import plots
from defectlab.study.chapters.summary.standing import BALANCED, Standing
from defectlab.study.entrants import entrants
from defectlab.study.project import Project
from defectlab.study.records import read_facts, read_table

TITLES = {
    "gaussians": "Gaussians",
    "pga-net": "PGA-Net",
    "res-unet": "Res-UNet",
    "lr-cae": "LR-CAE",
    "parallel-se": "Parallel SE",
}
NAMES = METRICS | {BALANCED: "balanced accuracy"}
# A set's methods are ranked by the first of these that they all have.
YARDSTICKS = ("image_auroc", "miou", BALANCED, "accuracy")
BESIDE = ("image_auroc", "miou", "recall", "false_reject_rate")
# They say how a run with fewer labels is made, not which method it is.
FEWER_LABELS = ("marked", "checks", "data", "seeds", "optional")
NOTE = "Shortened schedules for the papers' networks. Lines are 95% intervals"


def yardstick(standings: Sequence[Standing]) -> str:
    return max(YARDSTICKS, key=lambda metric: sum(own.has(metric) for own in standings))


def apart_from_labels(run: Found) -> dict[str, object]:
    return {key: own for key, own in run.facts["settings"].items() if key not in FEWER_LABELS}


class SummaryChapter:
    def __init__(self, project: Project, save: bool = False) -> None:
        self.project = project
        claims = pd.read_csv(project.reports / "tables" / "claims.csv")
        own = claims[~claims.claim.str.startswith("control")]
        self.claims = own.fillna({"verdict": "no verdict"})
        self.sets: dict[str, list[Standing]] = {data.set: [] for data in project.roles.values()}
        splits = {
            data.set: read_split(project.data("splits", role))
            for role, data in project.roles.items()
        }
        for one in entrants(project):
            runs = recorded(project, one.paper, one.variant)
            dataset = one.data.set
            self.sets[dataset] += [
                Standing(r, splits[dataset]) for r in runs if r.dataset == dataset
            ]
        self.sets = {dataset: own for dataset, own in self.sets.items() if own}
        shown = [own.run for standings in self.sets.values() for own in standings]
        manifests = {run.dataset: run.facts["data"][run.dataset] for run in shown}
        self.page = Page(project, "summary", manifests, save)
        self.page.banner(
            (run.facts for run in shown),
            "**Most of the data stands in for the papers' own, and the networks have shortened "
            "schedules.** Such runs can test a paper's comparisons, but not its absolute figures."
            * (project.profile != "paper"),
        )

    def verdicts(self) -> None:
        counts = pd.crosstab(self.claims.paper, self.claims.verdict)
        counts = counts.reindex(index=list(TITLES), columns=list(plots.VERDICTS), fill_value=0)
        bars = plots.verdict_bars(counts.rename(index=TITLES))
        self.page.figure(bars, "verdicts", note="Mostly stand-in data and shortened schedules")

    def settled(self) -> None:
        # A claim that can be settled ends with its quantity in brackets.
        parts = self.claims.claim.str.extract(r"^(?P<text>.*) \((?P<quantity>.*)\)$")
        claims = self.claims.join(parts)

        def listed(paper: str, verdict: str) -> str | None:
            chosen, lines = claims[(claims.paper == paper) & (claims.verdict == verdict)], []
            for text, own in chosen.groupby("text", sort=False):
                where = (
                    f"{listing(one.quantity)} on {self.page.title(dataset)}"
                    for dataset, one in own.groupby("dataset", sort=False)
                )
                lines.append(f"**{text}**: {'; '.join(where)}")
            return "<br>".join(lines) or None

        self.page.table(
            {"Paper": f"[{title}]({paper}.ipynb)"}
            | {"Holds": listed(paper, "holds"), "Does not hold": listed(paper, "does not hold")}
            for paper, title in TITLES.items()
        )

    def side_by_side(self) -> None:
        for dataset, standings in self.sets.items():
            first = yardstick(standings)
            beside = [m for m in BESIDE if m != first and any(own.has(m) for own in standings)]
            ranked = sorted(
                (own for own in standings if own.has(first)),
                key=lambda own: -own.estimate(first).value,
            )
            self.page.table(
                (
                    {
                        "Method": own.name + " †" * own.undertrained(first),
                        "Chapter": self.link(own.run),
                        "Defective images": own.labels,
                        "Seeds": len(own.run.draws),
                        NAMES[first]: interval(own.estimate(first)),
                    }
                    | {NAMES[m]: f"{own.estimate(m).value:.3f}" for m in beside if own.has(m)}
                    for own in ranked
                ),
                f"### {self.page.title(dataset)}",
            )

    def link(self, run: Found) -> str:
        chapter = run.method if run.method in TITLES else "fast"
        return f"[{TITLES.get(chapter, 'Ours')}]({chapter}.ipynb)"

    def panels(self, places: Iterable[tuple[Standing, float]]) -> plots.Panels:
        panels: dict[tuple[str, str], list[plots.Point]] = {}
        for own, place in places:
            if own.has(metric := yardstick(self.sets[own.run.dataset])):
                point = plots.Point(own.name, place, own.estimate(metric))
                panels.setdefault((self.page.title(own.run.dataset), NAMES[metric]), []).append(
                    point
                )
        return panels

    def against_latency(self) -> None:
        measured = self.project.run("costs", "summary")
        machine = read_facts(measured)
        table = read_table(measured / "record" / "latencies.csv")
        times = table.set_index(["method", "dataset"]).latency_ms
        panels = self.panels(
            (own, times[key])
            for dataset, standings in self.sets.items()
            for own in standings
            if (key := (own.run.facts["settings"]["method"], dataset)) in times.index
        )
        self.page.figure(plots.against_latency(panels), "accuracy-against-latency", note=NOTE)
        self.page.say(
            f"Medians in plain PyTorch and float32, on {machine['processor']} "
            f"({machine['device']}, {machine['threads']} threads), with untrained weights."
        )

    def against_labels(self) -> None:
        shown = []
        for standings in self.sets.values():
            own_set = [own for own in standings if plots.kind_of(own.name) < 2]
            for own in [own for own in own_set if "marked" in own.run.facts["settings"]]:
                own_set += [
                    Standing(run, own.split)
                    for run in variants_of(self.project, own.run.method)
                    if run.dataset == own.run.dataset
                    and run.variant != own.run.variant
                    and apart_from_labels(run) == apart_from_labels(own.run)
                ]
            if len({own.labels for own in own_set}) > 1:
                shown += [(own, own.labels) for own in own_set]
        if shown:
            figure = plots.against_labels(self.panels(shown))
            self.page.figure(figure, "accuracy-against-labels", note=NOTE)
        else:
            self.page.say("`params.yaml` lists no variants that differ in `marked`.")
