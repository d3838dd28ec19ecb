"""Testing an image classifier."""

from typing import Any

import numpy as np
import pandas as pd

from defectlab.data.images import GOOD, resize_image, size_within
from defectlab.data.splits import Round
from defectlab.errors import DefectlabError
from defectlab.evaluation.ranking import Counts
from defectlab.methods.classification.model import ImageClassifier
from defectlab.study.classification.outcome import Outcome
from defectlab.study.examples import spread, stacked
from defectlab.study.networks.cache import marked
from defectlab.study.networks.run import NetworkExperiment

EACH, WORST = 2, 6
PHOTO_SIDE = 200


class Experiment(NetworkExperiment[ImageClassifier]):
    model, found = ImageClassifier, Outcome

    def check(self, sides: Round) -> None:
        labels = self.data.split.label
        used = labels[np.r_[sides.train, sides.validation, sides.test]]
        if len(mixed := used[used.str.contains("+", regex=False)]):
            raise DefectlabError(
                f"{self.data.name}: a classifier needs one class an image, and "
                f"{self.data.split.id[mixed.index[0]]} holds {mixed.iloc[0]}."
            )
        if unseen := set(used) - set(labels[sides.train]):
            raise DefectlabError(
                f"{self.data.name}, fold {sides.fold}: no training image is {min(unseen)}. "
                "Lower `folds` or change `test`."
            )

    def test(self, model: ImageClassifier, sides: Round, seed: int) -> tuple[pd.DataFrame, Counts]:
        tested, names = marked(self.data, sides.test), [GOOD, *self.data.manifest["classes"]]
        chances = model.chances(tested)
        predicted = chances.argmax(axis=1)
        counts = np.zeros((len(chances), len(names), len(names)))
        counts[np.arange(len(chances)), tested.labels[sides.test], predicted] = 1
        table = self.data.split.loc[sides.test, ["id", "group", "label"]]
        chance = chances.max(axis=1).astype(float).round(4)
        return table.assign(predicted=np.take(names, predicted), chance=chance), counts

    def examples(
        self, model: ImageClassifier, images: pd.DataFrame, photos: bool
    ) -> dict[str, Any]:
        classes = images.sort_values("id").groupby("label", sort=False)
        chosen = {"typical": pd.concat(spread(own, EACH) for _, own in classes)}
        wrong = images[images.label != images.predicted]
        if photos and len(wrong):
            chosen["worst"] = wrong.nlargest(WORST, "chance")

        def draw(row: int) -> dict[str, Any]:
            image, size = self.data.images[row], size_within(self.data.size, PHOTO_SIDE)
            photo = {"photo": resize_image(image.squeeze(), size)} if photos else {}
            return photo | {"activations": model.activations(image).astype(np.float16)}

        return stacked(chosen, draw)
