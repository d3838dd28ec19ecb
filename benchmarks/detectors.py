"""`fast-detector` beside anomalib: fitted as a program from the same folder, then scoring."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import anomalib_peer
import numpy as np
from commands import run
from rows import Entrant, Row, each
from sets import good_folder, prepared
from sklearn.metrics import roc_auc_score

import defectlab
from defectlab.data.prepared import Prepared
from defectlab.data.splits import Round, rounds
from defectlab.evaluation.pixels import PixelBins
from defectlab.evaluation.ranking import auroc
from defectlab.study.anomaly.trial import good_sides

OURS = "fast-detector"
PEER = Path(__file__).with_name("anomalib_peer.py")
# Choosing PatchCore's bank would spend most of its time on getting memory from the system.
LAUNCH = {
    "padim": (),
    "patchcore": ("env", "MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={2**32}"),
}


def fits(data: Prepared, peers: list[str], work: Path) -> Iterator[Row]:
    done = defaultdict(list)
    for sides in rounds(data.split, seed=0):
        out = work / sides.fold
        images = good_folder(out / "images", data, good_sides(data, sides)[0])
        done[OURS].append(run(sys.executable, "-m", "defectlab", "fit", images, "-o", out / OURS))
        for peer in peers:
            script = *LAUNCH[peer], sys.executable, PEER
            done[peer].append(run(*script, peer, images, out / peer, *data.size))
    for system, own in done.items():
        entrant = Entrant("fit", system, "pytorch", data.name)
        against = [[one.seconds for one in done["padim"]]] * (system == OURS)
        yield from entrant.spread("seconds", [one.seconds for one in own], *against)
        yield from entrant.spread("peak_gb", [one.gigabytes for one in own])


def answers(data: Prepared, sides: Round, peers: list[str], out: Path) -> Iterator[tuple]:
    """For each system and runtime: the test images' scores and maps, and their milliseconds."""
    images = data.images[sides.test]
    for runtime in ("openvino", "pytorch"):
        findings, times = each(defectlab.load(out / OURS, runtime).inspect, images)
        # What it refuses to judge is rejected, and has no map.
        found = [
            (1e9, np.zeros(data.size)) if f.score is None else (f.score, f.heat) for f in findings
        ]
        yield (OURS, runtime), found, times
    for peer in peers:
        for runtime, scorer in anomalib_peer.scorers(peer, out / peer, data.size).items():
            yield (peer, runtime), *each(scorer, map(anomalib_peer.as_input, images))


def scoring(data: Prepared, peers: list[str], work: Path) -> Iterator[Row]:
    times, aurocs = defaultdict(list), defaultdict(list)
    for sides in rounds(data.split, seed=0):
        defective, masks = data.split.label[sides.test] != "good", data.masks[sides.test] > 0
        for key, found, milliseconds in answers(data, sides, peers, work / sides.fold):
            scores, maps = zip(*found, strict=True)
            times[key] += milliseconds
            aurocs[key].append([roc_auc_score(defective, scores), pixel_auroc(maps, masks)])
    padim = [own for (system, _), own in times.items() if system == "padim"]
    for key, own in times.items():
        entrant = Entrant("score", *key, data.name)
        yield from entrant.spread("milliseconds", own, *padim * (key == (OURS, "openvino")))
        yield from map(
            entrant.row, ("image_auroc", "pixel_auroc"), np.mean(aurocs[key], axis=0), strict=True
        )


def pixel_auroc(maps: tuple[np.ndarray, ...], masks: np.ndarray) -> float:
    pairs = list(zip((np.float32(own) for own in maps), masks, strict=True))
    bins = PixelBins(pairs)
    return float(auroc(*sum(bins.count(*pair) for pair in pairs)[:2]))


def compared(role: str, peers: list[str], work: Path) -> Iterator[Row]:
    data = prepared(role)
    yield from fits(data, peers, work)
    yield from scoring(data, peers, work)


def commutator(work: Path) -> Iterator[Row]:
    return compared("commutator", ["padim"], work)


def tile(work: Path) -> Iterator[Row]:
    return compared("tile", ["padim", "patchcore"], work)
