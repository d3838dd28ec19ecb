"""The chapter's table of targets, from a benchmark's rows."""

import pandas as pd

from defectlab.study.chapters.fast.targets import Figures, judged
from scratch import ROOT

COLUMNS = ["task", "system", "runtime", "dataset", "metric", "value", "ratio"]


def test_a_target_is_met_missed_or_not_measured():
    rows = [
        ("score", "fast-detector", "openvino", "kolektor-sdd", "milliseconds", 20, 3.9),
        ("score", "fast-detector", "pytorch", "kolektor-sdd", "milliseconds", 50, None),
        ("score", "fast-detector", "openvino", "magnetic-tile", "image_auroc", 0.95, None),
        ("score", "padim", "pytorch", "magnetic-tile", "image_auroc", 0.8, None),
        ("score", "patchcore", "openvino", "magnetic-tile", "image_auroc", 0.7, None),
        ("score", "patchcore", "pytorch", "magnetic-tile", "image_auroc", 0.875, None),
    ]
    lines = list(judged(Figures(pd.DataFrame(rows, columns=COLUMNS), [])))
    found = [(line["Measured"], line["Met"]) for line in lines if "Met" in line]
    assert found == [("3.900", "**no**"), ("2.500", "yes")]
    assert {line["Measured"] for line in lines if "Met" not in line} == {"not measured"}


def test_each_committed_ratio_is_the_peers_fastest_time_over_ours():
    speed = pd.read_csv(ROOT / "reports/benchmarks/speed.csv")
    assert list(speed) == COLUMNS
    ours = speed.dropna(subset="ratio")
    assert len(ours)
    for row in ours.itertuples():
        alike = speed.query(
            "task == @row.task and dataset == @row.dataset and metric == @row.metric"
        )
        peer = alike.value[alike.system.isin(["padim", "smp-unet", "parallel-se"])].min()
        assert abs(row.ratio * row.value / peer - 1) < 1e-3
