"""Each family of methods in one form: from tiles to a map of scores and a map of classes.

Scores rise with the evidence of a defect, are never negative, and have no ceiling.
"""

from collections.abc import Mapping
from math import log
from pkgutil import resolve_name
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor, nn
from torch.nn import functional

from defectlab.data.images import Pixels, Size
from defectlab.errors import DefectlabError
from defectlab.evaluation.pixels import Map
from defectlab.inspection.graphs import Tensors, weights_of
from defectlab.inspection.modelfile import Facts
from defectlab.inspection.recipes import CROSS_FITTED, RECIPES, STUDY_ONLY, Family, Recipe
from defectlab.methods.device import device, placed
from defectlab.methods.softplus import softplus
from defectlab.schema import describe

EVEN_ODDS = log(2)  # the score of a pixel that is as likely defective as not

Maps = tuple[Tensor, Tensor]  # each (tile, height, width); a class is 1 or more


class Scorer(nn.Module):
    def __init__(self, network: Any, knows_good: bool) -> None:
        super().__init__()
        self.network, self.knows_good = network, knows_good


class Detecting(Scorer):
    def forward(self, tiles: Tensor) -> Maps:
        heat = self.network(tiles).reshape(tiles.shape[:3])
        return heat, torch.ones_like(heat, dtype=torch.uint8)


class Segmenting(Scorer):
    def forward(self, tiles: Tensor) -> Maps:
        odds, plane = self.network.log_odds(tiles).max(dim=1)
        return softplus(odds), (plane + 1).byte()


class Classifying(Scorer):
    """A tile's score is spread over it by its class's activation map, and peaks where that does."""

    def forward(self, tiles: Tensor) -> Maps:
        maps = self.network.activations(tiles)
        logits = maps.mean((2, 3))
        likeliest = logits[:, 1:].argmax(dim=1)[:, None, None]
        if self.knows_good:
            score = softplus(logits[:, 1:].logsumexp(dim=1) - logits[:, 0])
        else:
            score = logits[:, 1:].softmax(dim=1).amax(dim=1)
        own = (maps[:, 1:] - maps[:, :1]).take_along_dim(likeliest[:, None], dim=1)
        own = functional.interpolate(own, tiles.shape[1:3], mode="bilinear")[:, 0]
        own = own - own.amin((1, 2), keepdim=True) + 1e-6
        heat = score[:, None, None] * (own / own.amax((1, 2), keepdim=True))
        return heat, (likeliest + 1).byte().expand_as(heat)


SCORERS: dict[Family, type[Scorer]] = {
    "reconstruction": Detecting,
    "supervised": Segmenting,
    "classification": Classifying,
}


def model_kind(recipe: Recipe) -> Any:
    return resolve_name(f"defectlab.methods.{recipe.model}")


def settings_of(recipe: Recipe, values: Mapping[str, Any]) -> Any:
    return model_kind(recipe).kinds[values["method"]].model_validate(values)


def untrained(recipe: Recipe, settings: Any, tile: Size, classes: int, knows_good: bool) -> Scorer:
    kind = model_kind(recipe)
    if recipe.family in CROSS_FITTED:
        return Detecting(kind(settings, tile, weights=False), knows_good)
    return SCORERS[recipe.family](kind.build(settings, classes, False), knows_good)


def rebuilt(facts: Facts, tensors: Tensors) -> Scorer:
    """From a model file's content, on the CPU."""
    recipe = RECIPES[facts.method]
    settings = settings_of(recipe, facts.settings)
    scorer = untrained(recipe, settings, facts.framing.tile, len(facts.classes), facts.knows_good)
    scorer.load_state_dict({k: torch.from_numpy(own) for k, own in weights_of(tensors).items()})
    return scorer.eval().requires_grad_(False)


class Plain:
    """The plain path: PyTorch, on a GPU if there is one."""

    def __init__(self, facts: Facts, tensors: Tensors) -> None:
        self.scorer = placed(rebuilt(facts, tensors))

    def __call__(self, tile: Map) -> tuple[Map, Pixels]:
        heat, kinds = self.scorer(torch.from_numpy(tile)[None].to(device()))
        return heat[0].cpu().numpy(), kinds[0].cpu().numpy()


def changed_settings(recipe: Recipe, changes: Mapping[str, Any]) -> Any:
    allowed = sorted(set(recipe.settings) - STUDY_ONLY)
    for key in set(changes) - set(allowed):
        raise DefectlabError(f"Unknown setting {key!r}; allowed here: {', '.join(allowed)}.")
    try:
        settings = settings_of(recipe, {**recipe.settings, **changes})
    except ValidationError as error:
        raise DefectlabError(f"Bad setting: {'; '.join(describe(error))}.") from None
    if recipe.family == "anomaly" and settings.scaling not in ("train", "none"):
        raise DefectlabError("Bad setting: scaling must be train or none for a model of your own.")
    if recipe.family == "anomaly" and settings.backbone == "squeezenet":
        raise DefectlabError("Bad setting: squeezenet is for the study only.")
    return settings
