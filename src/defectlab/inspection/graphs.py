"""The fast path: a scorer as an OpenVINO graph, which starts and runs without PyTorch."""

import sys
import threading
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from defectlab.data.images import Pixels
from defectlab.errors import DefectlabError

# OpenVINO reports its use, from its import on, unless this module is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
ov: Any = import_module("openvino")

Tensors = dict[str, NDArray[Any]]  # a scorer's weights, and its graph under these two names
LAYERS, CONSTANTS = "graph.xml", "graph.bin"
TILE = "tile"  # the graph's other inputs are named for the weights
MOST_STREAMS = 8


def weights_of(tensors: Tensors) -> Tensors:
    return {name: own for name, own in tensors.items() if name not in (LAYERS, CONSTANTS)}


class Compiled:
    """Scores a tile on all cores or, `side_by_side`, on a share of them for each calling thread."""

    def __init__(self, tensors: Tensors, side_by_side: bool = False) -> None:
        self.tensors, self.side_by_side, self.threads = tensors, side_by_side, threading.local()

    @cached_property
    def program(self) -> Any:
        core = ov.Core()
        try:
            graph = core.read_model(*(self.tensors[name].tobytes() for name in (LAYERS, CONSTANTS)))
        except RuntimeError:
            raise DefectlabError(
                f"OpenVINO {ov.__version__} cannot read this model's graph. Upgrade it, or use "
                "the runtime pytorch."
            ) from None
        for given in graph.get_parameters():
            if (name := given.get_friendly_name()) != TILE:
                weight = ov.op.Constant(ov.Tensor(self.tensors[name], shared_memory=True))
                given.output(0).replace(weight.output(0))
                graph.remove_parameter(given)
        options = {
            # In bfloat16 a score, and so a verdict, would depend on the processor.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,  # two programs would be pinned to the same cores
            "NUM_STREAMS": min(psutil.cpu_count(False) or 1, MOST_STREAMS)
            if self.side_by_side
            else 1,
        }
        return core.compile_model(graph, "CPU", options)

    @property
    def streams(self) -> int:
        return int(self.program.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"))

    def __call__(self, tile: NDArray[np.float32]) -> tuple[NDArray[np.float32], Pixels]:
        if not hasattr(self.threads, "request"):
            self.threads.request = self.program.create_infer_request()
        heat, kinds = self.threads.request.infer([tile[None]], share_inputs=True).to_tuple()
        return heat[0], kinds[0]
