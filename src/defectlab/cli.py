"""The `defectlab` command. It imports little, so that help and mistakes are answered at once."""

import gc
import json
import logging
import os
import re
import signal
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

import defectlab
from defectlab.errors import DefectlabError
from defectlab.inspection.options import FALSE_REJECT_RATE, RUNTIMES
from defectlab.inspection.outputs import check_free
from defectlab.inspection.recipes import RECIPES

INCOMPLETE, REFUSED, INTERRUPTED = 1, 2, 130


def sample(given: Namespace) -> None:
    print(f"Wrote generated images to {defectlab.sample(given.folder, seed=given.seed)}.")


def audit(given: Namespace) -> bool:
    print(found := defectlab.audit(given.folder, good=given.good))
    return not found.sound


def fit(given: Namespace) -> None:
    check_free(given.output, given.overwrite)
    defectlab.fit(
        given.folder,
        given.method,
        false_reject_rate=given.false_reject_rate,
        roi=given.roi,
        smallest=given.smallest or 0,
        scale=given.scale,
        good=given.good,
        seed=given.seed,
        settings=dict(given.set),
    ).save(given.output, given.overwrite)
    print(f"Wrote {given.output}.")


def predict(given: Namespace) -> bool:
    model, options = defectlab.load(given.model, given.runtime), {"smallest": given.smallest}
    done = defectlab.predict(model, given.paths, given.output, overwrite=given.overwrite, **options)
    print(done)
    return done.errors > 0


def evaluate(given: Namespace) -> bool:
    found = defectlab.evaluate(defectlab.load(given.model), given.folder, good=given.good)
    metrics = {name: own._asdict() for name, own in found.metrics.items()}
    print(json.dumps(metrics, indent=1) if given.json else found)
    return bool(found.errors)


def calibrate(given: Namespace) -> None:
    overwrite = given.overwrite or given.output.resolve() == given.model.resolve()
    check_free(given.output, overwrite)
    model, options = defectlab.load(given.model), {"smallest": given.smallest, "good": given.good}
    calibrated = defectlab.calibrate(model, given.folder, given.false_reject_rate, **options)
    calibrated.model.save(given.output, overwrite)
    print(f"{calibrated}\nWrote {given.output}. The threshold was {model.threshold:.5g}.")


def export(given: Namespace) -> None:
    check_free(given.output, given.overwrite)
    model = defectlab.load(given.model)
    defectlab.export(model, given.output, size=given.size, overwrite=given.overwrite)
    print(f"Wrote {given.output}.")


