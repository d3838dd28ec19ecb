"""Which papers an edit makes stale."""

import shutil

import pytest

from scratch import ROOT, Scratch

OURS = "fast-detector fast-segmenter fast-classifier"
EVERY_PAPER = f"gaussians pga-net res-unet lr-cae parallel-se {OURS}"


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        ("params.yaml", "    blur: {", "    mine: {depth: 2}\n    blur: {", ""),
        ("params.yaml", "epsilon: 0.01", "epsilon: 0.1", "gaussians"),
        ("params.yaml", "{steps: 60,", "{steps: 61,", "parallel-se"),
        ("params.yaml", "{steps: 900,", "{steps: 901,", ""),  # another profile's
        ("params.yaml", "others: [tile], b", "others: [], b", "pga-net"),
        (
            "params.yaml",
            "false_reject_rate: 0.05",
            "false_reject_rate: 0.1",
            "gaussians lr-cae fast-detector",
        ),
        ("params.yaml", "seeds: [0, 1]\n", "seeds: [1, 0]\n", EVERY_PAPER),
        ("data/splits/quick/steel/split.csv", ",test,", ",0,", "pga-net res-unet fast-segmenter"),
        ("src/defectlab/methods/reconstruction/filters.py", "1 / 255", "2 / 255", "lr-cae"),
        ("src/defectlab/methods/fast/pyramid.py", "0.05", "0.1", OURS),
        ("src/defectlab/study/chapters/data.py", "Working size", "Size", ""),
    ],
)
def test_an_edit_reaches_only_the_papers_that_it_can_change(file, old, new, stale, tmp_path):
    scratch = Scratch.of_the_source(tmp_path)
    shutil.copytree(ROOT / "data/splits/quick", tmp_path / "data/splits/quick")

    def inputs():
        scratch.run("python -m defectlab.study inputs --profile quick")
        return {path.stem: path.read_bytes() for path in tmp_path.glob("reports/*/runs/inputs/*")}

    before = inputs()
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert {paper for paper, _ in inputs().items() - before.items()} == set(stale.split())
