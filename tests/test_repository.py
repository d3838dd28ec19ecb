"""Promises about the repository's own files."""

import ast
import json
import re
import subprocess
import tomllib

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from defectlab.study.families import FAMILIES, PAPERS
from defectlab.study.inputs import CODE, code_of
from defectlab.study.notebooks import tidy
from defectlab.study.profiles import Roles
from scratch import ROOT

PIPELINE = YAML(typ="safe").load(ROOT / "dvc.yaml")
LAYERS = {"data": 1, "evaluation": 2, "training": 2, "methods": 3, "study": 4, "inspection": 4}
# These cannot change a run's numbers, or reach them only through parameters and the split.
NOT_IN_TRAINING = (
    "errors.py progress.py schema.py storage.py data/duplicates.py data/prepared.py "
    "evaluation/intervals.py study/families.py study/inputs.py study/machine.py "
    "study/profiles.py study/project.py study/records.py study/runs.py"
)


def imports(path):
    tree = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    names = [node.module for node in tree if isinstance(node, ast.ImportFrom)]
    return {name for name in names if name.startswith("defectlab.")}


def test_imports_run_one_way():
    for folder, level in LAYERS.items():
        for path in (ROOT / "src/defectlab" / folder).rglob("*.py"):
            used = {name.split(".")[1] for name in imports(path)} - {folder}
            assert all(LAYERS.get(name, 0) < level for name in used), path


def test_training_depends_on_the_code_that_it_imports():
    unlisted = set()
    for package in CODE:
        files = set(code_of(package))
        used = {ROOT / f"src/{name.replace('.', '/')}.py" for f in files for name in imports(f)}
        unlisted |= {path for path in used if path.exists()} - files
    assert unlisted == {ROOT / "src/defectlab" / name for name in NOT_IN_TRAINING.split()}


def test_the_pipeline_has_every_role_and_paper():
    assert PIPELINE["vars"] == [{"roles": list(Roles.model_fields)}]
    assert PIPELINE["stages"]["measure"]["matrix"]["paper"] == list(PAPERS)
    for paper in ("gaussians", *FAMILIES):
        inputs = f"reports/${{item.profile}}/runs/inputs/{paper}.json"
        assert inputs in PIPELINE["stages"][f"train-{paper}"]["deps"]


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    text = "".join(
        (ROOT / folder / "requirements.txt").read_text() for folder in (".", "benchmarks")
    )
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", text, re.M))
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            assert pins[canonicalize_name(wanted.name)] in wanted.specifier


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_source_notebooks_hold_no_outputs(path):
    assert not any(cell.get("outputs") for cell in json.loads(path.read_bytes())["cells"])


def test_what_a_library_prints_stays_out_of_an_executed_notebook():
    streams = [new_output("stream", name=name, text="Downloading") for name in ("stdout", "stderr")]
    shown = new_output("display_data", {"text/plain": "0.9"})
    notebook = new_notebook(cells=[new_code_cell(outputs=[*streams, shown])])
    notebook.metadata.kernelspec = {}
    tidy(notebook)
    assert notebook.cells[0].outputs == [shown]


def test_no_tracked_file_holds_a_local_path():
    pattern = r"[\"' (]/(home|root|tmp|work|Users)/"
    found = subprocess.run(["git", "grep", "-IlE", pattern], cwd=ROOT, capture_output=True)
    assert (found.returncode, found.stdout) == (1, b"")
