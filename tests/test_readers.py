from collections import Counter

import numpy as np
import pytest
from PIL import Image

import layouts
from defectlab.data.fetch import fetch
from defectlab.data.prepare import prepare
from defectlab.data.sets import SOURCES
from defectlab.data.settings import DataSettings
from defectlab.data.sources import content_checksum
from defectlab.errors import DefectlabError

BLANK = np.zeros((256, 1600), np.uint8)


def severstal_masks(folder, table):
    for name in "ab":
        layouts.save(folder / f"train_images/{name}.jpg", BLANK)
    (folder / "train.csv").write_bytes(table.encode())
    return [sample.mask() for sample in SOURCES["severstal"].samples(folder)]


@pytest.mark.parametrize(
    "table",
    [
        "ImageId,ClassId,EncodedPixels\na.jpg,1,1 2 256 2\na.jpg,4,409600 1\n",
        '\ufeffImageId,ClassId,EncodedPixels\r\n"a.jpg",1,1 2 256 2\r\n\r\na.jpg, 4,409600 1\r\n,,',
        "ImageId_ClassId,EncodedPixels\na.jpg_1,1 2 256 2\na.jpg_2,\na.jpg_3,\na.jpg_4,409600 1\n"
        "b.jpg_1,\nb.jpg_2,\nb.jpg_3,\nb.jpg_4,\n",
    ],
)
def test_severstal_runs_go_down_the_columns_from_one(table, tmp_path):
    marked, clean = severstal_masks(tmp_path, table)
    found = {(y, x): marked[y, x] for y, x in np.argwhere(marked).tolist()}
    assert found == {(0, 0): 1, (1, 0): 1, (255, 0): 1, (0, 1): 1, (255, 1599): 4}
    assert not clean.any()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c.jpg,1,1 2", "no image 'c.jpg'"),
        ("a.jpg,5,1 2", "class 5"),
        ("a.jpg,1,409600 2", "outside"),
        ("a.jpg,1,0 2", "outside"),
        ("a.jpg,1,1 2 3", "pairs"),
        ("a.jpg;1;1 2", "3 cells"),
    ],
)
def test_severstal_names_a_bad_line(row, cause, tmp_path):
    with pytest.raises(DefectlabError, match=f"line 2: .*{cause}"):
        severstal_masks(tmp_path, f"ImageId,ClassId,EncodedPixels\n{row}")


def test_crack_forest_counts_faint_cracks_but_not_enclosed_pavement(tmp_path):
    layouts.crack_forest(tmp_path)
    samples = SOURCES["crack-forest"].samples(tmp_path)
    assert len(samples) == 8
    assert samples[0].mask()[0, :3].tolist() == [0, 1, 0]


def test_kolektor_masks_are_read_by_index(tmp_path):
    layouts.save(tmp_path / "kos01/Part0.jpg", BLANK[:1, :3])
    mask = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    mask.putpalette([0, 0, 0, 255, 255, 255, 0, 0, 0, 9, 9, 9])
    mask.save(tmp_path / "kos01/Part0_label.bmp")
    (sample,) = SOURCES["kolektor-sdd"].samples(tmp_path)
    assert (sample.part, sample.mask().tolist()) == ("kos01", [[0, 1, 1]])


def test_magnetic_tiles_are_joined_by_exposure_and_by_frame(tmp_path):
    shots = [("Free", 1, 900), ("Free", 2, 1200), ("Crack", 3, 1220), ("Free", 1, 5000)]
    for kind, exposure, frame in shots:
        stem = tmp_path / f"MT_{kind}/Imgs/exp{exposure}_num_{frame}"
        layouts.save(stem.with_suffix(".jpg"), BLANK[:1, :3])
        layouts.save(stem.with_suffix(".png"), np.uint8([[0, 100, 200]]) * (kind != "Free"))
    (tmp_path / "MT_Free/Imgs/._exp1_num_900.jpg").write_bytes(b"a Mac's leftovers")
    samples = SOURCES["magnetic-tile"].samples(tmp_path)
    assert Counter(s.part for s in samples) == {"exp1_num_900": 3, "exp1_num_5000": 1}
    assert (samples[0].label, samples[0].mask().tolist()) == ("crack", [[0, 0, 3]])


def test_elpv_has_its_makers_counts(tmp_path):
    fetch(SOURCES["elpv"], tmp_path / "raw", tmp_path)
    labels = Counter(sample.label for sample in SOURCES["elpv"].samples(tmp_path / "raw"))
    assert labels == {"good": 1508, "doubtful": 401, "defective": 715}


def test_generated_data_is_seeded(tmp_path):
    source = SOURCES["generated-tile"]
    for name in "ab":
        fetch(source, tmp_path / name, tmp_path)
    first, second = (source.samples(tmp_path / name) for name in "ab")
    assert content_checksum(first) == content_checksum(second)
    assert {sample.mask().max() for sample in first} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(BLANK[:9, :9], "but its mask"), (BLANK[:200, :200] + 255, "holds 255"), (None, "readable")],
)
def test_a_mask_that_cannot_be_right_is_named(mask, cause, tmp_path):
    layouts.neu_seg(tmp_path)
    path = tmp_path / "top/annotations/test/0.png"
    path.unlink()
    if mask is not None:
        layouts.save(path, mask)
    settings = DataSettings(set="neu-seg", size=[64, 64], test=0.2, folds=3)
    with pytest.raises(DefectlabError, match=rf"test/0\..*{cause}"):
        prepare(settings, tmp_path, tmp_path / "arrays", tmp_path / "split")
