"""From a folder of images to a calibrated model."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from defectlab.data.groups import grouped
from defectlab.data.layouts import read_layout
from defectlab.data.survey import Survey, survey
from defectlab.evaluation.pixels import Histogram, Map
from defectlab.inspection.calibration import Calibrated, held_out_scores, with_threshold
from defectlab.inspection.crossfit import cross_fit
from defectlab.inspection.framing import Framing
from defectlab.inspection.graphs import Compiled
from defectlab.inspection.holdout import held_out_side, train_network
from defectlab.inspection.inspector import Inspector, Where
from defectlab.inspection.modelfile import Facts
from defectlab.inspection.needs import check_room
from defectlab.inspection.options import FALSE_REJECT_RATE, check_options
from defectlab.inspection.recipes import CROSS_FITTED, DETECTORS, RECIPES, recipe_named
from defectlab.inspection.scorers import EVEN_ODDS, Scorer, changed_settings
from defectlab.inspection.selection import (
    FEWEST_GOOD,
    chosen,
    refuse_test_side,
    teaching,
    without_repeats,
)
from defectlab.inspection.tiling import write_tiles
from defectlab.inspection.tracing import traced
from defectlab.progress import log, progress
from defectlab.training.memory import keep_freed_memory

FALLBACK, WEAK = "fast-detector", 0.8  # and the held-out image AUROC under which `auto` tries it
FALSE_PIXEL_RATE = 0.001  # of good images' pixels lie above the rim of a region


def scores_and_rim(maps: Iterable[Map]) -> tuple[list[float], float]:
    scores, pixels = [], Histogram()
    for heat in maps:
        scores.append(float(heat.max()))
        pixels.add(heat)
    return scores, pixels.exceeded_by(FALSE_PIXEL_RATE)


def fitted(
    method: str,
    settings: Mapping[str, Any],
    *,
    found: Survey,
    table: pd.DataFrame,
    framing: Framing,
    false_reject_rate: float,
    smallest: int,
    seed: int,
) -> Calibrated:
    recipe, family = RECIPES[method], RECIPES[method].family
    own = changed_settings(recipe, settings)
    used = teaching(method, found, table, getattr(own, "marked", 0))
    images = [found.images[row] for row in used.index]
    check_room(recipe, own, framing, images)
    grouping = grouped(images, used.defective)
    used = used.assign(group=grouping.groups.to_numpy())
    log.info(f"Holding out {grouping}.")

    learned: dict[str, float | None]
    with TemporaryDirectory(prefix="defectlab-") as name:
        scratch = Path(name)
        tiles = write_tiles(
            found, used.index.to_numpy(), framing, scratch, family not in CROSS_FITTED
        )
        scorer: Scorer
        if family in CROSS_FITTED:
            scorer, maps = cross_fit(recipe, own, found, used, framing, tiles, seed, scratch)
            scores, rim = scores_and_rim(maps)
            learned = dict.fromkeys(used.digest)
            learned.update(zip(used.digest[~used.defective], scores, strict=True))
        else:
            held_out = held_out_side(used)
            scorer = train_network(recipe, own, found, held_out, tiles, seed, scratch)
            learned = dict.fromkeys(used.digest[~held_out])
            rim = EVEN_ODDS if family == "supervised" else 0.0
    facts = Facts(
        method=method,
        settings=own.model_dump(),
        seed=seed,
        classes=[] if family in DETECTORS else found.classes,
        knows_good=not table.defective.all(),
        framing=framing,
        exposure=tiles.exposure,
        threshold=EVEN_ODDS if family == "supervised" or not table.defective.all() else 0.0,
        pixel_threshold=rim,
        smallest=smallest,
        learned=learned,
    )
    tensors = traced(scorer, framing.tile, framing.channels)
    model = Inspector(facts, tensors, Compiled(tensors))
    if all(learned.get(digest, 0) is None for digest in table.digest[~table.defective]):
        rule = "a defect is likelier than not" if facts.threshold else "it can be judged"
        log.warning(
            "No good images could be held out, so no false-reject rate is set: an image is "
            f"defective if {rule}."
        )
        return Calibrated(model, [], [])
    if family == "reconstruction":
        paths = [found.images[row].entry.path for row in used.index[held_out]]
        heats = (model.inspect(path).heat for path in progress(paths[:100], "outlining"))
        model = model.changed(pixel_threshold=scores_and_rim(h for h in heats if h is not None)[1])
    held = held_out_scores(model, [found.images[row] for row in table.index])
    calibrated = with_threshold(
        model, held.set_axis(table.index), table.defective, false_reject_rate
    )
    log.info(calibrated)
    return calibrated


def fit(
    folder: Where,
    method: str = "auto",
    *,
    false_reject_rate: float = FALSE_REJECT_RATE,
    roi: Sequence[int] | None = None,
    smallest: int = 0,
    scale: float | None = None,
    good: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> Inspector:
    """Train on a folder, and set the threshold on held-out good images. No test folder is read.

    `roi` is x, y, width and height, and `smallest` an area, all in the frames' pixels. `settings`
    changes the method's own, by their names in params.yaml.
    """
    check_options(false_reject_rate, smallest, roi, scale, seed)
    if method != "auto":
        changed_settings(recipe_named(method), settings or {})  # before minutes of reading
    refuse_test_side(folder := Path(folder))
    keep_freed_memory()
    found = survey(folder, read_layout(folder, False, good)).checked()
    table = without_repeats(found)
    box = (int(roi[0]), int(roi[1]), int(roi[2]), int(roi[3])) if roi is not None else None
    framing = Framing.of(found.images, box, scale)
    picked = chosen(method, table)
    tile = "{1}×{0}".format(*framing.tile)
    log.info(f"Images are judged at {framing.scale:.0%} of their size, in tiles of {tile}.")
    attempt = partial(
        fitted,
        found=found,
        table=table,
        framing=framing,
        false_reject_rate=false_reject_rate,
        smallest=smallest,
        seed=seed,
    )
    best = attempt(picked, settings or {})
    has_fallback = method == "auto" and picked != FALLBACK
    if best.auroc < WEAK and has_fallback and (~table.defective).sum() >= FEWEST_GOOD:
        log.info(f"{picked} scores {best.auroc:.2f} AUROC held out, so auto tries {FALLBACK} too.")
        best = max(best, attempt(FALLBACK, {}), key=lambda own: own.auroc)
        log.info(f"auto kept {best.model.facts.method}, which scores {best.auroc:.2f}.")
    if best.auroc < WEAK:
        log.warning(f"This model tells defects from good parts poorly: {best.auroc:.2f} AUROC.")
    return best.model
