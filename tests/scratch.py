"""A throwaway checkout in which tests run the real commands."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from defectlab.data.fetch import fetch
from defectlab.data.prepare import prepare
from defectlab.data.sets import SOURCES

ROOT = Path(__file__).parents[1]
NEEDED = (
    ".dvc/config .dvc/.gitignore .dvcignore .gitignore .python-version Makefile dvc.yaml "
    "params.yaml pyproject.toml requirements.txt data/folders/.gitkeep notebooks src/defectlab "
    "reports/benchmarks/speed.csv"
)


class Scratch:
    def __init__(self, folder, **environment):
        self.folder = folder
        self.environment = {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(folder / "src"),
            "DVC_SITE_CACHE_DIR": str(folder.parent / "site-cache"),
            **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
            **environment,
        }

    @classmethod
    def of_the_source(cls, folder, **environment):
        """The code as it stands, with no results."""
        for name in NEEDED.split():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
        scratch = cls(folder, **environment)
        scratch.run("git init")
        return scratch

    def run(self, command, succeeds=True):
        done = subprocess.run(
            command.split(),
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def commit(self):
        self.run("git add --all")
        self.run("git -c commit.gpgsign=false commit --message results")

    def clone(self, folder):
        subprocess.run(["git", "clone", "--quiet", self.folder, folder], check=True)
        return Scratch(folder)

    def make(self, target):
        """The target's own commands, in the environment that the tests run in."""
        tools = Path(sys.executable).parent
        return self.run(f"make {target} BIN={tools} READY=ready --assume-old=ready")

    @contextmanager
    def params(self):
        yaml = YAML()
        params = yaml.load(self.folder / "params.yaml")
        yield params
        yaml.dump(params, self.folder / "params.yaml")

    def table(self, name, profile="quick"):
        return pd.read_csv(self.folder / f"reports/{profile}/tables/{name}.csv")

    def page(self, name, profile="quick"):
        path = self.folder / f"reports/{profile}/notebooks/{name}.ipynb"
        cells = json.loads(path.read_bytes())["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        return "".join("".join(o.get("data", {}).get("text/markdown", "")) for o in outputs)


def prepared(project, role):
    """One role's data, without DVC."""
    folders = [project.data(kind, role) for kind in ("raw", "prepared", "splits")]
    fetch(SOURCES[project.roles[role].set], folders[0], project.downloads)
    prepare(project.roles[role], *folders)
    return project.prepared(role)


def stages_run(output, kind=""):
    return set(re.findall(rf"Running stage '({kind}[^']*)'", output))
