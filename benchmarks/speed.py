"""Our methods beside the peers. Run it alone; docs/benchmark.md gives its method.

Each part replaces its own rows of speed.csv, so every ratio comes from one run on one machine.
"""

import argparse
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
from commands import REPORTS, ROOT
from rows import Row

from defectlab.inspection.graphs import ov
from defectlab.storage import read_json, write_json
from defectlab.study.records import provenance

PARTS = {
    "commutator": "detectors",
    "steel": "networks",
    "solar": "networks",
    "predict": "interfaces",
    "latency": "latency",
    "interfaces": "interfaces",
    "tile": "detectors",
}
TABLE, MACHINES = REPORTS / "speed.csv", REPORTS / "speed.json"


def run_part(part: str) -> None:
    facts, core = provenance(ROOT), ov.Core()
    facts["versions"] |= {name: version(name) for name in ("anomalib", "openvino")}
    facts["processor"] = processor = core.get_property("CPU", "FULL_DEVICE_NAME").strip()
    facts["bfloat16"] = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    with TemporaryDirectory(prefix="defectlab-") as work:
        rows = list(resolve_name(f"{PARTS[part]}:{part}")(Path(work)))
    sizes = {"cores": os.cpu_count(), "memory_gb": round(psutil.virtual_memory().total / 1e9)}
    rows += [Row("hardware", processor, platform.system(), part, *own) for own in sizes.items()]
    table = pd.DataFrame(rows)
    print(table.to_string(index=False))
    if TABLE.exists():
        old = pd.read_csv(TABLE)
        keys = [pd.MultiIndex.from_frame(own[["task", "dataset"]]) for own in (old, table)]
        table = pd.concat([old[~keys[0].isin(keys[1])], table])
    table = table.astype({"ratio": float}).sort_values("task", kind="stable")
    table.to_csv(TABLE, index=False, float_format="%.5g", lineterminator="\n")
    write_json(MACHINES, (read_json(MACHINES) if MACHINES.exists() else {}) | {part: facts})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parts = parser.parse_args().parts or list(PARTS)
    for part in set(parts) - set(PARTS):
        parser.error(f"unknown part {part!r}; allowed: {', '.join(PARTS)}")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # every system gets the same cores, and nothing else
    if len(parts) == 1:
        return run_part(parts[0])
    for part in parts:  # each in a new process, with no memory or threads left from the last
        subprocess.run([sys.executable, __file__, part], check=True)


if __name__ == "__main__":
    main()
