"""The study on a folder that params.yaml names."""

import json

import numpy as np

from defectlab.study.families import FAMILIES
from parts import part, save, write
from scratch import Scratch, stages_run

PAPERS = ("gaussians", *FAMILIES)


def test_the_whole_study_runs_on_a_folder_and_notices_a_change(tmp_path):
    counts = {"good": 24, "hole": 8, "stain": 8}
    folder = write(tmp_path / "line 3", counts, change=lambda image: image.astype(np.uint16) * 16)
    scratch = Scratch.of_the_source(tmp_path / "checkout")
    with scratch.params() as params:
        params["folders"] = {"mine": str(folder)}
        quick = params["profiles"]["quick"]
        quick["seeds"] = [0]
        quick["data"] = dict.fromkeys(quick["data"])
        quick["data"]["tile"] = {"set": "mine", "size": [64, 64], "test": 0.25, "folds": 3}
        params["gaussians"]["defaults"]["backbone"] = "efficientnet_b0"
        for paper in PAPERS:
            params[paper]["variants"] = {"main": params[paper]["variants"]["main"]}
        for paper in PAPERS[1:]:
            quick[paper]["budget"]["steps"] = 2
            quick[paper]["roles"] = {"home": ["tile"]}
    scratch.make("study")
    results = scratch.table("results").query("variant == 'main'")
    assert set(zip(results.paper, results.dataset, strict=True)) == {(p, "mine") for p in PAPERS}
    assert results.query("paper == 'gaussians' and metric == 'image_auroc'").value.min() > 0.9
    assert "iou_stain" in set(results.metric)
    assert "a folder of your own" in scratch.page("data")
    assert json.loads(scratch.run("dvc status --json")) == {}

    save(folder / "good/new.png", part(999)[0].astype(np.uint16) * 16)
    assert "prepare@quick-tile" in stages_run(scratch.run("dvc repro prepare@quick-tile"))
    assert "good/new.png" in (scratch.folder / "data/splits/quick/tile/split.csv").read_text()
