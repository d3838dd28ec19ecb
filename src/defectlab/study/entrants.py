"""The variants that stand for each method, where all methods are compared."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from defectlab.data.settings import DataSettings
from defectlab.study.profiles import DETECTOR_ROLES
from defectlab.study.project import Project


class Entrant(NamedTuple):
    paper: str
    variant: str
    settings: Any
    data: DataSettings


def on_clean_splits(project: Project) -> Iterator[Entrant]:
    for name, detector in project.settings.gaussians.variants.items():
        for role in DETECTOR_ROLES:
            if role in project.roles:
                yield Entrant("gaussians", name, detector, project.roles[role])
    for paper, section in project.settings.network_papers.items():
        for name, network in section.variants.items():
            if network.split == "clean":
                for data in project.cast(paper, network.data).values():
                    yield Entrant(paper, name, network, data)


def entrants(project: Project) -> list[Entrant]:
    """For each method and data set, `main` or else the first listed: no result has a say."""
    chosen: dict[tuple[str, str], Entrant] = {}
    for one in on_clean_splits(project):
        if (key := (one.settings.method, one.data.set)) not in chosen or one.variant == "main":
            chosen[key] = one
    return list(chosen.values())
