"""The commands of dvc.yaml. Each imports only what it needs, since every stage pays for that."""

import argparse
import sys
from pathlib import Path

from defectlab.data.folders import describe
from defectlab.errors import DefectlabError
from defectlab.study.project import Project
from defectlab.study.settings import own_folders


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

    measure(project, given.name)


def tables(project: Project, _: argparse.Namespace) -> None:
    from defectlab.study.tables import write_tables

    write_tables(project)


COMMANDS = {
    "check": check,
    "fetch": fetch,
    "prepare": prepare,
    "inputs": inputs,
    "run": notebook,
    "measure": measure,
    "chapter": notebook,
    "tables": tables,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m defectlab.study", description="One DVC stage.")
    parser.add_argument("command", choices=["folder", *COMMANDS])
    parser.add_argument("name", nargs="?", default="", help="a folder, role, paper or notebook")
    parser.add_argument("--profile", help="default: the one in params.yaml")
    parser.add_argument("--method", help="one of our own")
    parser.add_argument("--variant")
    given = parser.parse_args()
    try:
        if given.command == "folder":  # there is no project until its folders have been read
            describe(*own_folders(Path("params.yaml"))[given.name])
        else:
            COMMANDS[given.command](Project(given.profile), given)
    except DefectlabError as error:
        sys.exit(f"\n{error}\n")


if __name__ == "__main__":
    main()
