"""From a trained scorer to the tensors of a model file: its weights, and its graph."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn

from defectlab.data.images import Size
from defectlab.inspection.graphs import CONSTANTS, LAYERS, TILE, Tensors, ov


class Weightless(nn.Module):
    """Takes the weights as inputs, so that a model file holds them only once."""

    def __init__(self, scorer: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.scorer, self.places = scorer, []
        for owner, _, leaf in (name.rpartition(".") for name in names):
            self.places.append((scorer.get_submodule(owner), leaf))
            delattr(*self.places[-1])

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        for place, weight in zip(self.places, inputs[1:], strict=True):
            setattr(*place, weight)
        heat, kinds = self.scorer(inputs[0])
        return heat, kinds


def traced(scorer: nn.Module, tile: Size, channels: int) -> Tensors:
    """The scorer is used up."""
    state = scorer.cpu().eval().requires_grad_(False).state_dict()
    weights = {name: own.contiguous() for name, own in state.items()}
    floats = {name: own for name, own in weights.items() if own.is_floating_point() and own.ndim}
    inputs = torch.zeros(1, *tile, channels), *floats.values()
    with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as name:
        program = torch.export.export(Weightless(scorer, list(floats)), inputs)
        graph = ov.convert_model(program, input=[own.shape for own in inputs])
        for given, label in zip(graph.get_parameters(), [TILE, *floats], strict=True):
            given.set_friendly_name(label)
        ov.save_model(graph, Path(name, LAYERS), compress_to_fp16=False)
        stored = {part: np.fromfile(Path(name, part), np.uint8) for part in (LAYERS, CONSTANTS)}
    return {name: own.numpy() for name, own in weights.items()} | stored
