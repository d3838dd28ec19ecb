"""Every command and method on real parts, laid out as a user would. Finished rows are skipped.

Needs the cpu profile's `fetch` stages. docs/own-parts.md shows the results.
"""

import argparse
import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from commands import REPORTS, commit, run
from filelock import FileLock
from PIL import Image

from defectlab.data.frames import read_frame
from defectlab.data.prepared import read_split
from defectlab.data.sets import SOURCES
from defectlab.evaluation.intervals import binomial_interval

ROOT = Path(__file__).parents[1]
# Each set's role and test folds. The default detector was chosen on KolektorSDD's other two.
SETS = {"kolektor-sdd": ("commutator", ["2", "3", "4"]), "magnetic-tile": ("tile", ["test"])}
# Set, what `fit` is given, method, seed, and the steps of a shortened schedule.
RUNS = [
    *((name, given, "auto", 0, 0) for given in ("masks", "classes") for name in SETS),
    *((name, "masks", "res-unet", 0, 500) for name in SETS),
    *((name, "classes", "parallel-se", 0, 500) for name in SETS),
    ("kolektor-sdd", "masks; a quarter of the test", "pga-net", 0, 200),
    *(("kolektor-sdd", f"good, to test fold {fold}", "auto", 0, 0) for fold in range(5)),
    *(("kolektor-sdd", "good, 60", "auto", seed, 0) for seed in range(3)),
    *((name, "good", method, 0, 0) for method in ("auto", "lr-cae", "gaussians") for name in SETS),
    *(("magnetic-tile", f"good, to test half {half}", "auto", 0, 0) for half in range(2)),
]
KEY = ["dataset", "given", "asked", "seed"]


def lay_out(name: str, given: str, raw: Path, folder: Path) -> None:
    """With a subfolder for each part."""
    role, tested = SETS[name]
    tested = re.findall(r"fold (\d)", given) or tested
    split = read_split(ROOT / "data/splits/cpu" / role).set_index("id").query("fold != 'dropped'")
    split["side"] = np.where(split.fold.isin(tested), "test", "train")
    samples = [sample for sample in SOURCES[name].samples(raw / role) if sample.id in split.index]
    if "half" in given:  # every other part
        parts = pd.Series({sample.id: sample.part for sample in samples}).rank(method="dense")
        split["side"] = np.where(parts[split.index] % 2 == int(given[-1]), "test", "train")
    if "good" in given:
        good = split.query("side == 'train' and label == 'good'")
        split = pd.concat(
            [good.head(60) if given == "good, 60" else good, split.query("side == 'test'")]
        )
    if "quarter" in given:
        split = pd.concat([split.query("side == 'train'"), split.query("side == 'test'")[::4]])
    for sample in samples:
        if sample.id not in split.index:
            continue
        side, label = split.side[sample.id], split.label[sample.id]
        within = Path(label, sample.part, sample.image.name)
        (folder / side / within).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.image, folder / side / within)
        if label != "good" and ("masks" in given or side == "test"):
            mask = folder / side / "masks" / within.with_suffix(".png")
            mask.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray((sample.mask() > 0) * np.uint8(255)).save(mask)


def onnx_agreement(graph: Path, results: pd.DataFrame) -> dict[str, float]:
    """On every eighth test image."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, rows = onnxruntime.InferenceSession(graph, options), results.iloc[::8]
    verdicts, scores = zip(
        *(session.run(["verdict", "score"], {"image": read_frame(Path(n))}) for n in rows.image),
        strict=True,
    )
    verdicts = np.take(["good", "defective", "error"], verdicts)
    judged = verdicts != "error"
    return {
        "onnx_tried": len(rows),
        "onnx_same_verdict": int((verdicts == rows.verdict).sum()),
        "onnx_score_error": float(np.abs(np.array(scores) / rows.score - 1)[judged].max()),
    }


def trial(command: str, folder: Path, work: Path, method: str, seed: int, steps: int) -> dict:
    model, other, out, graph = (work / name for name in ("5.model", "10.model", "out", "m.onnx"))
    options = ["--method", method, "--seed", seed]
    options += ["--set", f"steps={steps}"] * bool(steps)
    options += ["--set", "checks=1"] * (method == "pga-net")  # each takes as long as 50 steps
    fit = run(command, "fit", folder, "-o", model, "--false-reject-rate", "5%", *options)
    print(fit.output, flush=True)
    run(command, "predict", model, folder / "test", "-o", out, allowed=(0, 1))
    results = pd.read_csv(out / "results.csv")
    good = results.image.str.contains("/test/good/")
    ten = run(command, "calibrate", model, folder, "-o", other, "--false-reject-rate", "10%")
    thresholds = {5: results.threshold[0], 10: float(re.search(r"10.0% +(\S+)", ten.output)[1])}
    row = {
        "method": [method, *re.findall(r"auto (?:picked|kept) ([\w-]+)", fit.output)][-1],
        "shortened_to": steps or None,
        "held_out": int(re.findall(r"(\d+) held-out good", fit.output)[-1]),
        "good": int(good.sum()),
        "defective": int((~good).sum()),
        "errors": int((results.verdict == "error").sum()),
        "estimated_gb": float(re.search(r"about (\S+) GB", fit.output)[1]),
        "peak_gb": fit.gigabytes,
    }
    for rate, threshold in thresholds.items():
        rejected = results.score > threshold
        low, high = binomial_interval(rejected[good].sum(), good.sum())
        row[f"false_rejects_at_{rate}"] = rejected[good].mean()
        row[f"rate_in_interval_at_{rate}"] = low <= rate / 100 <= high
        row[f"recall_at_{rate}"] = rejected[~good].mean()
    if seed == 0 and "," not in folder.name:  # the other rows only vary the threshold's trial
        metrics = json.loads(
            run(command, "evaluate", model, folder, "--json", allowed=(0, 1)).output
        )
        row |= {
            k: metrics[k]["value"] for k in ("image_auroc", "pixel_auroc", "miou") if k in metrics
        }
        run(command, "export", model, "-o", graph)
        row |= onnx_agreement(graph, results)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the images and models")
    parser.add_argument("--command", default="defectlab", help="the installed one to run")
    parser.add_argument("--raw", type=Path, default=ROOT / "data/raw/cpu")
    parser.add_argument("--given", default="", help="only rows whose `given` holds this")
    given = parser.parse_args()
    table, version = REPORTS / "own-parts.csv", commit()
    table.parent.mkdir(parents=True, exist_ok=True)
    for name, labels, method, seed, steps in RUNS:
        key = dict(zip(KEY, (name, labels, method, seed), strict=True))
        folder, work = (
            given.work / f"{name} {labels}",
            given.work / "-".join(map(str, key.values())),
        )
        with FileLock(given.work / "lock"):  # so that several of these can share the rows
            done = pd.read_csv(table).to_dict("records") if table.exists() else []
            if (
                given.given not in labels
                or work.exists()
                or any(key.items() <= row.items() for row in done)
            ):
                continue
            work.mkdir()
            if not folder.exists():
                lay_out(name, labels, given.raw, folder)
        row = key | trial(given.command, folder, work, method, seed, steps) | {"commit": version}
        with FileLock(given.work / "lock"):
            done = pd.read_csv(table).to_dict("records") if table.exists() else []
            rows = pd.DataFrame([*done, row]).sort_values(KEY)
            rows.to_csv(table, index=False, float_format="%.4g", lineterminator="\n")


if __name__ == "__main__":
    main()
