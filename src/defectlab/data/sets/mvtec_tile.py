"""The tile category of MVTec AD."""

from pathlib import Path

from defectlab.data.sources import Archive, Sample, Source, find, marked

CLASSES = ("crack", "glue_strip", "gray_stroke", "oil", "rough")


def read(folder: Path) -> list[Sample]:
    samples = []
    for side in ("train", "test"):
        for value, kind in enumerate(("good", *CLASSES)):
            for image in find(folder, f"tile/{side}/{kind}/*.png"):
                truth = image.parents[2] / f"ground_truth/{kind}/{image.stem}_mask.png"
                mask = marked(truth, value=value) if value else None
                name = f"{side}/{kind}/{image.stem}"
                samples.append(Sample(name, image, mask, label=kind, released=side))
    return samples


SOURCE = Source(
    name="mvtec-tile",
    title="MVTec AD tile",
    credit="Bergmann and co-authors",
    licence="CC BY-NC-SA 4.0",
    origin="the MVTec AD download form at https://www.mvtec.com",
    classes=CLASSES,
    read=read,
    flaws=("The training side has no defects, and the test side has few good images.",),
    archives=(
        Archive(
            "tile.tar.xz",
            checksum="sha256:392228153b96d0db9f179d3f7c2d63e131e907154883b57309fcbf798643173c",
        ),
    ),
    colour=True,
    released_split="official",
    copies="ignore",
)
