"""Reading, judging and drawing many files on all cores, with the answers in the files' order."""

import warnings
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from defectlab.data.frames import opened, read_frame
from defectlab.data.images import Pixels
from defectlab.errors import BadImage
from defectlab.inspection.inspector import Finding, Inspector
from defectlab.inspection.pictures import COLOURS, pictures

FEWEST_SIDE_BY_SIDE = 16  # files; each of fewer gets all cores in its turn
HUGE = 2**25  # pixels; such frames are held one at a time, however many cores there are
ONE_HUGE = Lock()


class Judged(NamedTuple):
    finding: Finding  # without its maps
    mask: bytes = b""  # as a PNG
    pictures: list[Any] = []  # noqa: RUF012


def mask_png(mask: Pixels, classes: int) -> bytes:
    """0 and 255; with several classes, their numbers under a palette that shows them."""
    image, file = Image.fromarray(mask if classes > 1 else mask * np.uint8(255)), BytesIO()
    if classes > 1:
        image.putpalette(COLOURS.tobytes())
    image.save(file, "png", compress_level=1)
    return file.getvalue()


@lru_cache(64)
def empty_png(size: tuple[int, ...], classes: int) -> bytes:
    return mask_png(np.zeros(size, np.uint8), classes)


def judged(model: Inspector, pictured: Callable[[Finding], bool], file: Path) -> Judged:
    try:
        with opened(file) as header:
            huge = header.width * header.height > HUGE
        with ONE_HUGE if huge else nullcontext():
            finding = model.judge(frame := read_frame(file))
            mask, classes = finding.mask, len(model.classes)
            assert mask is not None
            return Judged(
                replace(finding, mask=None, heat=None),
                mask_png(mask, classes) if finding.regions else empty_png(mask.shape, classes),
                pictures(frame, finding, model.facts.framing) if pictured(finding) else [],
            )
    except BadImage as error:
        return Judged(Finding("error", reason=str(error)))


def judged_in_order(
    model: Inspector, files: list[Path], pictured: Callable[[Finding], bool]
) -> Generator[Judged]:
    if len(files) < FEWEST_SIDE_BY_SIDE:
        yield from map(partial(judged, model, pictured), files)
        return
    model, threads = model.side_by_side()
    # Reading a frame sets the warning filters, and threads would not put them back in order.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(threads) as pool:
        started = (pool.submit(judged, model, pictured, file) for file in files)
        waiting = deque(islice(started, 2 * threads))
        while waiting:
            waiting.extend(islice(started, 1))
            yield waiting.popleft().result()
