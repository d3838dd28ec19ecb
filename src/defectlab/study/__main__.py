"""The commands of dvc.yaml and the Makefile."""

import argparse
import shutil
import sys
from pathlib import Path

from defectlab.data.folders import describe
from defectlab.errors import DefectlabError
from defectlab.study.families import PAPERS
from defectlab.study.project import Project
from defectlab.study.settings import own_folders

CHAPTERS = ("summary", "data", "gaussians", *PAPERS, "fast")


# Each imports only what it needs, since every stage pays for that.
def check(project: Project, _: argparse.Namespace) -> None:
    (project.root / "data").mkdir(exist_ok=True)
    (project.root / "data" / "params.ok").write_bytes(b"params.yaml is valid\n")


def leave_out(project: Project, role: str, *kinds: str) -> None:
    """DVC wants a stage's outputs even where the profile has no use for its role."""
    for kind in kinds:
        project.data(kind, role).mkdir(parents=True, exist_ok=True)
        (project.data(kind, role) / "unused").touch()


def fetch(project: Project, given: argparse.Namespace) -> None:
    from defectlab.data.fetch import fetch
    from defectlab.data.sets import SOURCES

    if settings := project.roles.get(given.name):
        fetch(SOURCES[settings.set], project.data("raw", given.name), project.downloads)
    else:
        leave_out(project, given.name, "raw")


def prepare(project: Project, given: argparse.Namespace) -> None:
    from defectlab.data.prepare import prepare

    if settings := project.roles.get(given.name):
        prepare(settings, *(project.data(k, given.name) for k in ("raw", "prepared", "splits")))
    else:
        leave_out(project, given.name, "prepared", "splits")


def inputs(project: Project, _: argparse.Namespace) -> None:
    from defectlab.study.inputs import write_inputs

    write_inputs(project)


def notebook(project: Project, given: argparse.Namespace) -> None:
    # Jupyter's schema checker would spend over a second loading this optional grammar of links.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    from defectlab.study.notebooks import execute

    variant = {key: own for key in ("method", "variant") if (own := getattr(given, key))}
    name = "-".join([given.name, *variant.values()]) + ".ipynb"
    folder = "notebooks" if given.command == "chapter" else "executed"
    execute(
        project.root / "notebooks" / f"{given.name}.ipynb",
        project.reports / folder / name,
        {"profile": project.profile, **variant, "save": True},
    )


def measure(project: Project, given: argparse.Namespace) -> None:
    from defectlab.study.costs import measure
    from defectlab.study.latencies import measure_latencies

    if given.name == "summary":
        measure_latencies(project)
    else:
        measure(project, given.name)


def tables(project: Project, _: argparse.Namespace) -> None:
    from defectlab.study.tables import write_tables

    write_tables(project)


def redraw(project: Project, _: argparse.Namespace) -> None:
    """Every chapter and table, from the recorded runs alone."""
    tables(project, _)
    for name in CHAPTERS:
        print(f"Drawing {name}", flush=True)
        shutil.rmtree(project.reports / "figures" / name, ignore_errors=True)
        chapter = argparse.Namespace(command="chapter", name=name, method=None, variant=None)
        notebook(project, chapter)


def site(project: Project, _: argparse.Namespace) -> None:
    from defectlab.study.site import build_site

    print(f"Open {build_site(project, CHAPTERS)}")


def spread(project: Project, given: argparse.Namespace) -> None:
    from defectlab.study.cluster import spread

    spread(project, given.address, given.cpus, given.gpus)


COMMANDS = {
    "check": check,
    "fetch": fetch,
    "prepare": prepare,
    "inputs": inputs,
    "run": notebook,
    "measure": measure,
    "chapter": notebook,
    "tables": tables,
    "redraw": redraw,
    "site": site,
    "spread": spread,
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m defectlab.study", description=__doc__)
    parser.add_argument("command", choices=["folder", *COMMANDS])
    parser.add_argument("name", nargs="?", default="", help="a folder, role, paper or notebook")
    parser.add_argument("--profile", help="default: the one in params.yaml")
    parser.add_argument("--method", help="one of our own")
    parser.add_argument("--variant")
    cluster = parser.add_argument_group("spread")
    cluster.add_argument("--address", default="auto", help="Ray's; default: the running cluster's")
    cluster.add_argument("--cpus", type=int, default=1, help="for each stage; default: 1")
    cluster.add_argument("--gpus", type=float, help="for each stage; default: 1 if there are any")
    given = parser.parse_args(arguments)
    try:
        if given.command == "folder":  # there is no project until its folders have been read
            describe(*own_folders(Path("params.yaml"))[given.name])
        else:
            COMMANDS[given.command](Project(given.profile), given)
    except DefectlabError as error:
        sys.exit(f"\n{error}\n")


if __name__ == "__main__":
    main()
