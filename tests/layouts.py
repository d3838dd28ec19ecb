"""Small generated data sets in the real sets' layouts and at their real sizes."""

import hashlib
import shutil
from itertools import groupby

import numpy as np
from PIL import Image
from scipy.io import savemat

from defectlab.data.sets import SOURCES
from defectlab.data.surfaces import surface


def save(path, pixels, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).convert(mode).save(path)


def surfaces(size, defective, seed=0):
    """An image and its 0/1 mask for each flag in `defective`."""
    rng = np.random.default_rng(seed)
    for flag in defective:
        image, mask = surface(rng, size, "stain" if flag else None)
        yield image, np.sign(mask)


def kolektor_sdd2(folder):
    sides = ["train"] * 12 + ["test"] * 4
    for n, (image, mask) in enumerate(surfaces((630, 230), [1] + [0] * 13 + [1, 1])):
        save(folder / f"{sides[n]}/{10300 + n}.png", image, "RGB")
        save(folder / f"{sides[n]}/{10300 + n}_GT.png", mask * 255)
    for end in ("", "_GT"):
        shutil.copy(folder / f"train/10301{end}.png", folder / f"train/10301{end} (copy).png")
    (folder / "split_weakly_0.pyb").write_bytes(b"stray")


def mvtec_tile(folder):
    places = ["train/good"] * 5 + ["test/good", "test/crack", "test/oil"]
    for n, (image, mask) in enumerate(surfaces((840, 840), [0] * 6 + [1, 1])):
        save(folder / f"tile/{places[n]}/{n:03}.png", image, "RGB")
        if mask.any():
            save(folder / f"tile/ground_truth/{places[n][5:]}/{n:03}_mask.png", mask * 255)


def dagm(folder, texture):
    for n, (image, mask) in enumerate(surfaces((512, 512), [0, 1, 0, 1], texture)):
        side = folder / f"Class{texture}" / ("Train" if n < 2 else "Test")
        save(side / f"{n:04}.PNG", image)
        (side / "Thumbs.db").write_bytes(b"stray")
        if mask.any():
            save(side / f"Label/{n:04}_label.PNG", mask * 255)


def neu_seg(folder):
    for n, (image, mask) in enumerate(surfaces((200, 200), [1] * 12)):
        for turns, side in enumerate(("training", "test")):
            save(folder / f"top/images/{side}/{n}.jpg", np.rot90(image, turns), "RGB")
            save(folder / f"top/annotations/{side}/{n}.png", np.rot90(mask * (n % 3 + 1), turns))


def magnetic_tile(folder):
    for n, (image, mask) in enumerate(surfaces((300, 200), [0, 1] * 9)):
        place = folder / f"top/MT_{'Uneven' if mask.any() else 'Free'}/Imgs/exp1_num_{n}000"
        save(place.with_suffix(".jpg"), image)
        save(place.with_suffix(".png"), mask * 255)


def crack_forest(folder):
    (folder / "top/groundTruth").mkdir(parents=True)
    for n, (image, mask) in enumerate(surfaces((320, 480), [1] * 9)):
        save(folder / f"top/image/{n:03}.jpg", image, "RGB")
        mask[0, :2] = 2, 3  # enclosed pavement and a faint crack, once 1 is added
        if n:
            truth = {"Segmentation": mask + 1, "Boundaries": mask}
            savemat(folder / f"top/groundTruth/{n:03}.mat", {"groundTruth": truth})


def run_lengths(mask):
    first, numbers = 1, []
    for value, run in groupby(mask.T.ravel().tolist()):
        length = len(list(run))
        numbers += [first, length] * value
        first += length
    return " ".join(map(str, numbers))


def severstal(folder):
    lines = ["ImageId,ClassId,EncodedPixels"]
    for n, (image, mask) in enumerate(surfaces((256, 1600), [0, 1] * 5)):
        save(folder / f"train_images/{n}a.jpg", image, "RGB")
        lines += [f"{n}a.jpg,3,{run_lengths(mask)}"] * int(mask.any())
    (folder / "train.csv").write_text("\n".join(lines))


WRITERS = {
    "kolektor-sdd2": kolektor_sdd2,
    "mvtec-tile": mvtec_tile,
    "dagm": dagm,
    "neu-seg": neu_seg,
    "magnetic-tile": magnetic_tile,
    "crack-forest": crack_forest,
    "severstal": severstal,
}


def pack(name, folder):
    """Write the set's archives under their real names, and list them in SHA256SUMS."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, archive in enumerate(SOURCES[name].archives, start=1):
        tree = folder / "tree"
        WRITERS[name](tree, *[number] * (name == "dagm"))
        kind = "zip" if archive.name.endswith(".zip") else "xztar"
        shutil.move(shutil.make_archive(folder / "packed", kind, tree), folder / archive.name)
        shutil.rmtree(tree)
        with (folder / "SHA256SUMS").open("a") as sums:
            checksum = hashlib.sha256((folder / archive.name).read_bytes()).hexdigest()
            sums.write(f"{checksum}  {archive.name}\n")
