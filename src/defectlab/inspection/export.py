"""A model as one ONNX graph, from a frame's raw values to its verdict."""

import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.frames import check_size
from defectlab.data.images import Size
from defectlab.errors import BadImage, DefectlabError
from defectlab.inspection.inspector import Inspector, Where
from defectlab.inspection.outputs import writing
from defectlab.inspection.scorers import rebuilt
from defectlab.progress import log

OPSET = 18  # the first whose Resize has antialiasing
OUTPUTS = ("verdict", "score", "label", "map", "classes")
GOOD, DEFECTIVE, ERROR = range(3)
MOST_TILES = 64  # they pass through the graph together, so its memory grows with them


class Graph(nn.Module):
    def __init__(self, model: Inspector, size: Size) -> None:
        super().__init__()
        self.facts, self.scorer = model.facts, rebuilt(model.facts, model.tensors)
        framing = self.facts.framing
        self.working = framing.working_size(size)
        # The lengths of each side that come to the same working size.
        self.sides = [
            (low, high) if low <= side <= high else (side, side)
            for side, (low, high) in zip(framing.inside(size), framing.stretched, strict=True)
        ]

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        facts, framing = self.facts, self.facts.framing
        inside = image.float()[framing.cut]
        planes = inside.permute(2, 0, 1)[None]
        planes = functional.interpolate(planes, self.working, mode="bilinear", antialias=True)[0]
        levels = torch.stack(framing.graded(planes.unbind(), framing.depth.deep), dim=2)
        found = self.scorer(torch.stack(framing.tiles(levels)))
        heat, kinds = (framing.joined(own.unbind(), self.working, torch.cat) for own in found)
        sides = torch.stack([torch.full((), side, dtype=torch.int64) for side in inside.shape[:2]])
        low, high = torch.tensor(self.sides).unbind(1)
        score = heat.max()
        faults = [
            torch.stack([*facts.exposure.faults(levels), score.isnan()]),
            sides < low,
            sides > high,
        ]
        verdict = torch.where(torch.cat(faults).any(), ERROR, (score > facts.threshold).long())
        label = kinds.flatten().long().gather(0, heat.argmax()[None])[0] * (verdict == DEFECTIVE)
        return verdict, score, label, heat, kinds


def export(
    model: Inspector, path: Where, *, size: Sequence[int] | None = None, overwrite: bool = False
) -> None:
    """`size` is the frames' width and height; by default, those typical of the fit."""
    facts, framing = model.facts, model.facts.framing
    height, width = (size[1], size[0]) if size else framing.size
    try:
        check_size(height, width)
        graph = Graph(model, (height, width)).eval()
    except BadImage as error:
        raise DefectlabError(f"A frame of that size cannot be judged: {error}.") from None
    if (tiles := framing.tile_count((height, width))) > MOST_TILES:
        raise DefectlabError(
            f"Frames of {width}×{height} take {tiles} tiles, and a graph holds up to {MOST_TILES}. "
            "Export for a smaller --size, and pass such frames in pieces."
        )
    kind = torch.uint16 if framing.depth.deep else torch.uint8
    example = torch.zeros(height, width, framing.channels, dtype=kind)
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with writing(Path(path), overwrite) as scratch, warnings.catch_warnings(action="ignore"):
        log.info("Tracing the model, which can take a minute.")
        program = torch.onnx.export(
            graph,
            (example,),
            input_names=["image"],
            output_names=OUTPUTS,
            opset_version=OPSET,
            dynamic_shapes=[{0: "height", 1: "width"}],
            verbose=False,
        )
        assert program is not None
        # The exporter notes the source line behind each node, with the paths of this machine.
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()
        program.model.graph.metadata_props.clear()
        about = facts.model_dump(include={"method", "threshold", "classes", "smallest"})
        about |= {"model": model.hash, "roi": framing.roi, "white": framing.depth.white}
        about |= dict(zip(("heights", "widths"), graph.sides, strict=True))
        program.model.metadata_props["defectlab"] = json.dumps(about)
        program.save(scratch, external_data=False)
    heights, widths = (f"{low} to {high}" if low < high else low for low, high in graph.sides)
    sizes = f"that hold {framing.roi}" if framing.roi else f"{widths} wide and {heights} high"
    log.info(
        f"The graph takes upright {'RGB' if framing.channels > 1 else 'grey'} frames {sizes}, as "
        f"{str(kind).removeprefix('torch.')} (height, width, {framing.channels}). "
        "Its verdict is 0 for good, 1 for defective and 2 for error."
    )
    if facts.smallest:
        log.warning(f"The graph also rejects regions under {facts.smallest} pixels; drop them.")
