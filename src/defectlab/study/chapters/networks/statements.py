"""Weighing a statement about one or two networks, on each data set where both are listed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from defectlab.data.sets import SOURCES
from defectlab.evaluation.intervals import Estimate
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.networks.results import Results, Row
from defectlab.study.claims import STAND_IN, Claim

Wanted = dict[str, Any]
# Quantities that are no metric of a record, with their titles.
RAREST, PLATEAU, TIME = "the rarest class's IoU", "steps to plateau", "ratio of training times"
BEST, LAST = "best validation score", "steps to the stop"
COURSE = {PLATEAU: "plateau", TIME: "plateau", BEST: "best", LAST: "last"}


@dataclass(frozen=True)
class Statement:
    """The first network's `quantity` exceeds `bound`; or, given two, their difference does."""

    text: str
    quantity: str
    networks: tuple[Wanted, ...]
    paper_value: float | None = None
    bound: float = 0
    roles: tuple[str, ...] = ()  # where it applies; empty for everywhere
    paper_data: str = ""  # the set behind an absolute figure


@dataclass(frozen=True)
class Original:
    """What a paper ran on, and how long."""

    sets: tuple[str, ...]
    steps: int
    schedule: Wanted

    def scheduled_like(self, row: Row) -> bool:
        return row.settings["steps"] >= self.steps and self.schedule.items() <= row.settings.items()


@dataclass(frozen=True)
class Scales:
    results: Results
    original: Original

    def claims(self, statements: Iterable[Statement]) -> Iterator[Claim]:
        for statement in statements:
            text = f"{statement.text} ({METRICS.get(statement.quantity, statement.quantity)})"
            listed = [
                rows for dataset in self.results.sets if (rows := self.rows(statement, dataset))
            ]
            yield from (self.weigh(text, statement, rows) for rows in listed)
            if not listed:
                dataset = statement.paper_data or self.results.main.dataset
                why = "this profile runs no variant with these settings on data that could tell"
                if dataset not in self.results.sets:
                    why = f"needs the data set {SOURCES[dataset].title}, which this profile lacks"
                yield Claim(text, dataset, statement.paper_value, note=why)

    def rows(self, statement: Statement, dataset: str) -> list[Row]:
        if statement.roles and self.results.roles[dataset] not in statement.roles:
            return []
        if statement.quantity == "accuracy" and not SOURCES[dataset].has_good:
            return []
        rows = [row for one in statement.networks if (row := self.results.find(dataset, one))]
        # Where main has been given a variant's setting, both sides find main.
        return rows if len(set(rows)) == len(statement.networks) else []

    def weigh(self, text: str, statement: Statement, rows: list[Row]) -> Claim:
        first, dataset, quantity = rows[0], rows[0].dataset, statement.quantity
        metric = f"iou_{self.results.rarest_class[dataset]}" if quantity == RAREST else quantity
        by_seed = quantity in COURSE
        if lacking := [row for row in rows if not (row.found if by_seed else row.has(metric))]:
            why = (f"{row.name}: {row.missing or 'its test images cannot tell'}" for row in lacking)
            return Claim(text, dataset, statement.paper_value, note="; ".join(why))
        seeds = first.shared_seeds(rows[-1])
        marks = {
            "generated data": SOURCES[dataset].generated,
            "stand-in data": not SOURCES[dataset].generated and dataset not in self.original.sets,
            "shortened schedule": not self.original.scheduled_like(first),
            "one seed": len(seeds) == 1,
            f"class {metric.removeprefix('iou_')}": quantity == RAREST,
        } | {f"{row.name} from scratch": row.settings.get("pretrained") is False for row in rows}
        out_of_reach = ""
        if by_seed:
            evidence = compare_courses(*rows, seeds=seeds, quantity=quantity)
            out_of_reach = "one seed gives no interval" * (len(seeds) == 1)
        elif len(rows) == 2:
            evidence = first.minus(rows[1], metric)
        else:
            evidence = first.estimate(metric)
            as_published = dataset == statement.paper_data and self.original.scheduled_like(first)
            out_of_reach = "" if as_published or statement.paper_value is None else STAND_IN
        tested = f" {'÷' if quantity == TIME else '−'} ".join(row.name for row in rows)
        return Claim(
            text,
            dataset,
            statement.paper_value,
            evidence,
            statement.bound,
            "; ".join([f"tests {tested} > {statement.bound:.4g}", *filter(marks.get, marks)]),
            ", ".join(filter(None, (row.undertrained(COURSE.get(metric, metric)) for row in rows))),
            out_of_reach,
            ".0f" if quantity in (PLATEAU, LAST) else ".3f",
        )


def compare_courses(*rows: Row, seeds: list[int], quantity: str) -> Estimate:
    ratio, column = quantity == TIME, COURSE[quantity]
    first, second = (
        row.outcome.course[column][seeds].to_numpy() * (row.costs["step_ms"] if ratio else 1)
        for row in rows
    )
    return Estimate.of_mean(first / second if ratio else first - second)
