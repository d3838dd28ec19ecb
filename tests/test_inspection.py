"""The default detector, from a folder to verdicts on a line."""

import csv
import hashlib
import json
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import save_file
from scipy import stats
from sklearn.metrics import roc_auc_score

import defectlab
from defectlab import DefectlabError
from defectlab.inspection.recipes import RECIPES, pick
from defectlab.inspection.scorers import changed_settings
from defectlab.methods.fast.segmenter import FastNetwork
from defectlab.study.settings import load_settings
from parts import LIGHT, part, save, write
from scratch import ROOT

# The models here reject one good part in twenty, so GOOD is one that scores near the median.
GOOD, (HOLED, HOLE) = part(5005)[0], part(5001, "hole")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("parts"), {"good": 60})


@pytest.fixture(scope="module")
def model(folder):
    return defectlab.fit(folder, false_reject_rate=0.05, settings=LIGHT)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_recipes_are_the_studys_settings():
    params = load_settings(ROOT / "params.yaml", "cpu")
    papers = params.network_papers | {"gaussians": params.gaussians}
    for name, recipe in RECIPES.items():
        apart = {"seeds", "marked"}
        studied = papers[name].variants["main"].model_dump(exclude=apart)
        assert changed_settings(recipe, {}).model_dump(exclude=apart) == studied


@pytest.mark.parametrize(
    ("good", "defective", "marked", "method"),
    [
        (60, {}, 0, "fast-detector"),
        (60, {"crack": 30}, 5, "fast-detector"),
        (60, {"crack": 30}, 30, "fast-segmenter"),
        (0, {"defect": 5}, 5, "fast-segmenter"),
        (60, {"crack": 30, "dent": 12}, 0, "fast-classifier"),
        (0, {"crack": 3, "dent": 3}, 0, "fast-classifier"),
    ],
)
def test_auto_goes_by_the_labels(good, defective, marked, method):
    assert pick(good, defective, marked)[0] == method


def test_false_rejects_on_new_parts_follow_the_rate(model, folder):
    scores = np.array([model.inspect(part(seed)[0]).score for seed in range(1000, 1300)])
    for rate in (0.05, 0.1, 0.3):
        threshold = defectlab.calibrate(model, folder, rate).model.threshold
        # The kth highest of 60 scores is itself a draw, which makes the count beta-binomial.
        above = int(61 * rate)
        low, high = stats.betabinom(300, above, 61 - above).interval(0.99)
        assert max(low, 1) <= (scores > threshold).sum() <= high
    assert defectlab.calibrate(model, folder, 0.05).model.threshold == model.threshold


def test_a_lot_is_held_out_whole(tmp_path):
    """Each lot has a mark of its own, which would look normal if any of its images were fitted."""
    for lot, number in np.ndindex(5, 4):
        image = part(10 * lot + number)[0]
        image[12 * lot : 12 * lot + 8, 20:40] = 60
        save(tmp_path / f"lots/good/lot{lot}/{number}.png", image)
        save(tmp_path / f"loose/good/{lot}-{number}.png", image)
    light = {"backbone": "resnet18", "strides": [8], "scaling": "none"}
    lots, loose = (
        defectlab.fit(tmp_path / n, "gaussians", settings=light) for n in ("lots", "loose")
    )
    assert np.median([*lots.facts.learned.values()]) > 1.2 * np.median(
        [*loose.facts.learned.values()]
    )


def test_the_bit_depth_does_not_decide(model, tmp_path, caplog):
    write(tmp_path, {"good": 60}, change=lambda image: image.astype(np.uint16) * 257)
    deep = defectlab.fit(tmp_path, settings=LIGHT)
    assert "needs 99 held-out good images, and there are 60" in caplog.text
    for image in (GOOD, HOLED):
        wide, expected = image.astype(np.uint16) * 257, model.inspect(image).score
        found = [deep.inspect(wide).score, deep.inspect(image).score, model.inspect(wide).score]
        assert found == pytest.approx([expected] * 3, rel=1e-3)


def test_the_seed_does_not_decide(folder):
    frames = [part(seed, [None, "hole", None, "scratch"][seed % 4])[0] for seed in range(100, 160)]
    models = (defectlab.fit(folder, false_reject_rate=0.05, seed=seed) for seed in (0, 1))
    first, second = ([one.inspect(frame).verdict for frame in frames] for one in models)
    assert first[1::2] == second[1::2] == ["defective"] * 30
    assert np.not_equal(first, second).sum() <= 2


