"""What the names in a user's folder say: each image's label, part, side and mask."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from defectlab.data.images import GOOD
from defectlab.errors import DefectlabError

SUFFIXES = {
    *(".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
    # Not readable, but images all the same: to pass over one would leave a part unjudged.
    *(".avif", ".cr2", ".dng", ".heic", ".jp2", ".jxl", ".nef", ".raw"),
}
CLUTTER = {"__macosx", "@eadir", "$recycle.bin", ".ds_store", "thumbs.db", "desktop.ini"}
GOOD_NAMES = {GOOD, "ok", "pass", "normal", "clean", "free", "defectfree", "nodefect"}
GOOD_NAMES |= {"良品", "合格", "正常"}
ANY_DEFECT = {"bad", "ng", "nok", "fail", "defect", "defects", "defective", "不良", "不良品"}
IMAGE_FOLDERS = {"images", "image", "imgs", "img"}
MASK_FOLDERS = {"masks", "mask", "groundtruth", "gt", "annotations", "labels"}
TEST_FOLDERS = {"test", "tests", "testing", "testset"}
TRAINING_FOLDERS = {"train", "training", "trainset", "val", "valid", "validation"}
MASK_ENDING = re.compile(r"[_\-. ](mask|label|gt|seg)$", re.IGNORECASE)
NUMBERED_CLASS = re.compile(r"\d|.*(class|type|grade|defect|label|cat|level).*")

Side = Literal["train", "test", ""]


def plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def is_clutter(name: str) -> bool:
    return name.startswith("._") or name.casefold() in CLUTTER


def image_files(folder: Path, skip: set[str] | None = None) -> Iterator[Path]:
    """At any depth, in the order of their names. Folders in `skip` are not even listed."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith(".") or is_clutter(name))
            and plain(name) not in (skip or ())
            and not here.is_relative_to((here / name).resolve())  # a link back up never ends
        )
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES:
                yield Path(parent, name)


@dataclass(frozen=True)
class Entry:
    path: Path
    name: str  # its path within the folder
    side: Side
    folders: tuple[str, ...]  # those that can name a class or a part
    label: str | None = None  # absent: its mask says
    part: tuple[str, ...] = ()  # its lot, then its part, as far as folders show them
    mask: Path | None = None

    @property
    def stem(self) -> str:
        return self.path.stem.casefold()


@dataclass
class Layout:
    entries: list[Entry]
    strays: list[str] = field(default_factory=list)  # masks without an image
    notes: list[str] = field(default_factory=list)  # how names were understood


def sort_files(folder: Path, with_test: bool) -> tuple[list[Entry], list[Entry]]:
    """The images, and the masks."""
    images: list[Entry] = []
    masks: list[Entry] = []
    for path in image_files(folder, None if with_test else TEST_FOLDERS):
        within = path.relative_to(folder)
        names = {plain(name) for name in within.parent.parts}
        side: Side = "test" if names & TEST_FOLDERS else "train" if names & TRAINING_FOLDERS else ""
        neutral = IMAGE_FOLDERS | MASK_FOLDERS | TEST_FOLDERS | TRAINING_FOLDERS
        folders = tuple(name for name in within.parent.parts if plain(name) not in neutral)
        entry = Entry(path, within.as_posix(), side, folders)
        (masks if names & MASK_FOLDERS else images).append(entry)
    stems = {(entry.path.parent, entry.stem) for entry in images}
    beside = {
        entry
        for entry in images
        if (stem := MASK_ENDING.sub("", entry.stem)) != entry.stem
        and (entry.path.parent, stem) in stems
    }
    return [e for e in images if e not in beside], masks + [e for e in images if e in beside]


def refuse_twins(images: list[Entry]) -> None:
    photos = [entry for entry in images if entry.path.suffix.lower() in (".jpg", ".jpeg")]
    others = {(e.path.parent, e.stem): e for e in images if e.path.suffix.lower() == ".png"}
    if len(photos) == len(others) > 1 and all((e.path.parent, e.stem) in others for e in photos):
        raise DefectlabError(
            f"Every JPEG, such as {photos[0].name}, has a PNG of the same name, which may be its "
            "mask or a copy. Move masks to masks/, or end their names in _mask."
        )


