"""Users' images as cameras and people save them, read at their full depth and upright."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from defectlab.errors import BadImage

MOST_PIXELS = 2**28  # 16,384 lines of a 16k line-scan camera
FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")

# (height, width, 1 or 3), in uint8 or uint16. A colour file whose channels are equal is grey.
Frame = NDArray[Any]

if Image.MAX_IMAGE_PIXELS:  # Pillow refuses twice its own limit, which is less than ours
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)


def check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MOST_PIXELS:
        raise BadImage(f"it has {width}×{height} pixels; allowed: 1 to {MOST_PIXELS:,} in all")


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Only the header has been read. A fault while decoding in the block is a `BadImage` too."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            check_size(image.height, image.width)
            # A phone's JPEG may carry a preview; elsewhere the other pages would go unjudged.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise BadImage("it holds several pages; save each as a file")
            yield image
    except Image.DecompressionBombError:
        raise BadImage(f"it has more than the {MOST_PIXELS:,} pixels allowed") from None
    except UnidentifiedImageError:
        raise BadImage(f"it is not a whole image in {', '.join(FORMATS)}") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError) as error:
        raise BadImage(f"it cannot be read: {getattr(error, 'strerror', None) or error}") from None


def upright(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    return image


def deep_colour(path: Path, image: Image.Image) -> Frame:
    """Pillow keeps only the upper byte of 16-bit colour, which leaves 12-bit data nearly black."""
    decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
    pixels = np.asarray(decode(path.read_bytes()))
    tags = image.getexif()
    if tags.get(ExifTags.Base.PlanarConfiguration) == 2:
        pixels = np.moveaxis(pixels, 0, -1)
    orientation = tags.get(ExifTags.Base.Orientation, 1)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return pixels[:: -1 if down else 1, :: -1 if across else 1]


def is_deep_colour(image: Any) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "PNG":
        return ";16" in image.tile[0].args
    return image.format == "TIFF" and 16 in image.tag_v2[ExifTags.Base.BitsPerSample]


def as_frame(pixels: Any) -> Frame:
    """From (height, width), or with a last axis of grey or RGB and perhaps alpha."""
    frame = np.asarray(pixels)
    if frame.ndim not in (2, 3) or np.atleast_3d(frame).shape[2] not in (1, 2, 3, 4):
        raise BadImage(f"its shape is {frame.shape}; allowed: (height, width) and 1 to 4 channels")
    if frame.dtype.kind != "u" or frame.itemsize > 2:
        raise BadImage(f"its values are {frame.dtype}; allowed: uint8 and uint16")
    check_size(*frame.shape[:2])
    frame = np.atleast_3d(frame)
    grey = frame.shape[2] < 3 or all(np.array_equal(frame[..., 0], frame[..., n]) for n in (1, 2))
    return np.ascontiguousarray(frame[..., : 1 if grey else 3], frame.dtype.newbyteorder("="))


def frame_of(image: Image.Image) -> Frame:
    plain = image.mode in ("L", "RGB", "I", "F") or image.mode.startswith("I;16")
    return as_frame(image if plain else image.convert("RGB"))


def read_frame(path: Path) -> Frame:
    with opened(path) as image:
        if is_deep_colour(image):
            return as_frame(deep_colour(path, image))
        if image.format == "PPM" and image.mode == "I":  # Pillow widens a 16-bit PGM
            return as_frame(np.asarray(image, np.uint16))
        return frame_of(upright(image))


def frame_digest(frame: Frame) -> str:
    """The same for the same pixels, whatever the file's name or format."""
    return sha256(frame.data).hexdigest()[:16]