def test_scores_have_no_ceiling(model):
    scores = {model.inspect(part(seed, "stain")[0]).score for seed in range(200, 220)}
    assert len(scores) == 20
    assert min(scores) > 2 * max(model.facts.learned.values())


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (np.full((64, 64), 140, np.uint8), "blank"),
        (np.random.default_rng(0).integers(139, 142, (64, 64), np.uint8), "blank"),
        (GOOD // 4, "exposure"),
        (GOOD // 4 + 190, "exposure"),
        (GOOD.astype(np.uint16) * 16, "bit range"),
        (GOOD / 255, "float64"),
        ("missing.png", "No such file"),
    ],
)
def test_what_cannot_be_judged_is_an_error(frame, cause, model):
    finding = model.inspect(frame)
    assert (finding.verdict, finding.score) == ("error", None)
    assert cause in finding.reason


def test_frames_in_memory_score_as_files_do(model, tmp_path):
    frames = HOLED, np.dstack([HOLED] * 3), Image.fromarray(HOLED).convert("P"), HOLED.T.copy().T
    assert {model.inspect(f).score for f in frames} == {
        model.inspect(save(tmp_path / "a.bmp", HOLED)).score
    }


def test_a_defect_on_a_long_strip_is_found_where_it_is(model):
    strip = part(1, size=(64, 900))[0]
    strip[28:36, 700:708] = 20
    finding = model.inspect(strip)
    worst = finding.regions[0]
    assert finding.mask.shape == strip.shape
    assert 620 < worst.x <= 704 < worst.x + worst.width < 790


def test_the_smallest_defect(model):
    area = model.inspect(HOLED).regions[0].area
    assert model.changed(smallest=area).inspect(HOLED).verdict == "defective"
    passed = model.changed(smallest=area + 1).inspect(HOLED)
    assert (passed.verdict, passed.regions, passed.mask.any()) == ("good", [], False)
    assert "smaller than" in passed.reason


def test_nothing_outside_the_region_of_interest_counts(model, tmp_path):
    def framed(image, level=0):
        return np.pad(image, ((10, 5), (30, 0)), constant_values=level)

    write(tmp_path, {"good": 60}, change=framed)
    own = defectlab.fit(tmp_path, false_reject_rate=0.05, roi=(30, 10, 64, 64), settings=LIGHT)
    found, plain = own.inspect(framed(HOLED, 255)), model.inspect(HOLED)
    assert found.score == plain.score
    np.testing.assert_array_equal(found.mask, framed(plain.mask))
    assert (found.regions[0].x, found.regions[0].y) == (
        plain.regions[0].x + 30,
        plain.regions[0].y + 10,
    )
    assert "region of interest" in own.inspect(GOOD).reason


