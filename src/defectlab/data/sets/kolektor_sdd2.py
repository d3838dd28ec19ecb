"""KolektorSDD2: the data of the Gaussians paper."""

from pathlib import Path

from defectlab.data.sources import Archive, Sample, Source, find, marked

URL = "https://data.vicos.si/datasets/KSDD/KolektorSDD2.zip"


def read(folder: Path) -> list[Sample]:
    return [
        Sample(
            id=f"{side}/{image.stem}",
            image=image,
            mask=marked(image.with_name(f"{image.stem}_GT.png")),
            released=side,
        )
        for side in ("train", "test")
        for image in find(folder, f"{side}/*.png")
        if image.stem.isdigit()  # neither a mask nor the stray "10301 (copy)"
    ]


SOURCE = Source(
    name="kolektor-sdd2",
    title="KolektorSDD2",
    credit="Božič, Tabernik and Skočaj",
    licence="CC BY-NC-SA 4.0",
    origin=URL,
    classes=("defect",),
    read=read,
    flaws=("The archive holds a stray copy of one training image, which is skipped.",),
    archives=(
        Archive(
            "KolektorSDD2.zip",
            URL,
            "sha256:edcdb486809b24f1d17b785e30c52fafc5999554dd5fe18ddf77b61ceb6f36a8",
        ),
    ),
    colour=True,
    released_split="official",
    copies="ignore",
)
