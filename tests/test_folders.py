"""What users' folders mean, and what the audit finds in them."""

import shutil

import numpy as np
import pandas as pd
import pytest

import defectlab
from defectlab import DefectlabError
from defectlab.data.groups import grouped
from defectlab.data.layouts import read_layout
from defectlab.data.survey import survey
from parts import part, save, tree, write


def surveyed(folder, with_test=True, good=None):
    return survey(folder, read_layout(folder, with_test, good)).checked()


def meaning(folder, **options):
    """For each image in the order of names: its label, any part, and a star if it is marked."""
    found = surveyed(folder, **options)
    lines = zip(found.table.name, found.table.label, found.images, strict=True)
    return " ".join(
        "/".join([label, *seen.entry.part]) + "*" * bool(seen.codes)
        for _, label, seen in sorted(lines, key=lambda line: line[0])
    )


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a.png b.JPG", "good good"),
        ("lot1/a.png lot2/a.png", "good/lot1 good/lot2"),
        ("Good/a.png dent/a.png", "good dent"),
        ("NG/a.png OK/monday/a.png", "NG good/monday"),
        ("NG/dent/a.png NG/lot7/a.png OK/a.png", "dent NG/lot7 good"),
        ("划痕/一.png 良品/一.png", "划痕 good"),
        ("dent/a.png dent/b.png good/a.png masks/dent/B_mask.bmp", "dent dent* good"),
        ("dent/b.png good/a.png masks/b.png", "dent* good"),
        ("lot1/dent/a.png lot1/good/a.png", "dent/lot1 good/lot1"),
        ("dent/a.png rust/a.png", "dent rust"),
        ("class1/a.png class2/a.png", "class1 class2"),
        ("0/a.png 1/a.png", "0 1"),
        ("all/dent/a.png all/rust/a.png", "dent/all rust/all"),
        ("images/10.jpg images/9.jpg masks/9.png masks/10.png", "good defect*"),
        ("good/a.png images/b.png masks/b.png", "good defect*"),
        ("images/x/0.png images/x/1.png masks/x/0.png masks/x/1.png", "good/x defect/x*"),
        ("images/test/1.jpg images/train/1.jpg annotations/test/1.png annotations/train/1.png",
            "defect* defect*"),
        ("kos1/0.jpg kos1/0_label.bmp kos2/1.jpg kos2/1_label.bmp", "good/kos1 defect/kos2*"),
        ("ground_truth/dent/1_mask.png test/dent/1.png test/good/1.png train/good/1.png",
            "dent* good good"),
    ],
)  # fmt: skip
def test_layouts(names, expected, tmp_path):
    assert meaning(tree(tmp_path, names)) == expected


def test_the_good_folder_can_be_named(tmp_path):
    tree(tmp_path / "parts", "dent/a.png heil/a.png")
    assert meaning(tmp_path / "parts", good="Heil") == "dent good"
    assert meaning(tmp_path / "parts", good=".") == "good/dent good/heil"
    assert meaning(tree(tmp_path / "OK", "monday/a.png")) == "good/monday"


def test_clutter_is_passed_over_and_links_cannot_loop(tmp_path):
    tree(tmp_path, "good/a.png .ipynb_checkpoints/b.png __MACOSX/good/c.png")
    for name in ("Thumbs.db", ".DS_Store", "._a.png", "notes.txt"):
        (tmp_path / "good" / name).write_bytes(b"clutter")
    (tmp_path / "good" / "again").symlink_to(tmp_path)
    found = surveyed(tmp_path)
    assert (found.table.name.tolist(), found.unreadable) == (["good/a.png"], [])