def test_predict_writes_a_row_and_a_mask_for_each_image(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1.png", "a;=b.png", "x/零件 1.png", "x/零件 1.bmp"]
    for name, image in zip(names, (GOOD, GOOD, HOLED, part(3, "hole", (70, 90))[0]), strict=True):
        save(tmp_path / name, image)
    (tmp_path / "x/broken.png").write_bytes(b"\x89PNG")
    done = defectlab.predict(model, [*names[:2], "x", "gone.png"], "out")
    assert (done.good, done.defective, done.errors) == (2, 2, 2)
    results = {row["image"]: row for row in rows(tmp_path / "out/results.csv")}
    assert list(results) == [
        "./=1+1.png",
        "a;=b.png",
        "x/broken.png",
        names[3],
        names[2],
        "gone.png",
    ]
    for name, row in results.items():
        assert (row["model"], float(row["threshold"])) == (model.hash, model.threshold)
        if row["verdict"] == "error":
            assert row["reason"] and not row["score"]
            continue
        alone = model.inspect(name)
        assert float(row["score"]) == alone.score
        np.testing.assert_array_equal(Image.open(tmp_path / "out" / row["mask"]), 255 * alone.mask)
    regions = pd.read_csv("out/regions.csv")
    assert set(regions.image) == set(names[2:])
    text = (tmp_path / "out/results.csv").read_bytes()
    assert text.startswith(b"\xef\xbb\xbfimage,score,verdict,")
    assert b'\n"a;=b.png",' in text


def test_rows_are_on_disk_as_they_finish(model, folder, tmp_path, monkeypatch):
    judge, written = type(model).judge, []

    def watched(self, frame):
        written.append(len(rows(tmp_path / "results.csv")))
        return judge(self, frame)

    monkeypatch.setattr(type(model), "judge", watched)
    defectlab.predict(model, sorted(folder.glob("good/*"))[:3], tmp_path)
    assert written == [0, 1, 2]


def test_many_files_side_by_side_get_the_answers_of_single_ones(model, tmp_path, monkeypatch):
    monkeypatch.setattr("defectlab.inspection.report.MOST_PICTURED", 5)
    write(tmp_path / "in", {"good": 20, "hole": 10}, masks=False, start=300)
    (tmp_path / "in/good/010.png").write_bytes(b"")
    files, filters = sorted(tmp_path.glob("in/*/*")), list(warnings.filters)
    defectlab.predict(model, tmp_path / "in", tmp_path / "out")
    assert warnings.filters == filters
    for file, row in zip(files, rows(tmp_path / "out/results.csv"), strict=True):
        alone = model.inspect(file)
        assert (row["image"], row["verdict"]) == (file.as_posix(), alone.verdict)
        if alone.verdict != "error":
            assert float(row["score"]) == pytest.approx(alone.score, rel=1e-5)
            mask = Image.open(tmp_path / "out" / row["mask"])
            np.testing.assert_array_equal(mask, 255 * alone.mask)
    assert (tmp_path / "out/report.html").read_text().count("data:image/jpeg") == 2 * 5


def test_predict_loads_no_pytorch_and_no_usage_reports(model, folder, tmp_path):
    model.save(tmp_path / "model")
    program = (
        "import sys; from defectlab.cli import run; assert not run(sys.argv[1:]); "
        "print([n for n in ('torch', 'pandas', 'openvino_telemetry') if sys.modules.get(n)])"
    )
    arguments = "predict", tmp_path / "model", folder, "-o", tmp_path / "out"
    output = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    assert output.splitlines()[-1] == "[]"


def test_a_few_marks_teach_a_defect_that_good_images_alone_do_not(tmp_path):
    def dusty(seed, ribbed):
        """All parts bear glaring dust, and a defect is a faint ribbed patch."""
        image, rng = part(seed)[0], np.random.default_rng(seed)
        for y, x, side in rng.integers((4, 4, 2), (52, 52, 9), (rng.integers(1, 5), 3)):
            image[y : y + side, x : x + side] = rng.choice([20, 240])
        mask, (y, x) = np.zeros_like(image), rng.integers(10, 44, 2)
        if ribbed:
            image[y : y + 12 : 3, x : x + 12] = 0.85 * image[y : y + 12 : 3, x : x + 12]
            mask[y : y + 12, x : x + 12] = 255
        return image, mask

    for seed in range(40):
        save(tmp_path / f"good/{seed}.png", dusty(seed, False)[0])
    for seed in range(40, 46):
        for name, pixels in zip(("ribs", "masks/ribs"), dusty(seed, True), strict=True):
            save(tmp_path / f"{name}/{seed}.png", pixels)
    frames = [dusty(seed, seed % 2 == 0)[0] for seed in range(100, 300)]
    aurocs = []
    for marked in (0, 6):
        own = defectlab.fit(tmp_path, settings={"megapixels": 0.3, "marked": marked})
        assert list(own.facts.learned.values()).count(None) == marked
        aurocs.append(roc_auc_score([1, 0] * 100, [own.inspect(frame).score for frame in frames]))
    assert aurocs[1] > max(0.95, aurocs[0] + 0.25)


def test_predict_replaces_only_its_own_files_and_only_when_asked(model, tmp_path):
    first, second = (save(tmp_path / f"in/{name}.png", GOOD) for name in "ab")
    mine = save(tmp_path / "out/masks/b.png", HOLE)
    before = mine.read_bytes()
    defectlab.predict(model, first, tmp_path / "out")
    with pytest.raises(DefectlabError, match=r"results\.csv exists"):
        defectlab.predict(model, first, tmp_path / "out")
    with pytest.raises(DefectlabError, match="no earlier result"):
        defectlab.predict(model, second, tmp_path / "out", overwrite=True)
    defectlab.predict(model, save(tmp_path / "in/c.png", GOOD), tmp_path / "out", overwrite=True)
    assert sorted(path.name for path in mine.parent.iterdir()) == ["b.png", "c.png"]
    assert mine.read_bytes() == before


def test_evaluate_agrees_with_scikit_learn_and_reads_only_the_test_side(model, folder, tmp_path):
    write(tmp_path / "test", {"good": 20, "stain": 5, "scratch": 5}, start=7000)
    for path in (tmp_path / "test/scratch").iterdir():  # so that some are missed
        save(path, part(int(path.stem) + 8000)[0])
    shutil.copytree(folder, tmp_path / "train")
    found = defectlab.evaluate(model, tmp_path)
    paths = [tmp_path / name for name in found.images.name]
    findings = [model.inspect(path) for path in paths]
    truth = np.array([path.parent.name != "good" for path in paths])
    masks = [
        np.asarray(Image.open(tmp_path / "test/masks" / path.parent.name / path.name))
        if bad
        else 0 * GOOD
        for path, bad in zip(paths, truth, strict=True)
    ]
    rejected = np.array([finding.verdict == "defective" for finding in findings])
    expected = {
        "image_auroc": roc_auc_score(truth, [finding.score for finding in findings]),
        "pixel_auroc": roc_auc_score(np.ravel(masks) > 0, np.ravel([f.heat for f in findings])),
        "recall": rejected[truth].mean(),
        "false_reject_rate": rejected[~truth].mean(),
    }
    assert len(paths) == 30
    assert {name: found.metrics[name].value for name in expected} == pytest.approx(
        expected, abs=1e-3
    )
    assert all(low < high for name, (_, low, high) in found.metrics.items() if name in expected)


def test_images_that_were_learned_cannot_flatter_the_model(model, folder, caplog):
    found = defectlab.evaluate(model, folder)
    assert found.metrics["false_reject_rate"].value == pytest.approx(2 / 60)
    assert "learned from 60 of these images" in caplog.text


def test_calibrate_shows_false_rejects_against_missed_defects(model, tmp_path):
    write(tmp_path, {"good": 19, "stain": 4}, start=9000)
    scores = sorted(model.inspect(path).score for path in tmp_path.glob("good/*"))
    calibrated = defectlab.calibrate(model, tmp_path, 0.1)
    assert calibrated.model.threshold == scores[-2] != model.threshold
    assert calibrated.table.to_numpy().tolist()[:2] == [
        [0.05, scores[-1], 0, 0],
        [0.1, scores[-2], 1, 0],
    ]


def test_a_model_file_is_checked(model, tmp_path):
    model.save(path := tmp_path / "model")
    whole = path.read_bytes()
    assert hashlib.sha256(whole).hexdigest().startswith(model.hash)
    assert defectlab.load(path).hash == model.hash
    with pytest.raises(DefectlabError, match="exists"):
        model.save(path)
    assert [own.name for own in tmp_path.iterdir()] == ["model"]
    with safe_open(path, "pt") as file:
        facts = json.loads(file.metadata()["defectlab-model"].partition(" ")[2])
    assert (facts["format"], facts["threshold"]) == (1, model.threshold)
    save_file({}, tmp_path / "other")
    for content, cause in [
        (whole[:-9], "not a whole model"),
        (whole[:-9] + bytes(b ^ 1 for b in whole[-9:]), "damaged"),
        (whole.replace(b'format\\": 1', b'format\\": 2'), "has format 2"),
        ((tmp_path / "other").read_bytes(), "not a whole model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(DefectlabError, match=cause):
            defectlab.load(path)


def test_a_fit_that_cannot_fit_in_memory_is_refused_first(folder, monkeypatch):
    scarce = psutil.virtual_memory()._replace(available=2 * 10**9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: scarce)
    with pytest.raises(DefectlabError, match=r"needs about .* GB of memory, and 2\.0 GB"):
        defectlab.fit(folder, "lr-cae", settings={"batch": 5000})


def test_repeats_count_once_and_contradictions_not_at_all(tmp_path, caplog):
    write(tmp_path, {"good": 8})
    shutil.copy(tmp_path / "good/000.png", tmp_path / "good/again.png")
    save(tmp_path / "dent/mislaid.bmp", part(1)[0])
    own = defectlab.fit(tmp_path, settings=LIGHT)
    assert own.facts.calibrated_on == 7
    assert "dent/mislaid.bmp and good/001.png are the same image" in caplog.text
    again = defectlab.calibrate(own, tmp_path)
    assert (len(again.good), again.defective) == (7, [])


def test_a_network_survives_having_no_good_image_to_hold_out(tmp_path, caplog):
    write(tmp_path, {"good": 1, "hole": 4, "stain": 4}, masks=False)
    model = defectlab.fit(tmp_path, "parallel-se", settings={"steps": 2, "width": 4})
    assert (model.facts.false_reject_rate, model.threshold) == (None, np.log(2))
    assert "No good images could be held out" in caplog.text


def test_auto_does_not_keep_a_network_that_learned_nothing(tmp_path, caplog, monkeypatch):
    for key, value in LIGHT.items():
        monkeypatch.setitem(RECIPES["fast-detector"].settings, key, value)
    write(tmp_path, {"good": 30, "hole": 30})
    idle = {"steps": 1, "batch": 2, "pretrained": False}

    def no_opinion(_, images):  # a graph must read its input
        return torch.zeros(len(images), 2, 1, 1, requires_grad=True) * images.float().mean()

    monkeypatch.setattr(FastNetwork, "coarse_logits", no_opinion)
    assert defectlab.fit(tmp_path, "fast-segmenter", settings=idle).facts.method == "fast-segmenter"
    assert "tells defects from good parts poorly" in caplog.text
    assert defectlab.fit(tmp_path, settings=idle).facts.method == "fast-detector"
