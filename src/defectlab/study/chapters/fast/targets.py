"""What our methods set out to reach, against what the benchmark and the runs show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from defectlab.study.chapters.common.recorded import Found

COMMUTATOR, TILE, STEEL, SOLAR = "kolektor-sdd", "magnetic-tile", "neu-seg", "elpv"
DETECTOR, SEGMENTER, CLASSIFIER = "fast-detector", "fast-segmenter", "fast-classifier"


@dataclass
class Figures:
    """A figure that has not been measured raises `LookupError`."""

    speed: pd.DataFrame
    runs: list[Found]

    def rows(self, *key: str) -> pd.DataFrame:
        keys = self.speed[["task", "system", "dataset", "metric"]]
        return self.speed[(keys == list(key)).all(axis=1)]

    def best(self, *key: str) -> float:
        """Of a system's runtimes, the highest."""
        return float(self.rows(*key).value.sort_values().iloc[-1])

    def ratio(self, *key: str) -> float:
        return float(self.rows(*key).ratio.dropna().iloc[0])

    def studied(self, method: str, variant: str, dataset: str, metric: str) -> float:
        runs = {(run.method, run.variant, run.dataset): run for run in self.runs}
        return runs[method, variant, dataset].estimate(metric).value

    def lead(self, task: str, ours: str, peer: str, dataset: str, metric: str) -> float:
        return self.best(task, ours, dataset, metric) - self.best(task, peer, dataset, metric)

    def tile_errors(self) -> float:
        ours, *peers = (
            1 - self.best("score", own, TILE, "image_auroc")
            for own in (DETECTOR, "padim", "patchcore")
        )
        return min(peers) / ours


# What is measured, the least that it should be, and how.
TARGETS: list[tuple[str, float, Callable[[Figures], float]]] = [
    ("Scoring: times as fast as anomalib's PaDiM", 4,
     lambda f: f.ratio("score", DETECTOR, COMMUTATOR, "milliseconds")),
    ("… image AUROC above its", 0,
     lambda f: f.lead("score", DETECTOR, "padim", COMMUTATOR, "image_auroc")),
    ("… pixel AUROC above its", 0,
     lambda f: f.lead("score", DETECTOR, "padim", COMMUTATOR, "pixel_auroc")),
    ("Fitting: times as fast as it", 3,
     lambda f: f.ratio("fit", DETECTOR, COMMUTATOR, "seconds")),
    ("… its peak memory over ours", 3,
     lambda f: f.best("fit", "padim", COMMUTATOR, "peak_gb")
     / f.best("fit", DETECTOR, COMMUTATOR, "peak_gb")),
    ("KolektorSDD: image AUROC from good images", 0.97,
     lambda f: f.studied(DETECTOR, "main", COMMUTATOR, "image_auroc")),
    ("… with five marked defects", 0.99,
     lambda f: f.studied(DETECTOR, "five-marked", COMMUTATOR, "image_auroc")),
    ("Magnetic Tile: the best peer's error over ours", 2, Figures.tile_errors),
    ("Segmenting: times as fast as the U-Net", 3,
     lambda f: f.ratio("segment", SEGMENTER, STEEL, "milliseconds")),
    ("… mIoU above its", 0,
     lambda f: f.lead("segment", SEGMENTER, "smp-unet", STEEL, "miou")),
    ("Training to its ten-minute mIoU: times as soon", 3,
     lambda f: f.ratio("train", SEGMENTER, STEEL, "seconds")),
    ("NEU-Seg: mIoU within ten minutes", 0.83,
     lambda f: f.best("ten-minutes", SEGMENTER, STEEL, "miou")),
    ("… minutes to spare", 0,
     lambda f: 10 - f.best("ten-minutes", SEGMENTER, STEEL, "seconds") / 60),
    ("ELPV: accuracy above `parallel-se`'s", 0,
     lambda f: f.lead("classify", CLASSIFIER, "parallel-se", SOLAR, "accuracy")),
    ("… its training time over ours", 3,
     lambda f: f.ratio("classify", CLASSIFIER, SOLAR, "seconds")),
    ("`predict` on 1,000 files: share of the bare model's rate", 0.7,
     lambda f: f.best("predict", DETECTOR, COMMUTATOR, "share_of_bare")),
]  # fmt: skip


def judged(figures: Figures) -> Iterator[dict[str, str]]:
    for what, least, measure in TARGETS:
        line = {"Target": what, "At least": f"{least:g}"}
        try:
            value = measure(figures)
        except LookupError:
            yield line | {"Measured": "not measured"}
        else:
            yield line | {"Measured": f"{value:.3f}", "Met": "yes" if value >= least else "**no**"}
