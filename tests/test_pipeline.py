"""A small real `dvc repro`, and what users do after it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

import psutil
import pytest

from cluster import family, kill, two_workers, until
from scratch import Scratch, stages_run

VARIANTS = {"main": {}, "sum": {"fusion": "sum"}}
NETWORKS = {
    "pga-net": ("main", "dec-16s"),
    "res-unet": ("main",),
    "lr-cae": ("main", "blur"),
    "parallel-se": ("main", "no-se"),
}
OURS = {
    "fast-detector": ("main", "five-marked"),
    "fast-segmenter": ("main",),
    "fast-classifier": ("main",),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    scratch = Scratch.of_the_source(tmp_path_factory.mktemp("study") / "checkout")
    with scratch.params() as params:
        params["profile"] = "quick"
        params["gaussians"]["variants"] = VARIANTS
        for paper, names in (NETWORKS | OURS).items():
            params[paper]["variants"] = {name: params[paper]["variants"][name] for name in names}
    (scratch.folder / "reports/cpu").mkdir(parents=True)
    (scratch.folder / "reports/cpu/results.txt").write_text("published")
    scratch.commit()
    scratch.output = scratch.make("study")
    scratch.commit()
    return scratch


@pytest.fixture
def copy(study, tmp_path):
    shutil.copytree(study.folder, tmp_path / "copy")
    return Scratch(tmp_path / "copy")


def test_the_tables_have_their_form(study):
    results, claims = study.table("results"), study.table("claims")
    assert ",".join(results) == "paper,variant,dataset,split,seed,metric,value"
    assert ",".join(claims) == "paper,claim,paper_value,our_value,low,high,dataset,verdict,note"
    assert set(results.variant) == {
        *VARIANTS,
        *chain(*NETWORKS.values(), *OURS.values()),
        "copy-nearest-mask",
        "predict-nothing",
    }
    assert set(claims.paper) == {"gaussians", *NETWORKS}
    assert (
        results.query(
            "paper in ('gaussians', 'fast-detector') and metric in ('image_auroc', 'pixel_auroc')"
        )
        .value.between(0.8, 1)
        .all()
    )
    copying = results.query("paper == 'data'").set_index("split").value
    assert copying["released"] > 0.9 > 0.5 > copying["clean"]
    assert set(claims.verdict.dropna()) <= {"holds", "does not hold", "inconclusive", "not run"}


def test_nothing_is_stale_and_other_profiles_are_untouched(study):
    assert json.loads(study.run("dvc status --json")) == {}
    assert [path.name for path in study.folder.glob("reports/cpu/*")] == ["results.txt"]
    tracked = study.run("git ls-files reports/quick data").split()
    allowed = ("reports/quick/runs/", "data/splits/", "data/folders/.gitkeep")
    assert all(name.startswith(allowed) for name in tracked)


def test_progress_reaches_the_terminal_and_stays_out_of_the_pages(study):
    assert "generated-commutator fits" in study.output
    for name in ("summary", "data", "gaussians", "fast", *NETWORKS):
        assert "The data on this page is generated" in study.page(name)
        text = (study.folder / f"reports/quick/notebooks/{name}.ipynb").read_text()
        assert '"stderr"' not in text
        assert str(study.folder) not in text


def test_the_source_notebooks_pass_nbval_and_write_no_reports(copy):
    assert " passed" in copy.run("pytest --nbval-lax --nbval-current-env notebooks")
    assert json.loads(copy.run("dvc status --json")) == {}


def test_a_fresh_clone_would_train_everything(study, tmp_path):
    stale = json.loads(study.clone(tmp_path / "clone").run("dvc status --json"))
    assert set(stale) >= {f"train-gaussians@quick-{name}" for name in VARIANTS}
    assert set(stale) >= {f"train-{paper}@quick-main" for paper in NETWORKS | OURS}


def test_a_fresh_clone_trains_only_a_new_variant(study, tmp_path):
    clone = study.clone(tmp_path / "clone")
    with clone.params() as params:
        params["gaussians"]["variants"] = {"main": {}, "again": {"fusion": "sum"}}
        params["pga-net"]["variants"] = {"main": {}, "coarse": {"output": 16}}
    output = clone.make("update")
    assert stages_run(output, "train") == {
        "train-gaussians@quick-again",
        "train-pga-net@quick-coarse",
    }
    assert "| coarse " in clone.page("pga-net")
    assert "| again " in clone.page("gaussians")
    assert "| sum " not in clone.page("gaussians")

    # The same settings under another name, computed afresh, give the same numbers.
    before, after = study.table("results"), clone.table("results")
    assert after.replace({"variant": {"again": "sum", "coarse": "dec-16s"}}).equals(before)


def test_an_experiment_trains_one_variant_and_can_be_compared(copy):
    output = copy.run("dvc exp run --name trial -S gaussians.variants.sum.fusion=product")
    assert stages_run(output, "train") == {"train-gaussians@quick-sum"}
    changed = json.loads(copy.run("dvc metrics diff --json"))
    assert list(changed) == ["reports/quick/runs/gaussians/sum/metrics.json"]
    shown = copy.run("dvc exp show --only-changed --csv")
    assert "trial" in shown
    assert "generated-tile.pixel_ap" in shown


def test_a_misspelt_key_stops_the_first_stage(copy):
    with copy.params() as params:
        params["gaussians"]["defaults"]["epsilon"] = 0.1
        params["gaussians"]["variants"]["last"] = {"fusoin": "sum"}
    output = copy.run("dvc repro", succeeds=False)
    assert stages_run(output) == {"check@quick"}
    assert "gaussians.variants.last: unknown key 'fusoin'" in output
    assert "Traceback" not in output


def test_a_cluster_gives_the_serial_results_though_a_worker_is_killed(study, copy):
    runs = ("gaussians/sum", "pga-net/dec-16s", "pga-net/main", "fast-segmenter/main")
    for folder in ("data/cache", *(f"reports/quick/runs/{run}" for run in runs)):
        shutil.rmtree(copy.folder / folder)

    def checkpoints():
        paths = copy.folder.glob("data/cache/networks/generated-*-fast-segmenter-*.checkpoint")
        with suppress(FileNotFoundError):
            return {(path, path.stat().st_mtime_ns) for path in paths}
        return set()

    def holds(process, lock):
        with suppress(psutil.Error):
            return str(lock) in [file.path for file in process.open_files()]

    with two_workers(copy) as workers, ThreadPoolExecutor() as pool:
        refusal = copy.run("python -m defectlab.study spread --gpus 0.5", succeeds=False)
        assert "No machine of the cluster has 1 cores and 0.5 GPU" in refusal

        spreading = pool.submit(copy.run, "python -m defectlab.study spread")
        written = until(lambda: checkpoints() or (spreading.done() and spreading.result()), 600)
        ((checkpoint, _),) = written
        lock = checkpoint.with_suffix(".lock")
        (busy,) = [own for own in map(family, workers) if any(holds(p, lock) for p in own)]
        kill(busy)
        assert not checkpoint.with_suffix(".safetensors").exists()
        until(lambda: written.update(checkpoints()) or spreading.done(), 600)
        output = spreading.result()

    assert len(written) == 1  # a run that started again would have written it anew
    assert "Spreading 4 stages" in output
    assert not stages_run(output, "train")
    assert json.loads(copy.run("dvc status --json")) == {}
    assert copy.table("results").equals(study.table("results"))
    # All that differs is the commit that each run names.
    changed = copy.run("git status --porcelain").split()[1::2]
    assert set(changed) == {"dvc.lock", *(f"reports/quick/runs/{r}/record/run.json" for r in runs)}
