"""Users' folders of generated parts."""

import numpy as np
from PIL import Image

from defectlab.data.surfaces import surface

SIZE = (64, 64)
LIGHT = {"steps": 30, "megapixels": 0.3}


def part(seed, defect=None, size=SIZE):
    """An image, with any defect made glaring, and its mask of 0 and 255."""
    image, mask = surface(np.random.default_rng(seed), size, defect)
    return np.where(mask, image // 4, image), (mask > 0) * np.uint8(255)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def write(folder, counts, masks=True, start=0, size=SIZE, change=lambda image: image):
    """`counts` gives the number of images for good and for each defect."""
    seeds = iter(range(start, start + 10_000))
    for label, count in counts.items():
        for number in range(count):
            image, mask = part(next(seeds), None if label == "good" else label, size)
            save(folder / label / f"{number:03}.png", change(image))
            if masks and label != "good":
                save(folder / "masks" / label / f"{number:03}.png", mask)
    return folder


def tree(folder, names):
    """Each name is an image, or a mask: one with a defect, or with `0` in its stem an empty one."""
    for seed, name in enumerate(names.split(), 1):
        image, mask = part(seed, "hole")
        is_mask = any(word in name.lower() for word in ("mask", "truth", "annot", "_label"))
        path = folder / name
        save(path, mask * ("0" not in path.stem) if is_mask else image)
    return folder
