"""Running one variant of a segmentation paper on each of its data sets."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.images import Pixels, resize_image, resize_mask, size_within
from defectlab.data.prepared import Prepared
from defectlab.data.splits import GOOD, TEST, Round, rounds
from defectlab.errors import DefectlabError
from defectlab.evaluation.segmentation import image_dice
from defectlab.methods.supervised.model import Marked, Segmenter
from defectlab.methods.supervised.settings import CLASSIFIERS, Supervised
from defectlab.progress import progress
from defectlab.study.project import Project
from defectlab.study.runs import Run, listed, spread
from defectlab.study.supervised.cache import trained
from defectlab.study.supervised.outcome import Outcome

RELEASED_VALIDATION = 0.05  # of the released training side, which has no folds
EXAMPLES = 6
PHOTO_SIDE = 256


def rounds_of(data: Prepared, split: str, seed: int) -> list[Round]:
    if split == "clean":
        return rounds(data.split, seed)
    train, test = (np.flatnonzero(data.split.released == side) for side in ("train", "test"))
    held_out = int(np.ceil(RELEASED_VALIDATION * len(train)))
    validation, train = np.split(np.random.default_rng(seed).permutation(train), [held_out])
    return [Round(TEST, np.sort(train), np.sort(validation), test)]


@dataclass
class Experiment:
    cache: Path
    settings: Supervised
    data: Prepared

    def outcome(self, seeds: list[int], photos: bool) -> Outcome:
        data, settings = self.data, self.settings
        plan = [(seed, sides) for seed in seeds for sides in rounds_of(data, settings.split, seed)]
        for _, sides in plan:  # fail now, not hours in
            if any((data.split.label[rows] == GOOD).all() for rows in (sides.train, sides.test)):
                raise DefectlabError(
                    f"{data.name}, fold {sides.fold}: a network needs marked defects to train on "
                    "and to test. Lower `folds` or change `test`."
                )
        draws_masks = settings.method not in CLASSIFIERS
        tables, counts, curves, examples = [], [], [], {}
        for seed, sides in progress(plan, f"{data.name} runs"):
            model = trained(self.cache, data, settings, sides, seed)
            tested = Marked(data.images, data.masks, sides.test)
            which = {"seed": seed, "fold": sides.fold}
            counts.append(model.counts(tested, [model.threshold])[0])
            table = data.split.loc[sides.test, ["id", "group", "label"]]
            tables.append(table.assign(**which, threshold=model.threshold))
            curves.append(pd.DataFrame(model.curve).assign(**which))
            if draws_masks and not examples:
                examples = self.examples(model, table.assign(dice=image_dice(counts[0])), photos)
        return Outcome(
            pd.concat(tables, ignore_index=True),
            np.concatenate(counts),
            pd.concat(curves, ignore_index=True),
            data.manifest["classes"],
            draws_masks,
            examples,
        )

    def examples(self, model: Segmenter, images: pd.DataFrame, photos: bool) -> dict[str, Pixels]:
        """The typical ones are spread over the labels, so every variant shows the same."""
        data, size = self.data, size_within(self.data.size, PHOTO_SIDE)
        defects = images[images.label != GOOD].sort_values(["label", "id"])
        chosen = {"typical": spread(defects, EXAMPLES).index}
        if photos:
            worst = defects.sort_values("dice", kind="stable").drop_duplicates("group")
            chosen["worst"] = worst.index[:EXAMPLES]
        drawers: dict[str, Callable[[int], Pixels]] = {
            "mask": lambda row: resize_mask(model.predict(data.images[row]), size)
        }
        if photos:
            drawers["photo"] = lambda row: resize_image(data.images[row].squeeze(), size)
            drawers["truth"] = lambda row: resize_mask(data.masks[row], size)
        arrays = {f"{kind}_id": images.id[rows].to_numpy(str) for kind, rows in chosen.items()}
        return arrays | {
            f"{kind}_{what}": np.stack([draw(row) for row in rows])
            for kind, rows in chosen.items()
            for what, draw in drawers.items()
        }


def run_variant(project: Project, paper: str, variant: str) -> Run[Outcome]:
    settings = listed(project.settings.mask_papers[paper].variants, variant)
    sets = [project.prepared(role) for role in project.cast(paper, settings.data)]
    seeds = project.seeds[: settings.seeds]
    run = Run[Outcome](project, paper, variant, {"settings": settings.model_dump(), "seeds": seeds})
    photos = variant.startswith("main") and settings.split == "clean"
    run.attempt(
        sets,
        lambda: {
            d.name: Experiment(project.cache, settings, d).outcome(seeds, photos) for d in sets
        },
    )
    return run
