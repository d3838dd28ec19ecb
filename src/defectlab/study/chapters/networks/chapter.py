"""The sections that all chapters on trained networks have. Every number is read from the runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from defectlab.study.chapters.common.forest import forest
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.common.page import Page, interval, listing
from defectlab.study.chapters.common.verdicts import tally, verdict_table
from defectlab.study.chapters.networks.curves import learning_curves
from defectlab.study.chapters.networks.results import Results, Row
from defectlab.study.chapters.networks.statements import Original, Wanted
from defectlab.study.claims import Claim
from defectlab.study.networks.outcome import PLATEAU
from defectlab.study.project import Project


class NetworkChapter(ABC):
    headline: tuple[str, ...]  # the metrics of its summary and plots
    shared: ClassVar[dict[str, str]]  # the keys of its budget, and what they mean
    trivial_answer: str

    def __init__(
        self,
        project: Project,
        results: Results,
        claims: list[Claim],
        original: Original,
        save: bool,
    ) -> None:
        self.results, self.claims, self.main = results, claims, results.main
        self.page = Page(project, results.paper, results.sets, save)
        self.plotted: set[Row] = set()
        self.original = original
        caveat = self.caveat(*results.sets)
        self.page.banner(
            results.runs,
            caveat
            and f"**{caveat}.** Such runs can test the paper's comparisons, but can neither "
            "confirm nor refute its absolute figures.",
        )

    def caveat(self, *datasets: str) -> str:
        """How results on these sets differ from the paper's."""
        marks = ["Shortened schedule"] * (not self.original.scheduled_like(self.main))
        stand_ins = [name for name in dict.fromkeys(datasets) if name not in self.original.sets]
        if stand_ins:
            marks.append(f"Stand-in data: {listing(map(self.page.title, stand_ins))}")
        return ". ".join(marks)

    def summary(self) -> None:
        lines = [
            f"- **{self.page.title(row.dataset)}:** "
            + ", ".join(f"{METRICS[m]} {self.cell(row, m)}" for m in self.headline if row.has(m))
            + "."
            for row in self.results.everywhere({})
            if row.found
        ]
        waiting = {row.name for row in self.results.rows if not row.found}
        self.page.say(
            "\n".join([*lines, f"- **The paper's claims:** {tally(self.claims)}."]),
            f"**{len(waiting)} of {len({row.name for row in self.results.rows})} variants have no "
            "results yet.** Their rows say so." * bool(waiting),
            "Ranges in brackets are 95% intervals throughout. A † marks a row as undertrained: its "
            "interval does not clear the trivial answer, or its curve still climbs steeply.",
        )

    def cell(self, row: Row | None, metric: str, brief: bool = False) -> str | None:
        if row and not row.found:
            return "not run"
        if not row or not row.has(metric):
            return None
        found = row.estimate(metric)
        weak = metric in self.headline and row.undertrained(metric)
        return (f"{found.value:.3f}" if brief else interval(found)) + " †" * bool(weak)

    def choice_table(self, rows: Iterable[tuple[str, str, str]]) -> None:
        self.page.table(
            {
                "Left open": what,
                "Parameter": f"`{key}`",
                "Value": self.main.settings[key],
                "Why": why,
            }
            for what, key, why in rows
        )

    def budget_table(self, stated: Wanted) -> None:
        self.page.table(
            {"All rows share": what, "Parameter": f"`{key}`"}
            | {"Paper": stated.get(key), "Ours": self.main.settings[key]}
            for key, what in self.shared.items()
        )

    def compare(self, name: str, reference: Wanted, networks: Iterable[Wanted]) -> None:
        """Each network minus the reference, and then their learning curves."""
        rows = [row for network in networks for row in self.results.everywhere(network)]
        self.plot(name, reference, rows)

    def plot(self, name: str, reference: Wanted, rows: Sequence[Row]) -> None:
        self.plotted.update(rows, self.results.everywhere(reference))
        pairs = [
            (row, base)
            for row in rows
            if row.found and (base := self.results.find(row.dataset, reference)) and base.found
        ]
        gaps = {
            (
                self.label(row, base),
                f"{METRICS[m]} − {pairs[0][1].name}'s",
                self.page.title(row.dataset),
            ): row.minus(base, m)
            for row, base in pairs
            for m in self.headline
            if row.has(m) and base.has(m)
        }
        if gaps:
            caveat = self.caveat(*(row.dataset for row, _ in pairs))
            self.page.figure(forest(gaps), name, note=caveat)
        for base in dict.fromkeys(base for _, base in pairs):
            # Rows that only read the reference's network differently have its curve.
            own = [
                r for r, b in pairs if b is base and not r.outcome.curves.equals(b.outcome.curves)
            ]
            if own:
                self.curves(f"{name}-curves", [base, *own])
        self.missing(rows)

    def label(self, row: Row, base: Row) -> str:
        return row.name + " (one seed)" * (len(row.shared_seeds(base)) == 1 < len(self.main.seeds))

    def curves(self, name: str, rows: Sequence[Row]) -> None:
        figure = learning_curves(rows, self.page.title(rows[0].dataset))
        self.page.figure(figure, f"{name}-{rows[0].dataset}", note=self.caveat(rows[0].dataset))

    def missing(self, rows: Sequence[Row]) -> None:
        reasons: dict[str, list[str]] = {}
        for row in rows:
            if not row.found:
                reasons.setdefault(row.missing, []).append(f"`{row.name}`")
        for why, names in reasons.items():
            self.page.say(f"**Not run** ({why}): {listing(dict.fromkeys(names))}.")
        if not rows:
            self.page.say("`params.yaml` lists no such variant.")

    def others(self) -> None:
        self.plot("others", {}, [row for row in self.results.rows if row not in self.plotted])

    def mains(self) -> list[Row]:
        return [row for row in self.results.everywhere({}) if row.found]

    def finished(self, main: Row, networks: Iterable[Wanted]) -> list[Row]:
        """Those of the networks that have results on a main's data set."""
        rows = (self.results.find(main.dataset, network) for network in networks)
        return [row for row in rows if row and row.found]

    def learning(self) -> None:
        for row in self.mains():
            self.curves("curves", [row])

    def costs(self) -> None:
        machine = self.results.machine
        rows: dict[str, dict[str, object]] = {}
        for row in self.results.rows:
            cost = row.costs
            rows.setdefault(
                row.name,
                {
                    "Variant": row.name,
                    "Image": "{}×{}".format(*self.results.sets[row.dataset]["size"]),
                    "Parameters (M)": f"{cost['parameters'] / 1e6:.3f}",
                    "File (MB)": f"{cost['file_bytes'] / 1e6:.2f}",
                    "Multiply-adds (G)": f"{cost['multiply_adds'] / 1e9:.3f}",
                    "Latency (ms)": f"{cost['latency_ms']:.1f}",
                    "Training step (ms)": f"{cost['step_ms']:.0f}",
                    "Steps to plateau": row.found and f"{row.found.course.plateau.mean():.0f}",
                },
            )
        self.page.table(
            rows.values(),
            f"Medians on {machine['hardware']} ({machine['device']}, {machine['number_type']}), "
            "one network at a time, with untrained weights. Latency and multiply-adds are for one "
            f"whole image. A run's plateau is its first check within {PLATEAU} of its best "
            "validation score.",
        )

    def verdicts(self) -> None:
        verdict_table(self.page, self.claims)

    def title(self, metric: str) -> str:
        return METRICS.get(metric, metric.replace("_", ": ", 1))

    @abstractmethod
    def trivial(self, row: Row) -> Mapping[str, float]:
        """What the trivial answer scores on a finished row's test images; empty to pass it over."""

    def every_row(self, reference: Wanted, metrics: Sequence[str]) -> None:
        base = self.results.find(self.main.dataset, reference) or self.main
        for dataset in self.results.sets:
            rows = [row for row in self.results.rows if row.dataset == dataset]
            shown = [metric for metric in metrics if any(row.has(metric) for row in rows)]
            lines = [
                {
                    "Variant": row.name,
                    f"Differs from {base.name} in": ", ".join(
                        f"{key}: {value}" for key, value in self.results.changes(row, base).items()
                    ),
                    "Seeds": len(row.seeds) if row.found else "not run",
                }
                | {self.title(m): row.found and self.cell(row, m, brief=True) for m in shown}
                for row in rows
            ]
            for values in [own for row in rows if row.found and (own := self.trivial(row))][:1]:
                nothing = {self.title(m): f"{values[m]:.3f}" for m in shown if m in values}
                named = {"Variant": f"*{self.trivial_answer}*"}
                lines.insert(0, dict.fromkeys(lines[0]) | named | nothing)
            self.page.table(lines, f"**{self.page.title(dataset)}**")
