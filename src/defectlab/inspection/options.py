"""Defaults and checks that the command line and the Python functions share."""

from collections.abc import Sequence

from defectlab.errors import DefectlabError

RUNTIMES = ("openvino", "pytorch")  # the first is the default
FALSE_REJECT_RATE = 0.01


def check_options(
    false_reject_rate: float = FALSE_REJECT_RATE,
    smallest: int | None = None,
    roi: Sequence[int] | None = None,
    scale: float | None = None,
    seed: int = 0,
) -> None:
    if not 0 < false_reject_rate < 1:
        raise DefectlabError(
            f"The false-reject rate is {false_reject_rate:g}; allowed: a share between 0 and 1, "
            "such as 0.05."
        )
    if smallest is not None and (not isinstance(smallest, int) or smallest < 0):
        raise DefectlabError(f"The smallest defect is {smallest}; allowed: 0 or more whole pixels.")
    if roi is not None and (len(roi) != 4 or min(roi) < 0 or min(roi[2:]) < 8):
        raise DefectlabError(
            "The region of interest must be x, y, width and height in pixels, with sides of 8 or "
            "more."
        )
    if scale is not None and not 0 < scale <= 1:
        raise DefectlabError(f"The scale is {scale:g}; allowed: above 0, up to 1.")
    if not 0 <= seed < 2**32:
        raise DefectlabError(f"The seed is {seed}; allowed: 0 to {2**32 - 1}.")
