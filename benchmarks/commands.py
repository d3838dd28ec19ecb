"""Running an installed `defectlab` as a user would, and measuring it."""

import resource
import subprocess
import sys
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
    """Through this file as a small launcher: a process's peak memory counts that of its parent."""
    launch = [sys.executable, __file__, *map(str, command)]
    done = subprocess.run(launch, stdout=subprocess.PIPE, text=True)
    if done.returncode not in allowed:
        raise subprocess.CalledProcessError(done.returncode, command)
    output, _, figures = done.stdout.rpartition("\0")
    return Done(output, *map(float, figures.split()))


def commit() -> str:
    return run("git", "-C", Path(__file__).parent, "rev-parse", "--short", "HEAD").output.strip()


if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print("\0", time.perf_counter() - start, peak)
    sys.exit(status)
