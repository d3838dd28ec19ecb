"""The study's metrics of a user's model on a user's folder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from defectlab.data.groups import grouped
from defectlab.data.images import GOOD
from defectlab.data.layouts import plain, read_layout
from defectlab.data.survey import Fault, Survey, survey
from defectlab.errors import DefectlabError
from defectlab.evaluation.anomaly import image_metrics, pixel_metrics
from defectlab.evaluation.classification import class_metrics
from defectlab.evaluation.intervals import Estimate, Floats, binomial_interval, image_weights
from defectlab.evaluation.pixels import Map, Mask, PixelBins, false_regions
from defectlab.evaluation.segmentation import confusion, mask_metrics
from defectlab.inspection.inspector import Inspector, Where
from defectlab.progress import log, progress


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Interval]
    images: pd.DataFrame  # a line for each image that counts
    errors: list[Fault]  # images that could not be judged

    def __str__(self) -> str:
        width = max(map(len, self.metrics))
        lines = [f"{'metric':{width}}  value    low   high"]
        for name, (value, low, high) in self.metrics.items():
            lines.append(f"{name:{width}} {value:6.3f} {low:6.3f} {high:6.3f}")
        bad = int(self.images.defective.sum())
        lines.append(f"{len(self.images) - bad} good and {bad} defective images; 95% intervals.")
        return "\n".join(lines)


def class_numbers(model: Inspector, found: Survey) -> list[int] | None:
    """The model's number for each of the folder's classes, if it has them all."""
    own = [plain(name) for name in model.classes]
    if len(own) == len(found.classes) == 1:
        return [0, 1]
    if unknown := [name for name in found.classes if plain(name) not in own]:
        if own:
            log.warning(f"The model has no class {unknown[0]}, so classes are not scored.")
        return None
    return [0, *(1 + own.index(plain(name)) for name in found.classes)]


def judged_lines(
    model: Inspector, found: Survey, numbers: list[int] | None, maps: Path
) -> Iterator[dict[str, Any]]:
    """Each map that pixel metrics can use is left in `maps`, to be read twice."""
    facts = model.facts
    with_pixels = facts.family != "classification" and found.table.marked.any()
    for row, seen in enumerate(progress(found.images, "scoring")):
        if seen.digest in facts.learned:
            if (score := facts.learned[seen.digest]) is not None:
                yield {"row": row, "score": score, "rejected": score > facts.threshold}
            continue
        finding = model.inspect(seen.entry.path)
        if finding.mask is None or finding.heat is None:
            log.warning("Left out %s: %s.", seen.entry.name, finding.reason)
            found.unreadable.append(Fault(seen.entry.name, finding.reason))
            continue
        line: dict[str, Any] = {
            "row": row,
            "score": finding.score,
            "rejected": finding.verdict == "defective",
        }
        if with_pixels and (seen.codes or not found.classes_in(seen)):
            truth, cut = found.mask(seen), facts.framing.cut
            marks = facts.framing.working_mask(truth) > 0
            np.savez(maps / f"{row}.npz", finding.heat, marks)
            line["false_regions"] = false_regions(finding.mask[cut] > 0, truth[cut] > 0)
            if numbers and facts.family == "supervised":
                known = np.array(numbers, np.uint8)[truth[cut]]
                line["counts"] = confusion(known, finding.mask[cut], 1 + len(model.classes))
        yield line | {"predicted": finding.label}


def of_pixels(images: pd.DataFrame, maps: Path, classes: list[str]) -> dict[str, Floats]:
    def stored() -> Iterator[tuple[Map, Mask]]:
        for row in images.index:
            with np.load(maps / f"{row}.npz") as file:
                yield file["arr_0"], file["arr_1"]

    bins, weights = PixelBins(stored()), image_weights(images)
    found = pixel_metrics(np.stack([bins.count(*own) for own in stored()]), weights)
    found["false_regions"] = weights @ images.false_regions.to_numpy() / weights.sum(axis=1)
    if "counts" in images:
        found |= mask_metrics(np.stack(images.counts.tolist()), weights, classes)
    return found


def measured(
    model: Inspector, found: Survey, images: pd.DataFrame, numbers: list[int] | None, maps: Path
) -> tuple[dict[str, Floats], dict[str, int]]:
    """Each metric's draws, and for those that are a share of some images, how many these are."""
    weights, defective = image_weights(images), images.defective
    draws = image_metrics(images, weights) if model.facts.knows_good or not model.classes else {}
    draws["accuracy"] = weights @ (images.rejected == defective).to_numpy() / weights.sum(axis=1)
    sizes = {"recall": defective.sum(), "false_reject_rate": (~defective).sum()}
    true = pd.Index([GOOD, *found.classes]).get_indexer(images.label)
    if numbers and model.facts.family == "classification" and true.min() >= 0:
        names = [GOOD, *model.classes]
        counts = np.zeros((len(images), len(names), len(names)))
        predicted = pd.Index(names).get_indexer(images.predicted)
        counts[np.arange(len(images)), np.take(numbers, true), predicted] = 1
        draws |= class_metrics(counts, weights, names)
        sizes |= {f"recall_{name}": counts[:, n].sum() for n, name in enumerate(names)}
    if "false_regions" in images and (mapped := images.dropna(subset="false_regions")).marked.any():
        draws |= of_pixels(mapped, maps, model.classes)
    return draws, sizes | {"accuracy": len(images)}


def interval(draws: Floats, size: int | None) -> Interval:
    estimate = Estimate(draws[np.isfinite(draws)])
    bounds = [estimate.low, estimate.high]
    if size:  # no false reject among 20 images does not show that there will be none
        bounds += binomial_interval(round(estimate.value * size), int(size))
    return Interval(estimate.value, min(estimate.value, *bounds), max(estimate.value, *bounds))


def evaluate(model: Inspector, folder: Where, *, good: str | None = None) -> Evaluation:
    """On the folder's test side if it has one, and else on all of it."""
    layout = read_layout(Path(folder), True, good)
    if tested := [entry for entry in layout.entries if entry.side == "test"]:
        layout = replace(layout, entries=tested)
    found = survey(Path(folder), layout, model.classes).checked()
    if known := sum(seen.digest in model.facts.learned for seen in found.images):
        log.warning(
            f"The model learned from {known} of these images. They count with their held-out "
            "scores from the fit, or not at all. Only parts that it has never seen make a test."
        )
    numbers = class_numbers(model, found)
    with TemporaryDirectory(prefix="defectlab-") as name, np.errstate(invalid="ignore"):
        if not (lines := list(judged_lines(model, found, numbers, Path(name)))):
            raise DefectlabError(
                f"{folder} has no image that is new to the model and can be judged."
            )
        images = pd.DataFrame(lines).set_index("row").join(found.table)
        groups = grouped([found.images[row] for row in images.index], images.defective).groups
        images["group"] = groups.to_numpy()
        draws, sizes = measured(model, found, images, numbers, Path(name))
    metrics = {k: interval(own, sizes.get(k)) for k, own in draws.items() if np.isfinite(own[0])}
    columns = ["name", "label", "group", "defective", "score", "rejected"]
    return Evaluation(metrics, images[columns].reset_index(drop=True), found.unreadable)
