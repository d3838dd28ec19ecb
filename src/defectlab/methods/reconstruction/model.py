"""A detector that learns to redraw patches of good images."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from defectlab.data.images import Pixels
from defectlab.evaluation.pixels import Map
from defectlab.methods.layers import extended
from defectlab.methods.marked import Marked
from defectlab.methods.model import Model
from defectlab.methods.reconstruction.filters import similarity
from defectlab.methods.reconstruction.networks import Blurring, LrCae, Redrawing
from defectlab.methods.reconstruction.settings import SETTINGS, AutoEncoder, Blur, Reconstructing
from defectlab.training.crops import Crops
from defectlab.training.loop import Batch

VALIDATION_PATCHES = 128


class Reconstructor(Model[Reconstructing, Redrawing]):
    """Only the good ones of the images that it is given are read."""

    kinds = SETTINGS

    @staticmethod
    def build(settings: Reconstructing, classes: int, weights: bool) -> Redrawing:
        if isinstance(settings, Blur):
            return Blurring(settings)
        assert isinstance(settings, AutoEncoder)
        return LrCae(settings)

    def patches(self, marked: Marked, count: int, seed: int, step: int) -> Tensor:
        good, side = marked.rows[marked.labels[marked.rows] == 0], self.settings.patch
        crops = Crops(marked.images, marked.masks, good, count, [side, side], 0, "none", seed)
        levels = self.network.filtered(crops(step)[0])
        return extended(levels, side - levels.shape[2], side - levels.shape[3])

    def batches(self, training: Marked, seed: int) -> Callable[[int], Batch]:
        settings = self.settings

        def batch(step: int) -> Batch:
            assert isinstance(settings, AutoEncoder)  # a blur has nothing to learn
            rng = np.random.default_rng([seed, step])
            patches = self.patches(training, settings.batch, seed, step)
            clean = torch.stack([one.rot90(int(rng.integers(4)), (1, 2)) for one in patches])
            noise = torch.from_numpy(rng.standard_normal(clean.shape, np.float32))
            shown = clean + settings.noise / 255 * noise
            return shown, clean if settings.denoising else shown

        return batch

    def validator(self, validation: Marked) -> Callable[[], float]:
        patches = self.patches(validation, VALIDATION_PATCHES, seed=0, step=0)
        return lambda: float(self.apply(patches, lambda p: similarity(self.network.redraw(p), p)))

    def predict(self, image: Pixels) -> Map:
        """The anomaly map: each pixel's residual against those around it."""
        return np.asarray(self.apply(image[None])[0, 0].cpu())

    def stages(self, image: Pixels) -> tuple[Map, Map, Map]:
        """The reconstruction's brightness and the residual, from 0 to 1, and the anomaly map."""
        redrawn, residual, anomaly_map = (
            np.asarray(one[0].mean(dim=0).cpu())
            for one in self.apply(image[None], self.network.stages)
        )
        return redrawn, residual, anomaly_map
