"""The filters around a reconstruction. All take (image, plane, height, width)."""

import torch
from kornia.filters import gaussian_blur2d
from kornia.metrics import ssim
from torch import Tensor
from torch.nn import functional

FLOOR = 1 / 255  # of a residual's surroundings: on a flat patch, rounding must not raise an alarm


def ordered(first: Tensor, second: Tensor, third: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    low, high = torch.minimum(first, second), torch.maximum(first, second)
    return torch.minimum(low, third), third.clamp(low, high), torch.maximum(high, third)


def median(levels: Tensor) -> Tensor:
    """Of each 3×3 neighbourhood, with the rim repeated. Comparing is far faster than sorting."""
    rimmed = functional.pad(levels, (1, 1, 1, 1), mode="replicate")
    columns = ordered(rimmed[..., :-2, :], rimmed[..., 1:-1, :], rimmed[..., 2:, :])
    lows, middles, highs = (ordered(c[..., :-2], c[..., 1:-1], c[..., 2:]) for c in columns)
    return ordered(lows[2], middles[1], highs[0])[1]


def blurred(levels: Tensor, sigma: float) -> Tensor:
    with torch.autocast(levels.device.type, enabled=False):
        return gaussian_blur2d(levels, 2 * round(4 * sigma) + 1, (sigma, sigma), "replicate")


def similarity(first: Tensor, second: Tensor) -> Tensor:
    """The mean SSIM, with Wang's window and constants."""
    return ssim(first, second, window_size=11, padding="valid").mean()


def residual(levels: Tensor, redrawn: Tensor) -> Tensor:
    return median((levels - redrawn).abs().mean(dim=1, keepdim=True))


def against_surroundings(residuals: Tensor, window: int) -> Tensor:
    """Each residual over the mean of those around it.

    One threshold on this ratio adapts to exposure and texture, and unlike Otsu's can flag nothing.
    """
    around, reach = residuals, window // 2
    for kernel, padding in (((2 * reach + 1, 1), (reach, 0)), ((1, 2 * reach + 1), (0, reach))):
        around = functional.avg_pool2d(around, kernel, 1, padding, count_include_pad=False)
    return residuals / (around + FLOOR)