def rate(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def integers(count: int) -> Callable[[str], list[int]]:
    def parse(text: str) -> list[int]:
        if not re.fullmatch(r"\s*[,x×]\s*".join([r"\d+"] * count), text):
            raise ArgumentTypeError(f"{text!r} is not {count} whole numbers")
        return [int(number) for number in re.findall(r"\d+", text)]

    return parse


def setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


ARGUMENTS: dict[str, dict[str, Any]] = {
    "folder": {"type": Path, "metavar": "FOLDER"},
    "model": {"type": Path, "metavar": "MODEL", "help": "a file from `defectlab fit`"},
    "paths": {"type": Path, "metavar": "PATH", "nargs": "+", "help": "images, or folders of them"},
    "--method": {
        "choices": ["auto", *RECIPES],
        "default": "auto",
        "metavar": "NAME",
        "help": f"{', '.join(RECIPES)}, or auto to pick by the labels present (default)",
    },
    "--false-reject-rate": {
        "type": rate,
        "default": FALSE_REJECT_RATE,
        "metavar": "RATE",
        "help": "the share of good parts that may be rejected, as 0.05 or 5%% (default: 1%%)",
    },
    "--roi": {
        "type": integers(4),
        "metavar": "X,Y,WIDTH,HEIGHT",
        "help": "the region of interest, in pixels; the model never looks outside it",
    },
    "--smallest": {
        "type": int,
        "metavar": "PIXELS",
        "help": "the smallest defect: regions of less area reject no part",
    },
    "--scale": {
        "type": float,
        "help": "shrink images by this factor (default: 1, or 0.5 above half a megapixel)",
    },
    "--set": {
        "type": setting,
        "action": "append",
        "default": [],
        "metavar": "KEY=VALUE",
        "help": "change a setting of the method, such as steps=300; may be repeated",
    },
    "--good": {
        "metavar": "NAME",
        "help": "the folder of good images, if not good or OK; '.' if all images are good",
    },
    "--size": {
        "type": integers(2),
        "metavar": "WIDTHxHEIGHT",
        "help": "of the frames that the graph is for (default: as in the fit)",
    },
    "--runtime": {
        "choices": RUNTIMES,
        "default": RUNTIMES[0],
        "help": "openvino is the fastest on a CPU (default); pytorch uses a GPU if there is one",
    },
    "--seed": {"type": int, "default": 0, "help": "of all random choices (default: 0)"},
    "--json": {"action": "store_true", "help": "print JSON, with value, low and high"},
    "--overwrite": {"action": "store_true", "help": "replace an earlier output"},
}
# What each does, what it writes, and its arguments. A true result means that something was amiss.
COMMANDS: dict[Callable[[Namespace], bool | None], tuple[str, str, str]] = {
    sample: ("write a small generated data set to try the rest on", "", "folder --seed"),
    audit: ("count a folder's images, and find bad files, copies and leaks", "", "folder --good"),
    fit: (
        "train a model on a folder, and set its threshold",
        "MODEL",
        "folder --method --false-reject-rate --roi --smallest --scale --set --good --seed",
    ),
    predict: (
        "judge images: tables, masks and a report",
        "OUT",
        "model paths --smallest --runtime",
    ),
    evaluate: ("measure a model on a labelled folder", "", "model folder --json --good"),
    calibrate: (
        "set a new threshold without training again",
        "MODEL",
        "model folder --false-reject-rate --smallest --good",
    ),
    export: ("write a model as one ONNX graph", "FILE.onnx", "model --size"),
}


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DefectlabError(f"{message}. See `{self.prog} --help`.")


def parser() -> Parser:
    top = Parser(
        "defectlab",
        description="Inspect your own parts: from a folder of images to a model and a report.",
        epilog="A folder holds good images alone; good/ beside a folder for each defect, with or "
        "without masks/; a folder for each class; images/ with masks/; or MVTec's layout.",
    )
    top.add_argument("--version", action="version", version=f"defectlab {version('defectlab')}")
    commands = top.add_subparsers(metavar="COMMAND", required=True)
    for run, (does, writes, arguments) in COMMANDS.items():
        own = commands.add_parser(
            run.__name__, help=does, description=f"{does[0].upper()}{does[1:]}."
        )
        own.set_defaults(run=run)
        if writes:
            own.add_argument("-o", "--output", type=Path, required=True, metavar=writes)
        for name in arguments.split() + ["--overwrite"] * bool(writes):
            own.add_argument(name, **ARGUMENTS[name])
    return top


def one_line(text: str) -> str:
    """A file's name may hold line breaks, or codes that a terminal would obey."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = "\n".join(map(one_line, record.getMessage().split("\n")))
        # It keeps a running bar whole.
        tqdm.write(text, sys.stdout if record.levelno == logging.INFO else sys.stderr)


def run(arguments: Sequence[str]) -> int:
    log, notes = logging.getLogger("defectlab"), Notes()
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        given = parser().parse_args(arguments or ["--help"])
        return INCOMPLETE if given.run(given) else 0
    except (DefectlabError, OSError) as error:
        print(f"defectlab: {one_line(str(error))}", file=sys.stderr)
        return REFUSED
    except MemoryError:
        print("defectlab: out of memory.", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("\ndefectlab: interrupted.", file=sys.stderr)
        return INTERRUPTED
    finally:
        log.removeHandler(notes)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files go
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    gc.set_threshold(100_000)  # at 700, collecting takes a tenth of the time of the imports
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logging.getLogger("timm").setLevel(logging.ERROR)  # it remarks on each head that we cut off
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which `os._exit` would leak
    status = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # all files are closed, and taking PyTorch apart would last another second
