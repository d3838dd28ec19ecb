"""DAGM 2007: ten synthetic textures, each with its own kind of defect."""

from pathlib import Path

from defectlab.data.sources import Archive, Sample, Source, find, marked

RECORD = "https://zenodo.org/records/12750201"
MD5_SUMS = (
    "9ed7f0480aea9bd0a83b429a17e3e750",
    "024f1f6c6d11d72ee12f19dcc98aa3d8",
    "57a337e93e38c71e01d15770e252f46d",
    "d6852ae3667db59e6a4d586d98633540",
    "463a932d87a5c0e02ee10cdb3265c318",
    "40ba70f232fe1cb891a46c1b77dc4940",
    "67571381c8aa5f82d5180e6e8838f735",
    "d02a892a8b6180893c8ea018848606cb",
    "083d8da49d46614202a332f9e9dd1bca",
    "2743ebc79cb91551b51599a67f0e7528",
)
TEXTURES = tuple(f"Class{number}" for number in range(1, 11))


def read(folder: Path) -> list[Sample]:
    samples = []
    for value, texture in enumerate(TEXTURES, start=1):
        for side in ("train", "test"):
            for image in find(folder, f"{texture}/{side.title()}/*.PNG"):
                truth = image.parent / f"Label/{image.stem}_label.PNG"
                mask = marked(truth, value=value) if truth.exists() else None
                samples.append(Sample(f"{texture}/{side}/{image.stem}", image, mask, released=side))
    return samples


SOURCE = Source(
    name="dagm",
    title="DAGM 2007",
    credit="Wieler and Hahn",
    licence="CC BY 4.0",
    origin=RECORD,
    classes=TEXTURES,
    read=read,
    flaws=("Its authors synthesised the textures.", "Masks are rough ellipses around a defect."),
    archives=tuple(
        Archive(f"{texture}.zip", f"{RECORD}/files/{texture}.zip?download=1", f"md5:{md5}")
        for texture, md5 in zip(TEXTURES, MD5_SUMS, strict=True)
    ),
    released_split="official",
    copies="ignore",
)
