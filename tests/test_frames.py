"""Images and masks as cameras and people save them."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter, ImageOps

from defectlab.data.frames import as_frame, read_frame
from defectlab.data.masks import read_mask
from defectlab.errors import BadImage
from parts import part, save

GREY, MASK = part(0, "stain", (40, 56))
COLOUR = np.stack([GREY, GREY // 2, 255 - GREY], axis=2)
ORIENTATION = 274


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((name, "L") for name in ("a.png", "a.bmp", "a.TIF", "零件 1.webp", "a.pgm")),
        *(("a.png", mode) for mode in ("RGB", "RGBA", "LA", "P")),
        ("a.bmp", "P"),
        ("a.tif", "CMYK"),
    ],
)
def test_grey_in_any_container(name, mode, tmp_path):
    path = save(tmp_path / name, Image.fromarray(GREY).convert(mode), lossless=True)
    np.testing.assert_array_equal(read_frame(path), GREY[..., None], strict=True)


def test_a_palette_gives_its_colours_and_alpha_is_dropped(tmp_path):
    paletted = Image.fromarray(COLOUR).quantize(256)
    found = read_frame(save(tmp_path / "p.png", paletted))
    np.testing.assert_array_equal(found, paletted.convert("RGB"))
    clear = np.dstack([COLOUR, np.zeros_like(GREY)])
    np.testing.assert_array_equal(read_frame(save(tmp_path / "a.png", clear)), COLOUR)


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("factor", [16, 257])
@pytest.mark.parametrize("form", ["png", "tiff", "big-endian", "lzw", "planes"])
def test_deep_images_keep_every_bit(pixels, factor, form, tmp_path):
    deep, path = pixels.astype(np.uint16) * factor, tmp_path / "deep"
    if form == "png":
        path.write_bytes(imagecodecs.png_encode(deep))
    elif form == "planes" and deep.ndim == 3:
        tifffile.imwrite(path, np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig="separate")
    else:
        options = {"big-endian": {"byteorder": ">"}, "lzw": {"compression": "lzw"}}
        tifffile.imwrite(path, deep, **options.get(form, {}))
    np.testing.assert_array_equal(read_frame(path), np.atleast_3d(deep), strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_images_are_turned_upright(orientation, tmp_path):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    with Image.open(save(tmp_path / "a.png", COLOUR, exif=exif)) as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    assert expected.shape[:2] == (GREY.shape if orientation < 5 else GREY.T.shape)
    for name in ("a.png", "a.webp", "a.tif"):
        path = save(tmp_path / name, COLOUR, exif=exif, lossless=True)
        np.testing.assert_array_equal(read_frame(path), expected)
    photo = read_frame(save(tmp_path / "a.JPG", COLOUR, exif=exif, quality=100, subsampling=0))
    assert np.abs(photo.astype(int) - expected).max() < 6
    tags = [(ORIENTATION, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "deep.tif", COLOUR.astype(np.uint16), extratags=tags)
    np.testing.assert_array_equal(read_frame(tmp_path / "deep.tif"), expected)


def header_only(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    size = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b""), "not a whole image"),
        (lambda path: path.write_bytes(save(path, GREY).read_bytes()[:900]), "truncated"),
        (lambda path: path.write_bytes(header_only(20_000, 20_000)), "20000×20000 pixels"),
        (lambda path: path.write_bytes(header_only(90_000, 90_000)), "pixels allowed"),
        (lambda path: tifffile.imwrite(path, np.stack([GREY] * 2)), "several pages"),
        (lambda path: tifffile.imwrite(path, GREY.astype(np.float32)), "float32"),
    ],
)
def test_an_unusable_file_says_why(make, cause, tmp_path):
    make(path := tmp_path / "a.png")
    with pytest.raises(BadImage, match=cause):
        read_frame(path)


@pytest.mark.parametrize("pixels", [GREY / 255, COLOUR.T, GREY[0], GREY[:0], None, COLOUR[None]])
def test_an_unusable_array_is_refused(pixels):
    with pytest.raises(BadImage, match="allowed"):
        as_frame(pixels)


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


BLURRED = Image.fromarray(MASK).filter(ImageFilter.GaussianBlur(1))
MASKS = {
    "0-255.png": MASK,
    "0-1.png": MASK // 255,
    "class-id.png": MASK // 255 * 7,
    "16-bit.png": MASK.astype(np.uint16) * 257,
    "1-bit.png": Image.fromarray(MASK > 0),
    "float.tif": (MASK / 255).astype(np.float32),
    "rgb.bmp": np.dstack([MASK] * 3),
    "red.png": np.dstack([MASK, 0 * MASK, 0 * MASK]),
    "opaque.png": np.dstack([MASK] * 3 + [0 * MASK + 255]),
    "unused-alpha.png": np.dstack([MASK] * 3 + [0 * MASK]),
    "black-on-clear.png": np.dstack([0 * MASK] * 3 + [MASK]),
    "palette.png": with_palette(MASK > 0, [(0, 0, 0), (128, 0, 0)]),
    "purple-ground.png": with_palette(MASK > 0, [(68, 1, 84), (253, 231, 37)]),
    "compressed.png": with_palette(MASK == 0, [(255, 255, 255), (0, 0, 0)]),
    "all-black-palette.bmp": with_palette(2 * (MASK > 0), [(0, 0, 0), (9, 9, 9), (0, 0, 0)]),
    "soft.png": BLURRED,
    "soft-on-clear.png": np.dstack([0 * MASK + 255] * 3 + [BLURRED]),
    "lossy.jpg": MASK,
    "lossy-red.jpg": np.dstack([MASK, 0 * MASK, 0 * MASK]),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_form_of_a_mask_marks_the_same_pixels(name, tmp_path):
    drawn = read_mask(save(tmp_path / name, MASKS[name]))
    assert len(drawn.used) == 1
    differing = np.count_nonzero((drawn.codes > 0) != (MASK > 0))
    assert differing <= (0.06 * np.count_nonzero(MASK) if name.startswith(("soft", "lossy")) else 0)


@pytest.mark.parametrize("levels", [(1, 2, 3), (85, 170, 255)])
def test_classes_are_not_taken_for_a_soft_edge(levels, tmp_path):
    mask = np.zeros((30, 30), np.uint8)
    mask[2:8, 2:8], mask[8:12, 2:8], mask[20:, 20:] = levels
    assert read_mask(save(tmp_path / "m.png", mask)).used == list(levels)


def test_an_ambiguous_mask_says_why(tmp_path):
    with pytest.raises(BadImage, match="JPEG whose values reach only"):
        read_mask(save(tmp_path / "m.jpg", MASK // 255 * 3))
    outlined = MASK // 255
    outlined[0] = 255
    with pytest.raises(BadImage, match="both 1 and 255"):
        read_mask(save(tmp_path / "m.png", outlined))


def test_a_clear_colour_in_a_palette_is_the_background(tmp_path):
    image = with_palette(MASK > 0, [(255, 255, 255), (0, 0, 0)])
    drawn = read_mask(save(tmp_path / "m.png", image, transparency=0))
    np.testing.assert_array_equal(drawn.codes > 0, MASK > 0)
