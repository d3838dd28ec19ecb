"""Running one variant of a paper, and recording its results or why there are none."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from defectlab.data.prepared import Prepared
from defectlab.errors import DefectlabError, MissingWeights
from defectlab.study.machine import machine
from defectlab.study.project import Project
from defectlab.study.records import start_record


class Recordable(Protocol):
    @property
    def by_seed(self) -> pd.DataFrame: ...

    def save(self, folder: Path, name: str) -> None: ...


def listed[Chosen](variants: Mapping[str, Chosen], name: str) -> Chosen:
    if name not in variants:
        raise DefectlabError(f"unknown variant {name!r}; allowed: {', '.join(variants)}")
    return variants[name]


@dataclass
class Run[Found: Recordable]:
    project: Project
    paper: str
    variant: str
    facts: dict[str, Any]
    outcomes: dict[str, Found] = field(default_factory=dict)

    def attempt(self, sets: Iterable[Prepared], work: Callable[[], dict[str, Found]]) -> None:
        self.facts |= machine(self.facts["settings"].get("precision", "full"))
        self.facts["data"] = {data.name: {**data.manifest, "digest": data.digest} for data in sets}
        try:
            self.outcomes = work()
        except MissingWeights as error:
            if not self.facts["settings"]["optional"]:
                raise MissingWeights(f"{self.variant}: {error}: {error.__cause__}") from error
            self.facts["not_run"] = str(error)

    def metrics(self) -> pd.DataFrame:
        """A column for each data set, with the means over seeds."""
        return pd.DataFrame({name: o.by_seed.mean() for name, o in self.outcomes.items()}).round(4)

    def save(self) -> None:
        folder = self.project.run(self.paper, self.variant)
        metrics = {name: column.dropna().to_dict() for name, column in self.metrics().items()}
        record = start_record(folder, self.project.root, self.facts, metrics)
        for name, outcome in self.outcomes.items():
            outcome.save(record, name)
