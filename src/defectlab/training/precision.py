"""Mixed precision, where the hardware makes it faster."""

import torch

from defectlab.training.settings import Precision


def number_type(precision: Precision, device: torch.device) -> torch.dtype:
    """bfloat16 has float32's range, so losses need no scaling. Emulated, it is far slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if precision == "mixed" and native else torch.float32


def computing(precision: Precision, device: torch.device) -> torch.autocast:
    mixed = number_type(precision, device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)
