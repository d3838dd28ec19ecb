"""The one interface of all trained networks: fit, predict, save and load."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from defectlab.data.images import Pixels
from defectlab.methods.device import device, placed
from defectlab.methods.marked import Marked
from defectlab.methods.settings import Learned, resolve
from defectlab.storage import replacing
from defectlab.training.loop import Batch, Check, Learner, train
from defectlab.training.memory import keeping_the_largest_blocks
from defectlab.training.precision import computing


@dataclass
class Model[Chosen: Learned, Net: Learner](ABC):
    """Images are 8-bit (height, width, channel) arrays of any size, grey or RGB."""

    kinds: ClassVar[Mapping[str, Any]]  # the settings class of each method

    settings: Chosen
    classes: int  # of defects
    network: Net
    curve: list[Check] = field(default_factory=list)

    @staticmethod
    @abstractmethod
    def build(settings: Chosen, classes: int, weights: bool) -> Net:
        """`weights` fetches ImageNet's, if the settings ask for them."""

    @abstractmethod
    def batches(self, training: Marked, seed: int) -> Callable[[int], Batch]:
        """Each batch depends on the seed and the step alone."""

    @abstractmethod
    def validator(self, validation: Marked) -> Callable[[], float]:
        """The score of the network as it then stands; higher is better."""

    @abstractmethod
    def predict(self, image: Pixels) -> Any: ...

    def calibrate(self, validation: Marked) -> None:  # noqa: B027 (most models have none)
        """Make the choices that need no training."""

    @classmethod
    def untrained(cls, settings: Chosen, classes: int, weights: bool = False) -> Self:
        return cls(settings, classes, placed(cls.build(settings, classes, weights)))

    @classmethod
    def fit(
        cls,
        settings: Chosen,
        classes: int,
        training: Marked,
        validation: Marked,
        seed: int,
        checkpoint: Path,
    ) -> Self:
        torch.manual_seed(seed)
        model = cls.untrained(settings.as_trained(), classes, weights=True)
        batches, validate = model.batches(training, seed), model.validator(validation)
        with keeping_the_largest_blocks():
            model.curve = train(model.network, model.settings, batches, validate, seed, checkpoint)
        return model

    @torch.no_grad()
    def apply(self, images: Pixels | Tensor, part: Callable[[Tensor], Any] | None = None) -> Any:
        """The network's answer to a batch, or that of one of its methods."""
        self.network.eval()
        with computing(self.settings.precision, device()):
            return (part or self.network)(torch.asarray(images, device=device(), copy=True))

    def save(self, path: Path) -> None:
        facts = vars(self) | {"settings": self.settings.model_dump()}
        del facts["network"]
        tensors = {key: own.contiguous() for key, own in self.network.state_dict().items()}
        with replacing(path) as scratch:
            save_file(tensors, scratch, {"defectlab": json.dumps(facts)})

    @classmethod
    def load(cls, path: Path, **changes: Any) -> Self:
        with safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["defectlab"])
        model = cls.untrained(resolve(cls.kinds, facts.pop("settings"), changes), facts["classes"])
        model.network.load_state_dict(load_file(path))
        vars(model).update(facts, curve=[Check(*check) for check in facts["curve"]])
        return model
