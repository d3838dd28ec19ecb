"""Running an installed `defectlab` as a user would, and measuring it."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
REPORTS = ROOT / "reports" / "benchmarks"


class Done(NamedTuple):
    output: str
    seconds: float
    gigabytes: float  # peak resident memory, on Linux


def run(*command: object, allowed: tuple[int, ...] = (0,)) -> Done:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in allowed:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Done(output.read(), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def commit() -> str:
    return run("git", "-C", Path(__file__).parent, "rev-parse", "--short", "HEAD").output.strip()
