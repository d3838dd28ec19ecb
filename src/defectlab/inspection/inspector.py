"""A fitted model, and its judgement of one frame."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from defectlab.data.frames import Frame, as_frame, frame_of, read_frame
from defectlab.data.images import GOOD, Pixels
from defectlab.errors import BadImage, DefectlabError
from defectlab.evaluation.pixels import Map
from defectlab.inspection.graphs import Compiled, Tensors
from defectlab.inspection.modelfile import Facts, packed, unpacked
from defectlab.inspection.options import RUNTIMES
from defectlab.inspection.outputs import writing
from defectlab.inspection.regions import Region, outlined, regions_of
from defectlab.training.memory import keep_freed_memory

Verdict = Literal["good", "defective", "error"]
Where = str | PathLike[str]
HASH_DIGITS = 16


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    score: float | None = None  # absent after an error
    label: str = ""  # its class; empty if the model has none
    reason: str = ""  # for an error, or for passing a score above the threshold
    regions: list[Region] = field(default_factory=list)  # worst first
    mask: Pixels | None = field(default=None, repr=False)  # class numbers, at the frame's size
    heat: Map | None = field(default=None, repr=False)  # of the region of interest, at working size


@dataclass(frozen=True, repr=False)
class Inspector:
    facts: Facts
    tensors: Tensors
    engine: Callable[[Map], tuple[Map, Pixels]]  # from a tile to its scores and classes

    def __post_init__(self) -> None:
        keep_freed_memory()

    def __repr__(self) -> str:
        return f"<defectlab model: {self.facts.method}, threshold {self.threshold:.6g}>"

    @property
    def threshold(self) -> float:
        return self.facts.threshold

    @property
    def classes(self) -> list[str]:
        return self.facts.classes

    @cached_property
    def hash(self) -> str:
        """The start of its file's SHA-256."""
        return sha256(packed(self.facts, self.tensors)).hexdigest()[:HASH_DIGITS]

    def save(self, path: Where, overwrite: bool = False) -> None:
        with writing(Path(path), overwrite) as scratch:
            scratch.write_bytes(packed(self.facts, self.tensors))

    def changed(self, **facts: object) -> Inspector:
        return replace(self, facts=Facts.model_validate(dict(self.facts) | facts))

    def side_by_side(self) -> tuple[Inspector, int]:
        """For many frames: the model as it judges most in a second, and from how many threads."""
        if not isinstance(self.engine, Compiled):
            return self, 1
        engine = Compiled(self.tensors, side_by_side=True)
        return replace(self, engine=engine), engine.streams

    def maps(self, levels: Map) -> tuple[Map, Pixels]:
        """Tile by tile: memory stays flat, and no score can depend on a batch."""
        framing = self.facts.framing
        if levels.shape[:2] == framing.tile:
            return self.engine(levels)
        found = zip(*map(self.engine, framing.tiles(levels)), strict=True)
        heat, kinds = (framing.joined(own, levels.shape) for own in found)
        return heat, kinds

    def inspect(self, image: Where | ArrayLike | Image.Image) -> Finding:
        """Judge a file, or a frame in memory: uint8 or uint16, grey or RGB with channels last.

        What cannot be judged gives the verdict `error`, and raises nothing.
        """
        try:
            if isinstance(image, Image.Image):
                return self.judge(frame_of(image))
            is_file = isinstance(image, str | PathLike)
            return self.judge(read_frame(Path(image)) if is_file else as_frame(image))  # type: ignore[arg-type]
        except BadImage as error:
            return Finding("error", reason=str(error))

    def judge(self, frame: Frame) -> Finding:
        facts, framing = self.facts, self.facts.framing
        levels = framing.levels(frame)
        if reason := facts.exposure.reason(levels):
            raise BadImage(reason)
        heat, kinds = self.maps(levels)
        if not np.isfinite(score := float(heat.max())):
            raise BadImage("its score is not a number")
        mask, good = np.zeros(frame.shape[:2], np.uint8), GOOD if facts.classes else ""
        if score <= facts.threshold:
            return Finding("good", score, good, mask=mask, heat=heat)
        rim = min(facts.pixel_threshold, facts.threshold)
        regions, mask[framing.cut] = regions_of(
            outlined(heat, facts.threshold, rim, facts.blurred),
            heat,
            kinds,
            facts.classes,
            framing.inside(frame.shape),
            framing.roi[:2] if framing.roi else (0, 0),
            facts.smallest,
        )
        if facts.smallest and not regions:
            reason = f"every region is smaller than {facts.smallest} pixels"
            return Finding("good", score, good, reason, mask=mask, heat=heat)
        label = regions[0].label if regions else ""
        return Finding("defective", score, label, "", regions, mask, heat)


def load(path: Where, runtime: str = RUNTIMES[0]) -> Inspector:
    """Open a model file. It needs no network, and runs no code from the file."""
    if runtime not in RUNTIMES:
        raise DefectlabError(f"Unknown runtime {runtime!r}; allowed: {', '.join(RUNTIMES)}.")
    facts, tensors, digest = unpacked(Path(path))
    if runtime == "pytorch":
        from defectlab.inspection.scorers import Plain  # importing PyTorch takes seconds

        model = Inspector(facts, tensors, Plain(facts, tensors))
    else:
        model = Inspector(facts, tensors, Compiled(tensors))
    vars(model)["hash"] = digest[:HASH_DIGITS]
    return model
