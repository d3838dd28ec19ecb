"""Where tensors live."""

from functools import cache

import torch


@cache
def device() -> torch.device:
    """A GPU when there is one, set to repeat its numbers and keep float32's full precision."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda")


def placed[Net: torch.nn.Module](network: Net) -> Net:
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
