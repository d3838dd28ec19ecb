"""Every stage of the paper profile, at its full sizes, on a few generated images."""

import json

import pytest

from defectlab.study.families import FAMILIES
from layouts import WRITERS, pack
from scratch import Scratch, stages_run


@pytest.mark.rehearsal
def test_the_paper_profile_runs(tmp_path):
    for name in WRITERS:
        pack(name, tmp_path / "mirror")
    scratch = Scratch.of_the_source(
        tmp_path / "checkout", DEFECTLAB_MIRROR=str(tmp_path / "mirror")
    )
    with scratch.params() as params:
        params["profile"] = "paper"
        params["profiles"]["paper"]["seeds"] = [0, 1]
        variants = params["gaussians"]["variants"]
        networks = {paper: params[paper]["variants"] for paper in FAMILIES}
        for paper in networks:
            params["profiles"]["paper"][paper]["budget"].update(steps=2, checks=1, seeds=1)
    scratch.commit()
    trained = stages_run(scratch.run("dvc repro"), "train")
    assert len(trained) == sum(map(len, [variants, *networks.values()]))
    assert json.loads(scratch.run("dvc status --json")) == {}

    results = scratch.table("results", "paper").query("paper == 'gaussians'")
    assert set(results.variant) >= {name for name, own in variants.items() if "optional" not in own}
    assert set(results.dataset) == {"kolektor-sdd2", "mvtec-tile"}
    assert results.value.notna().all()
    claims = scratch.table("claims", "paper")
    assert not claims.query("dataset == 'kolektor-sdd2'").note.str.contains("stand-in").any()

    ran = scratch.table("results", "paper").groupby("paper")
    assert set(ran.get_group("pga-net").dataset) == {
        "neu-seg",
        "magnetic-tile",
        "crack-forest",
        "dagm",
    }
    assert set(ran.get_group("res-unet").dataset) == {"severstal"}
    assert set(ran.get_group("lr-cae").dataset) == {"mvtec-tile"}
    assert set(ran.get_group("parallel-se").dataset) == {"elpv"}
    for paper, own in networks.items():  # the Res-UNet paper has one set, so nothing runs elsewhere
        assert set(own) - set(ran.get_group(paper).variant) <= {"main-elsewhere"}

    scratch.commit()
    scratch.run("dvc exp run --name trial -S gaussians.variants.sum.fusion=product")
    changed = json.loads(scratch.run("dvc metrics diff --json"))
    assert list(changed) == ["reports/paper/runs/gaussians/sum/metrics.json"]
    assert "trial" in scratch.run("dvc exp show --csv")