def test_without_the_test_side_none_of_it_is_opened(tmp_path):
    tree(tmp_path, "train/good/1.png ground_truth/dent/1_mask.png")
    for name in ("test/dent/1.png", "train/good/Test/2.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(b"would be reported as unreadable")
    found = surveyed(tmp_path, with_test=False)
    assert (found.table.name.tolist(), found.unreadable) == (["train/good/1.png"], [])
    assert found.notes == []


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("", "holds no images"),
        ("a.png good/b.png", "a.png lies outside the class folders"),
        ("images/1.png images/2.png masks/1.png", "images/2.png: it has no mask"),
        ("dent/1.png rust/1.png masks/1.png", "could belong to dent/1.png or rust/1.png"),
        ("images/1.png masks/1.png masks/1_mask.png", "has two masks"),
        ("good/1.png masks/good/1.png", "marks a defect in a good image"),
        ("x/1.jpg x/1.png x/2.jpg x/2.png", "may be its mask"),
    ],
)
def test_an_ambiguous_folder_names_the_cause(names, cause, tmp_path):
    with pytest.raises(DefectlabError, match=cause):
        surveyed(tree(tmp_path, names))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda mask: 255 - mask, "nearly all marked"), (np.transpose, "one of them was turned")],
)
def test_masks_that_would_teach_wrongly_stop_the_work(change, cause, tmp_path):
    image, mask = part(0, "hole", (40, 56))
    save(tmp_path / "images/a.png", image)
    save(tmp_path / "masks/a.png", change(mask))
    with pytest.raises(DefectlabError, match=cause):
        surveyed(tmp_path)


def test_masks_give_classes_only_where_they_differ(tmp_path):
    def classes(*values):
        for number, value in enumerate(values):
            image, mask = part(number, "hole")
            save(tmp_path / f"images/{number}.png", image)
            save(tmp_path / f"masks/{number}.png", mask // 255 * value)
        found = surveyed(tmp_path)
        return found.classes, [int(found.mask(seen).max()) for seen in found.images]

    assert classes(1, 255, 0) == (["defect"], [1, 1, 0])
    assert classes(7, 2, 0) == (["class-2", "class-7"], [2, 1, 0])


def test_frames_that_would_spoil_a_fit_are_set_aside(tmp_path):
    write(tmp_path, {"good": 8}, change=lambda image: image.astype(np.uint16) * 16)
    rng = np.random.default_rng(0)
    save(tmp_path / "good/cap.png", rng.integers(9, size=(64, 64), dtype=np.uint16))
    save(tmp_path / "good/deeper.png", part(99)[0].astype(np.uint16) * 257)
    assert [fault.name for fault in surveyed(tmp_path).unreadable] == [
        "good/cap.png",
        "good/deeper.png",
    ]


def test_groups_are_the_strictest_that_leave_enough(tmp_path):
    def groups(folder):
        found = surveyed(folder)
        return pd.factorize(grouped(found.images, found.table.defective).groups)[0].tolist()

    assert groups(tree(tmp_path / "a", "l1/p1/a.png l1/p2/a.png l2/p1/a.png l2/p2/a.png")) == [
        0,
        0,
        1,
        1,
    ]
    one_lot = "good/l/p1/a.png good/l/p1/b.png good/l/p2/a.png good/l/p3/a.png"
    assert groups(tree(tmp_path / "b", one_lot)) == [0, 0, 1, 2]
    tree(tmp_path / "c", "1.png 2.png 3.png")
    save(tmp_path / "c/4.png", np.rot90(part(1, "hole")[0]) // 2)
    assert groups(tmp_path / "c") == [0, 1, 2, 0]
    for number in range(4):  # as well-aligned parts look
        save(tmp_path / f"d/{number}.png", part(0)[0] // 2 + part(1 + number)[0] // 20)
    assert groups(tmp_path / "d") == [0, 1, 2, 3]


def test_the_audit_finds_what_was_planted(tmp_path):
    root = defectlab.sample(tmp_path / "parts")
    assert defectlab.audit(root).sound
    (root / "train/good/broken.png").write_bytes(b"no image")
    save(root / "train/masks/hole/000.png", np.zeros((5, 5), np.uint8))
    save(root / "train/good/lot1/a.png", part(1)[0])
    save(root / "test/good/lot1/b.png", part(2)[0])
    save(root / "test/good/flipped.png", np.fliplr(part(1)[0]))
    shutil.copy(root / "train/good/001.png", root / "train/good/again.png")
    found = defectlab.audit(root)
    assert [fault.name for fault in found.unreadable] == ["train/good/broken.png"]
    assert [fault.name for fault in found.bad_masks] == ["The mask of train/hole/000.png"]
    assert sorted(found.copies) == [
        ["test/good/flipped.png", "train/good/lot1/a.png"],
        ["train/good/001.png", "train/good/again.png"],
    ]
    assert sorted(found.leaks) == [
        ["test/good/flipped.png", "train/good/lot1/a.png"],
        ["test/good/lot1/b.png", "train/good/lot1/a.png"],
    ]
    assert "train good: 102" in str(found)
    assert "64×64 (3)" in str(found)
