"""Every method through what users call, on small and large generated images."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import numpy as np
from commands import ROOT, run
from rows import Entrant, Row, clocked, each
from ruamel.yaml import YAML
from sets import generated_folder, prepared, save

import defectlab
from defectlab.data.frames import read_frame
from defectlab.inspection.recipes import RECIPES

DEFECTLAB = sys.executable, "-m", "defectlab"
FILES, REPEATS = 1000, 3
SIZES = {"generated-256x256": (256, 256), "generated-1280x1024": (1024, 1280)}
COUNTS = {"good": 16, "scratch": 4, "stain": 4}
STEPS = 20  # a shortened schedule: this times what surrounds the training


def beside_the_bare_model(dataset: str, fitted: Path, frames: list, work: Path) -> Iterator[Row]:
    for number in range(FILES):
        save(work / "files" / f"{number}.jpg", frames[number % len(frames)])
    run(*DEFECTLAB, "fit", fitted, "-o", work / "model", "--false-reject-rate", "5%")
    model = defectlab.load(work / "model")
    tiles = [model.facts.framing.levels(np.atleast_3d(frame)) for frame in frames[:100]]
    bare, whole = [], []
    for repeat in range(REPEATS):
        bare.append(1000 / np.mean(each(model.engine, tiles * 3)[1]))
        done = run(*DEFECTLAB, "predict", work / "model", work / "files", "-o", work / str(repeat))
        whole.append(FILES / done.seconds)
    model_alone, command = (
        Entrant("predict", "fast-detector", own, dataset) for own in ("bare", "cli")
    )
    yield from model_alone.spread("images_a_second", bare)
    yield from command.spread("images_a_second", whole)
    yield from command.spread("share_of_bare", np.divide(whole, bare))
    yield command.row("peak_gb", done.gigabytes)


def predict(work: Path) -> Iterator[Row]:
    data = prepared("commutator")
    kept = data.split[data.split.fold != "dropped"]
    fitted = (kept.fold == "0") & (kept.label == "good")
    for row in kept.index[fitted]:
        save(work / "real/good" / f"{row}.jpg", data.images[row])
    frames = list(data.images[kept.index[~fitted]])
    yield from beside_the_bare_model(data.name, work / "real/good", frames, work / "real")
    name, size = next(iter(SIZES.items()))
    folder = generated_folder(work / "small/parts", size, {"good": 120, "scratch": 10})
    frames = [read_frame(path) for path in sorted(folder.glob("*/*.jpg"))]
    yield from beside_the_bare_model(name, folder / "good", frames, work / "small")


def shortened(method: str) -> dict[str, int]:
    return {"steps": STEPS, "checks": 1} if "steps" in RECIPES[method].settings else {}


def by_command(dataset: str, folder: Path, out: Path) -> Iterator[Row]:
    for method in RECIPES:
        changes = [f"--set={key}={value}" for key, value in shortened(method).items()]
        steps = {
            "fit": ("fit", folder, "--method", method, *changes, "-o", out / method),
            "predict": ("predict", out / method, folder / "stain", "-o", out / f"{method}-results"),
        }
        for step, arguments in steps.items():
            entrant, done = (
                Entrant("interfaces", method, "cli", dataset),
                run(*DEFECTLAB, *arguments),
            )
            yield entrant.row(f"{step}_seconds", done.seconds)
            yield entrant.row(f"{step}_peak_gb", done.gigabytes)


def by_pipeline(dataset: str, folder: Path, out: Path) -> Iterator[Row]:
    """A `dvc repro` of each method's main on the folder, with its data prepared."""
    for name in ("notebooks", "src", "data/folders"):
        shutil.copytree(ROOT / name, out / name, ignore=shutil.ignore_patterns("*.json"))
    (out / ".dvc").mkdir()
    for name in ("dvc.yaml", ".dvc/config", ".dvcignore"):
        shutil.copy(ROOT / name, out / name)
    params = (yaml := YAML(typ="safe")).load(ROOT / "params.yaml")
    params.update(profile="cpu", folders={"own": str(folder)})
    profile, size = params["profiles"]["cpu"], [min(side, 512) for side in SIZES[dataset]]
    profile["seeds"], profile["data"] = [0], dict.fromkeys(profile["data"])
    profile["data"]["tile"] = {"set": "own", "size": size, "test": 0.25, "folds": 3}
    for method in RECIPES:
        params[method]["variants"] = {"main": params[method]["variants"]["main"]}
        if changes := shortened(method):
            profile[method]["budget"].update(changes)
            profile[method]["roles"] = {"home": ["tile"]}
    yaml.dump(params, out / "params.yaml")
    with chdir(out):
        run("git", "init", "--quiet")
        run("dvc", "repro", "inputs")
        for method in RECIPES:
            done = run("dvc", "repro", "--single-item", f"train-{method}")
            yield Entrant("interfaces", method, "pipeline", dataset).row(
                "stage_seconds", done.seconds
            )


def by_function(dataset: str, folder: Path) -> Iterator[Row]:
    frames = [read_frame(path) for path in sorted(folder.glob("stain/*"))]
    for method in RECIPES:
        model, seconds = clocked(defectlab.fit, folder, method, settings=shortened(method))
        entrant = Entrant("interfaces", method, "api", dataset)
        yield entrant.row("fit_seconds", seconds)
        yield from entrant.spread("inspect_milliseconds", each(model.inspect, frames)[1])


def interfaces(work: Path) -> Iterator[Row]:
    for name, size in SIZES.items():
        folder = generated_folder(work / name, size, COUNTS)
        yield from by_command(name, folder, work / f"{name}-command")
        yield from by_pipeline(name, folder, work / f"{name}-pipeline")
        yield from by_function(name, folder)
