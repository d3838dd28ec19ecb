"""Reading every file of a user's folder once: its facts, its classes, and what is wrong with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from defectlab.data.duplicates import Prints, fingerprint
from defectlab.data.frames import Frame, frame_digest, read_frame
from defectlab.data.images import GOOD, Pixels
from defectlab.data.layouts import Entry, Layout, plain
from defectlab.data.masks import FULL, code_name, read_mask
from defectlab.errors import BadImage, DefectlabError
from defectlab.progress import log, progress

ONE_CLASS = "defect"
MOST_CLASSES = 255
UNLIKE = 12  # times less contrast, or higher values, than its class typically has


class Fault(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Seen:
    entry: Entry
    size: tuple[int, int]
    channels: int
    deep: bool  # stored in 16 bits
    span: tuple[int, int]  # of all but its most extreme pixels
    highest: int
    digest: str
    thumbnail: Prints
    codes: tuple[int, ...] = ()  # in its mask
    soft: bool = False
    covered: float = 0  # the share of its pixels that are marked


def look_at(entry: Entry, frame: Frame) -> Seen:
    height, width, channels = frame.shape
    sparse = frame[:: 1 + height // 128, :: 1 + width // 128]
    low, high = np.quantile(sparse, [0.001, 0.999]).astype(int).tolist()
    highest, deep = int(frame.max()), frame.itemsize > 1
    shallow = (frame // (1 + highest // 256)).astype(np.uint8) if deep else frame
    thumbnail = fingerprint(shallow if channels > 1 else shallow[..., 0])
    digest = frame_digest(frame)
    return Seen(entry, (height, width), channels, deep, (low, high), highest, digest, thumbnail)


def with_mask(seen: Seen, path: Path) -> Seen:
    drawn = read_mask(path)
    if drawn.codes.shape != seen.size:
        turned = ", so one of them was turned; a mask must fit its image as EXIF sets it upright"
        turned *= drawn.codes.shape == seen.size[::-1]
        sizes = (f"{width}×{height}" for height, width in (drawn.codes.shape, seen.size))
        raise BadImage("it has {} pixels and its image {}".format(*sizes) + turned)
    if seen.entry.label == GOOD and drawn.used:
        raise BadImage("it marks a defect in a good image; a mask is black where there is none")
    covered = np.count_nonzero(drawn.codes) / drawn.codes.size
    return replace(seen, codes=tuple(drawn.used), soft=drawn.soft, covered=covered)


@dataclass
class Survey:
    folder: Path
    images: list[Seen] = field(default_factory=list)
    unreadable: list[Fault] = field(default_factory=list)
    bad_masks: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    code_names: dict[int, str] = field(default_factory=dict)  # where masks give the classes

    def classes_in(self, seen: Seen) -> list[str]:
        if label := seen.entry.label:
            return [] if label == GOOD else [label]
        return sorted({self.code_names[code] for code in seen.codes})

    @cached_property
    def classes(self) -> list[str]:
        """Of defects. A mask's number n means the nth."""
        named = {name for seen in self.images if seen.entry.label for name in self.classes_in(seen)}
        return list(dict.fromkeys([*self.code_names.values(), *sorted(named)]))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Line n is about `images[n]`."""
        labels = ["+".join(self.classes_in(seen)) or GOOD for seen in self.images]
        columns: dict[str, Any] = {
            "name": [seen.entry.name for seen in self.images],
            "side": [seen.entry.side for seen in self.images],
            "digest": [seen.digest for seen in self.images],
            "label": labels,
            "defective": [label != GOOD for label in labels],
            "marked": [bool(seen.codes) for seen in self.images],
        }
        return pd.DataFrame(columns)

    def mask(self, seen: Seen) -> Pixels:
        mask = np.zeros(seen.size, np.uint8)
        if seen.codes and seen.entry.mask:
            codes = read_mask(seen.entry.mask).codes
            for code in seen.codes:
                name = seen.entry.label or self.code_names[code]
                mask[codes == code] = 1 + self.classes.index(name)
        return mask

    def checked(self) -> Survey:
        """A wrong mask would teach or score wrongly, so it stops the work. A bad image does not."""
        if self.bad_masks:
            name, reason = self.bad_masks[0]
            more = len(self.bad_masks) - 1
            raise DefectlabError(
                f"{name}: {reason}." + f" `defectlab audit` lists {more} more." * bool(more)
            )
        if not self.images:
            name, reason = self.unreadable[0]
            raise DefectlabError(f"No image in {self.folder} can be used. {name}: {reason}.")
        if len(self.classes) > MOST_CLASSES:
            raise DefectlabError(f"{self.folder} has more than {MOST_CLASSES} classes.")
        for name, reason in self.unreadable:
            log.warning("Left out %s: %s.", name, reason)
        for note in self.notes:
            log.warning(note)
        return self


def set_aside_odd_frames(found: Survey) -> None:
    """One lens-cap frame among the good ones would set the threshold, and teach that it is fine."""
    facts = pd.DataFrame(
        [(s.entry.label or "", s.deep, s.span[1] - s.span[0], s.span[1]) for s in found.images],
        columns=["label", "deep", "contrast", "top"],
    )
    typical = facts.groupby(["label", "deep"]).transform("median")
    flat = (UNLIKE * facts.contrast < typical.contrast) & (facts.label != "")
    deeper = facts.deep & (facts.top > UNLIKE * typical.top) & (facts.label == GOOD)
    kept = []
    for seen, is_flat, is_deeper in zip(found.images, flat, deeper, strict=True):
        if is_flat or is_deeper:
            fault = "it is nearly blank" if is_flat else "it is far too bright"
            reason = f"{fault} beside the others of its class, or of another bit depth"
            found.unreadable.append(Fault(seen.entry.name, reason))
        else:
            kept.append(seen)
    found.images = kept


def name_codes(found: Survey, known: Sequence[str]) -> None:
    masked = [seen for seen in found.images if seen.entry.mask]
    labels = {seen.entry.label for seen in found.images}
    if GOOD not in labels and 5 * sum(not seen.codes for seen in masked) > len(masked):
        # So many empty masks mean that the folders are no types of defect.
        found.images = [
            replace(s, entry=replace(s.entry, label=None, part=tuple(map(plain, s.entry.folders))))
            for s in found.images
        ]
    marked = [seen for seen in masked if seen.codes]
    if marked and np.median([seen.covered for seen in marked]) > 0.8:
        reason = "it and most others are nearly all marked; a mask is black where all is well"
        found.bad_masks.append(Fault(f"The mask of {marked[0].entry.name}", reason))
    deciding = [seen for seen in found.images if not seen.entry.label]
    for seen in deciding:
        if not seen.entry.mask:
            reason = "it has no mask; if it is good, give it an empty one or move it to good/"
            found.bad_masks.append(Fault(seen.entry.name, reason))
    codes = sorted({code for seen in deciding for code in seen.codes})
    numbered = len(codes) > 1 and not set(codes) <= set(FULL)
    if numbered and (soft := [seen for seen in deciding if seen.soft and seen.codes]):
        reason = "it is soft-edged or JPEG while others hold several classes, so its own is unclear"
        found.bad_masks.append(Fault(f"The mask of {soft[0].entry.name}", reason))
    numbered = numbered or all(code_name(code) in known for code in codes)
    found.code_names = {code: code_name(code) if numbered else ONE_CLASS for code in codes}


def survey(folder: Path, layout: Layout, known: Sequence[str] = ()) -> Survey:
    """`known` are the classes of a model that the folder is meant for."""
    found = Survey(folder, notes=list(layout.notes))
    for entry in progress(layout.entries, "reading"):
        try:
            frame = read_frame(entry.path)
            if frame.min() == frame.max():
                raise BadImage("it is blank")
        except BadImage as error:
            found.unreadable.append(Fault(entry.name, str(error)))
            continue
        seen = look_at(entry, frame)
        try:
            found.images.append(with_mask(seen, entry.mask) if entry.mask else seen)
        except BadImage as error:
            found.bad_masks.append(Fault(f"The mask of {entry.name}", str(error)))
    if found.images:
        set_aside_odd_frames(found)
    name_codes(found, known)
    if strays := layout.strays:
        found.notes.append(f"Masks that match no image: {len(strays)}, such as {strays[0]}.")
    unmarked = [s.entry.name for s in found.images if found.classes_in(s) and not s.codes]
    if unmarked and any(seen.codes for seen in found.images):
        found.notes.append(
            f"Defective images with no mask, or an empty one: {len(unmarked)}, such as "
            f"{unmarked[0]}. They count as whole images only."
        )
    return found
