"""What a run computes on. Any of it can change a network's numbers as much as another seed."""

from typing import Any

import torch

from defectlab.methods.device import device
from defectlab.training.precision import number_type
from defectlab.training.settings import Precision


def machine(precision: Precision) -> dict[str, Any]:
    vectors = torch.backends.cpu.get_cpu_capability()
    return {
        "device": torch.cuda.get_device_name() if device().type == "cuda" else "cpu",
        "processor": f"{torch.cpu.get_capabilities()['cpu_name']} with {vectors}",
        "threads": torch.get_num_threads(),
        "number_type": str(number_type(precision, device())).removeprefix("torch."),
    }
