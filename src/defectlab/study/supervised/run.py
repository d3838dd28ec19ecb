"""Testing a network that learns from masks."""

from typing import Any

import pandas as pd

from defectlab.data.images import GOOD, Pixels, resize_mask, size_within
from defectlab.data.splits import Round
from defectlab.errors import DefectlabError
from defectlab.evaluation.ranking import Counts
from defectlab.evaluation.segmentation import image_dice
from defectlab.methods.supervised.model import Segmenter
from defectlab.methods.supervised.settings import CLASSIFIERS
from defectlab.study.examples import photo_and_truth, spread, stacked
from defectlab.study.networks.cache import marked
from defectlab.study.networks.run import NetworkExperiment
from defectlab.study.supervised.outcome import Outcome

EXAMPLES = 6
PHOTO_SIDE = 256


class Experiment(NetworkExperiment[Segmenter]):
    model, found = Segmenter, Outcome

    def check(self, sides: Round) -> None:
        if any((self.data.split.label[rows] == GOOD).all() for rows in (sides.train, sides.test)):
            raise DefectlabError(
                f"{self.data.name}, fold {sides.fold}: a network needs marked defects to train on "
                "and to test. Lower `folds` or change `test`."
            )

    def test(self, model: Segmenter, sides: Round, seed: int) -> tuple[pd.DataFrame, Counts]:
        counts = model.counts(marked(self.data, sides.test), [model.threshold])[0]
        table = self.data.split.loc[sides.test, ["id", "group", "label"]]
        return table.assign(threshold=model.threshold, dice=image_dice(counts).round(4)), counts

    def examples(self, model: Segmenter, images: pd.DataFrame, photos: bool) -> dict[str, Any]:
        if self.settings.method in CLASSIFIERS:
            return {}
        data, size = self.data, size_within(self.data.size, PHOTO_SIDE)
        defects = images[images.label != GOOD].sort_values(["label", "id"])
        chosen = {"typical": spread(defects, EXAMPLES)}
        if photos:
            worst = defects.sort_values("dice", kind="stable").drop_duplicates("group")
            chosen["worst"] = worst.head(EXAMPLES)

        def draw(row: int) -> dict[str, Pixels]:
            drawn = {"mask": resize_mask(model.predict(data.images[row]), size)}
            return drawn | (photo_and_truth(data, row, size) if photos else {})

        return stacked(chosen, draw)