def pair(images: list[Entry], masks: list[Entry]) -> Layout:
    """By name and subfolders. A mask in no subfolder needs a name that only one image has."""
    by_name = defaultdict(list)
    for entry in images:
        for folders in {(), tuple(map(plain, entry.folders))}:
            by_name[folders, entry.stem].append(entry)
    found: dict[Entry, Entry] = {}
    strays = []
    for mask in masks:
        own = tuple(map(plain, mask.folders))
        owners = by_name[own, mask.stem] or by_name[own, MASK_ENDING.sub("", mask.stem)]
        owners = [e for e in owners if e.side == mask.side or not (mask.side and e.side)]
        if not mask.side and len(owners) > 1:  # MVTec's ground truth is that of its test side
            owners = [e for e in owners if e.side == "test" and is_truth(mask)] or owners
        if len(owners) > 1:
            raise DefectlabError(
                f"The mask {mask.name} could belong to {owners[0].name} or {owners[1].name}. "
                "Rename one, or give masks/ the same subfolders as the images."
            )
        if not owners:
            strays.append(mask.name)
        elif found.setdefault(owners[0], mask) != mask:
            raise DefectlabError(
                f"{owners[0].name} has two masks, {found[owners[0]].name} and {mask.name}. "
                "Merge them into one."
            )
    paired = [replace(e, mask=found[e].path) if e in found else e for e in images]
    return Layout(paired, strays)


def is_truth(mask: Entry) -> bool:
    return plain(mask.name.partition("/")[0]) == "groundtruth"


def look_like_lots(names: set[str]) -> bool:
    """Names that differ only in their numbers, and do not speak of classes."""
    numbered = all(re.search(r"\d", n) and not NUMBERED_CLASS.fullmatch(plain(n)) for n in names)
    return numbered and len({re.sub(r"\d+", "", plain(name)) for name in names}) == 1


def class_depth(images: list[Entry], good: set[str]) -> int:
    """Classes lie beside the good folder; without one, below the folders that all images share."""
    depths = {n for entry in images for n, name in enumerate(entry.folders) if plain(name) in good}
    if depths:
        return min(depths)
    depth = 0
    while len({e.folders[: depth + 1] for e in images}) == 1 and all(
        len(entry.folders) > depth + 1 for entry in images
    ):
        depth += 1
    return depth


def class_folder(entry: Entry, depth: int, good: set[str]) -> int | None:
    """Which of its folders names its class."""
    names = [plain(name) for name in entry.folders]
    if goods := [n for n, name in enumerate(names) if name in good]:
        return goods[0]
    if len(names) <= depth or (entry.mask and look_like_lots({names[depth]})):
        return None
    # NG/scratch/ names a type, and NG/lot7/ a lot.
    below = set(names[depth + 1 : depth + 2])
    return depth + bool(names[depth] in ANY_DEFECT and below and not look_like_lots(below))


def read_layout(folder: Path, with_test: bool, good: str | None = None) -> Layout:
    """`good` names the folder of good images, if it has none of the usual names."""
    if not folder.is_dir():
        raise DefectlabError(f"{folder} is not a folder.")
    images, masks = sort_files(folder, with_test)
    if not images:
        outside = "" if with_test else " outside a test folder"
        raise DefectlabError(f"{folder} holds no images{outside}.")
    if not with_test and all(entry.side for entry in images):
        masks = [mask for mask in masks if mask.side or not is_truth(mask)]
    refuse_twins(images)
    layout = pair(images, masks)
    good_names = {plain(good)} if good else GOOD_NAMES
    has_good = any(plain(name) in good_names for entry in images for name in entry.folders)
    all_good = good == "." or (not has_good and plain(folder.resolve().name) in good_names)
    if good and not (has_good or all_good):
        raise DefectlabError(f"{folder} has no folder of images named {good}.")
    depth = class_depth(images, good_names)
    tops = {entry.folders[depth] for entry in images if len(entry.folders) > depth}
    only_parts = all_good or (not has_good and (not tops or look_like_lots(tops)))
    if only_parts and tops:
        layout.notes.append(f"Subfolders such as {min(tops)}/ count as parts or lots, not classes.")

    spelling: dict[str, str] = {}
    for number, entry in enumerate(layout.entries):
        names = [plain(name) for name in entry.folders]
        place = None if only_parts else class_folder(entry, depth, good_names)
        if place is not None:
            name, part = entry.folders[place], names[:depth] + names[place + 1 :]
            label = GOOD if names[place] in good_names else spelling.setdefault(names[place], name)
            layout.entries[number] = replace(entry, label=label, part=tuple(part))
        elif masks and not all_good:
            layout.entries[number] = replace(entry, part=tuple(names))
        elif only_parts:
            layout.entries[number] = replace(entry, label=GOOD, part=tuple(names))
        else:
            raise DefectlabError(f"{entry.name} lies outside the class folders. Move it into one.")
    return layout
