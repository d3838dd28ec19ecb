"""Each phrase of the README's findings that holds a number, made from the committed tables."""

import json

import pandas as pd

from scratch import ROOT

KOLEKTOR, TILE, STEEL, SOLAR = "kolektor-sdd", "magnetic-tile", "neu-seg", "elpv"
DETECTOR, SEGMENTER, CLASSIFIER = "fast-detector", "fast-segmenter", "fast-classifier"


def benchmark():
    speed = pd.read_csv(ROOT / "reports/benchmarks/speed.csv")
    runtimes = speed.groupby(["task", "system", "dataset", "metric"]).value
    best, least = runtimes.max(), runtimes.min()
    for peer, dataset, metric in (("padim", KOLEKTOR, " image AUROC"), ("patchcore", TILE, "")):
        scores, times, fits = (
            [among[task, system, dataset, what] for system in (DETECTOR, peer)]
            for among, task, what in (
                (best, "score", "image_auroc"),
                (least, "score", "milliseconds"),
                (least, "fit", "seconds"),
            )
        )
        yield f"{scores[0]:.3f}{metric} against {scores[1]:.3f}"
        yield "{:.0f} ms against {:.0f} | {:.0f} s against {:.0f}".format(*times, *fits)
    both = [("segment", system, STEEL) for system in (SEGMENTER, "smp-unet")]
    yield "{:.3f} mIoU against {:.3f}".format(*(best[*own, "miou"] for own in both))
    yield "{:.0f} ms against {:.0f}".format(*(least[*own, "milliseconds"] for own in both))
    seconds = (least["train", system, STEEL, "seconds"] for _, system, _ in both)
    yield "{:.0f} s to match what it learns in {:.0f}".format(*seconds)
    both = [(system, SOLAR) for system in (CLASSIFIER, "parallel-se")]
    for form, task, metric in (
        ("{:.1%} right against {:.1%}", "classify", "accuracy"),
        ("{:.1f} ms against {:.1f}", "latency", "milliseconds"),
        ("{:.0f} s against {:.0f}", "classify", "seconds"),
    ):
        yield form.format(*(best[task, *own, metric] for own in both))
    ratios = speed.query("task == 'fit'").dropna().set_index("dataset").ratio
    yield f"{ratios[KOLEKTOR]:.1f} times on KolektorSDD and {ratios[TILE]:.1f} on"


def own_parts():
    trials = pd.read_csv(ROOT / "reports/benchmarks/own-parts.csv")
    whole = trials[trials.given.str.startswith("good, to test")].groupby("dataset")

    def pooled(dataset, rate, count):
        own = whole.get_group(dataset)
        return (own[rate] * own[count]).sum() / own[count].sum()

    kolektor, tile = (
        (pooled(own, "false_rejects_at_5", "good"), pooled(own, "recall_at_5", "defective"))
        for own in (KOLEKTOR, TILE)
    )
    yield (
        "Asked for 5% false rejects, it rejects {:.1%} of KolektorSDD's good images and catches "
        "{:.0%} of its defects; on Magnetic Tile, {:.1%} and {:.0%}"
    ).format(*kolektor, *tile)


def study():
    results = pd.read_csv(ROOT / "reports/cpu/tables/results.csv")
    means = results.groupby(["paper", "variant", "dataset", "metric", "split"]).value.mean()

    def mean(paper, dataset, metric, variant="main", split="clean"):
        return means[paper, variant, dataset, metric, split]

    yield "scores {:.3f} image and {:.3f} pixel AUROC".format(
        *(mean("gaussians", KOLEKTOR, metric) for metric in ("image_auroc", "pixel_auroc"))
    )
    yield f"5% false rejects it catches {mean('gaussians', KOLEKTOR, 'recall'):.0%}"
    yield f"features scores {mean('gaussians', KOLEKTOR, 'image_auroc', 'padim-b4'):.3f}"
    audit = json.loads((ROOT / "reports/cpu/runs/data/audit/metrics.json").read_bytes())[STEEL]
    yield "{copies} of its {tested} test images".format(**audit["released"])
    yield "{:.3f} mIoU with no learning, and {:.3f} on".format(
        *(mean("data", STEEL, "miou", "copy-nearest-mask", own) for own in ("released", "clean"))
    )
    yield "reaches {:.3f} mIoU and the improved Res-UNet {:.3f}".format(
        *(mean(paper, STEEL, "miou") for paper in ("pga-net", "res-unet"))
    )
    yield "mean F1 of {:.3f}, or {:.3f} if".format(
        *(mean("lr-cae", TILE, "mean_f1", variant) for variant in ("main", "smooth-lighting"))
    )
    yield f"A plain blur in its place scores {mean('lr-cae', TILE, 'mean_f1', 'blur'):.3f}"
    yield f"gets {mean('parallel-se', SOLAR, 'accuracy'):.1%} of ELPV's cells right"


def findings():
    return [*benchmark(), *own_parts(), *study()]
