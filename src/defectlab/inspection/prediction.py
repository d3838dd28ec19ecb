"""Judging many files: tables, masks and a report in one folder."""

import csv
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from defectlab.data.layouts import is_clutter, sort_files
from defectlab.errors import DefectlabError
from defectlab.inspection.inspector import Inspector, Where
from defectlab.inspection.judging import judged_in_order
from defectlab.inspection.options import check_options
from defectlab.inspection.outputs import check_free
from defectlab.inspection.report import Report
from defectlab.inspection.sheets import sheet
from defectlab.progress import log, progress

RESULTS = ("image", "score", "verdict", "class", "threshold", "regions", "mask", "model", "reason")
REGIONS = ("image", "x", "y", "width", "height", "area", "class", "score")
FILES = ("results.csv", "regions.csv", "report.html")


@dataclass(frozen=True)
class Predicted:
    out: Path
    good: int
    defective: int
    errors: int

    def __str__(self) -> str:
        return (
            f"{self.good} good, {self.defective} defective, {self.errors} not judged. "
            f"See {self.out / 'report.html'}"
        )


def listed(paths: list[Path]) -> list[Path]:
    """A named file is judged whatever it is called, so a missing one becomes an error's row."""
    files = []
    for path in paths:
        if path.is_dir():
            images, masks = sort_files(path, with_test=True)
            if masks:
                log.info(f"Not judging masks in {path}: {len(masks)}, such as {masks[0].name}.")
            if not images:
                raise DefectlabError(f"{path} holds no images.")
            files += [entry.path for entry in images]
        elif not is_clutter(path.name):
            files.append(path)
    if not any(map(os.path.lexists, files)):
        raise DefectlabError(f"There is no image or folder {paths[0]}." if paths else "No images.")
    return list(dict.fromkeys(files))


def mask_names(files: list[Path]) -> list[str]:
    """The images' own subfolders and stems, told apart even where case does not count."""
    places = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (it also drops "..")
    root = os.path.commonpath([place.parent for place in places])
    names, taken = [], set()
    for within in (place.relative_to(root) for place in places):
        stem, repeat = f"masks/{(within.parent / within.stem).as_posix()}", 1
        name = f"{stem}.png"
        while name.casefold() in taken:
            repeat += 1
            name = f"{stem}-{repeat}.png"
        taken.add(name.casefold())
        names.append(name)
    return names


def earlier_masks(out: Path) -> set[Path]:
    if not (out / "results.csv").is_file():
        return set()
    with (out / "results.csv").open(encoding="utf-8-sig", errors="replace", newline="") as file:
        masks = {(out / (row.get("mask") or "")).resolve() for row in csv.DictReader(file)}
    return {mask for mask in masks if mask.is_relative_to(out.resolve() / "masks")}


def make_room(out: Path, masks: list[str], overwrite: bool) -> None:
    """Only an earlier prediction's files are ever replaced: masks/ may hold the user's own."""
    for name in FILES:
        check_free(out / name, overwrite)
    earlier = earlier_masks(out)
    for name in masks:
        if (out / name).exists() and (out / name).resolve() not in earlier:
            raise DefectlabError(
                f"{out / name} exists and is no earlier result. Choose another output folder."
            )
    for path in [*earlier, *(out / name for name in FILES)]:
        path.unlink(missing_ok=True)
    out.mkdir(parents=True, exist_ok=True)


def predict(
    model: Inspector,
    paths: Where | Iterable[Where],
    out: Where,
    *,
    smallest: int | None = None,
    overwrite: bool = False,
) -> Predicted:
    """Judge files, and the images at any depth of folders. Rows are written as they finish."""
    check_options(smallest=smallest)
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    files, out, model_hash = listed(given), Path(out), model.hash
    masks = mask_names(files)
    make_room(out, masks, overwrite)
    if smallest is not None:
        model = model.changed(smallest=smallest)
    report, verdicts = Report(model.facts, model_hash), Counter[str]()
    only_ascii = all(str(text).isascii() for text in [*files, *masks, *model.classes])
    with (
        sheet(out / "results.csv", RESULTS, only_ascii) as write_result,
        sheet(out / "regions.csv", REGIONS, only_ascii) as write_region,
        closing(judged_in_order(model, files, report.wants)) as judgements,
    ):
        for file, mask in progress(list(zip(files, masks, strict=True)), "judging"):
            finding, png, pictures = next(judgements)
            name = file.as_posix()
            row: dict[str, object] = {"image": name, "verdict": finding.verdict}
            if finding.verdict == "error":
                log.warning("%s: %s.", name, finding.reason)
            else:
                (out / mask).parent.mkdir(parents=True, exist_ok=True)
                (out / mask).write_bytes(png)
                row |= {"score": finding.score, "regions": len(finding.regions), "mask": mask}
            for region in finding.regions:
                write_region(asdict(region) | {"image": name, "class": region.label})
            facts = {"threshold": model.threshold, "model": model_hash}
            write_result(row | facts | {"class": finding.label, "reason": finding.reason})
            report.add(name, finding, pictures)
            verdicts[finding.verdict] += 1
    report.write(out / "report.html")
    return Predicted(out, verdicts["good"], verdicts["defective"], verdicts["error"])
