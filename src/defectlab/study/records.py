"""The files that every run leaves in git. docs/records.md gives their format."""

import os
import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from defectlab.errors import DefectlabError
from defectlab.storage import read_json, write_json

FORMAT = 1
LIBRARIES = (
    "kornia",
    "numpy",
    "pillow",
    "scipy",
    "segmentation-models-pytorch",
    "timm",
    "torch",
    "torchvision",
)


def provenance(root: Path) -> dict[str, Any]:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
        return "" if done.returncode else done.stdout.strip()

    return {
        "commit": git("rev-parse", "HEAD"),
        "uncommitted_code": bool(git("status", "--porcelain", "src")),
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "hardware": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    }


def start_record(
    run: Path, root: Path, facts: dict[str, Any], metrics: dict[str, Any] | None = None
) -> Path:
    """Write what all runs share, and return the emptied folder for the rest."""
    record = run / "record"
    shutil.rmtree(record, ignore_errors=True)
    write_json(record / "run.json", {"format": FORMAT, **provenance(root), **facts})
    if metrics is not None:
        write_json(run / "metrics.json", metrics)
    return record


def write_table(path: Path, table: pd.DataFrame) -> None:
    timeless = {"method": "gzip", "mtime": 0} if path.suffix == ".gz" else None
    table.to_csv(path, index=False, compression=timeless, lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(("fold", "id", "group", "label", "predicted", "variant"), str)
    return pd.read_csv(path, dtype=text, keep_default_na=False)


def read_facts(run: Path) -> dict[str, Any]:
    path = run / "record" / "run.json"
    if not path.exists():
        raise DefectlabError(f"{run} holds no finished run. Run `make update`.")
    facts: dict[str, Any] = read_json(path)
    if facts["format"] != FORMAT:
        raise DefectlabError(f"{path} has format {facts['format']}; this defectlab reads {FORMAT}.")
    return facts
