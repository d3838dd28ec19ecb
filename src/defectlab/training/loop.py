"""The training loop: a budget of steps, validation at even intervals, and resuming."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from defectlab.errors import DefectlabError
from defectlab.progress import progress
from defectlab.storage import replacing
from defectlab.training.memory import keep_freed_memory
from defectlab.training.precision import computing
from defectlab.training.settings import Schedule

WARM_UP = 0.05  # of the steps, before a cosine decay

Batch = tuple[Tensor, ...]


class Learner(nn.Module, ABC):
    goal = math.inf  # training stops at the first check that scores this

    @abstractmethod
    def loss(self, *batch: Tensor) -> Tensor: ...

    def pretrained_part(self) -> nn.Module | None:
        """What learns at `encoder_rate` times the rate."""
        return None

    def optimizer(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.Adam(groups, fused=True)

    def checked(self, score: float) -> None:
        """Told each validation score. What it changes must be part of the state."""


class Check(NamedTuple):
    step: int
    loss: float  # the mean since the last check
    score: float  # on validation data; higher is better


def rate_factor(schedule: Schedule, step: int) -> float:
    if schedule.decay == "none":
        return 1
    warming = (step + 1) / max(1, WARM_UP * schedule.steps)
    return min(warming, (1 + math.cos(math.pi * step / schedule.steps)) / 2)


class Stepper:
    """One network with its optimizer."""

    def __init__(self, network: Learner, schedule: Schedule) -> None:
        keep_freed_memory()
        self.network, self.schedule = network, schedule
        self.device = next(network.parameters()).device
        self.pretrained = network.pretrained_part() or nn.Identity()
        self.pretrained.requires_grad_(schedule.encoder_rate > 0)
        slow = set(self.pretrained.parameters())
        groups = [
            {"params": [p for p in network.parameters() if p not in slow], "share": 1},
            {"params": list(self.pretrained.parameters()), "share": schedule.encoder_rate},
        ]
        self.optimizer = network.optimizer(groups)

    def __call__(self, step: int, batch: Batch) -> Tensor:
        self.network.train()
        self.pretrained.train(self.schedule.encoder_rate > 0)  # frozen means its batch norm too
        for group in self.optimizer.param_groups:
            group["lr"] = self.schedule.rate * group["share"] * rate_factor(self.schedule, step)
        self.optimizer.zero_grad()
        with computing(self.schedule.precision, self.device):
            loss = self.network.loss(*(part.to(self.device) for part in batch))
        loss.backward()
        self.optimizer.step()
        return loss.detach()


def train(
    network: Learner,
    schedule: Schedule,
    batches: Callable[[int], Batch],
    validate: Callable[[], float],
    seed: int,
    checkpoint: Path,
) -> list[Check]:
    """Leave the network at its best check, and return the learning curve.

    `checkpoint` is written at each check, and taken up again if it exists.
    """
    if not list(network.parameters()):
        return [Check(0, 0.0, validate())]
    stepper = Stepper(network, schedule)
    curve: list[Check] = []
    best: dict[str, Any] = {}
    if checkpoint.exists():
        stored = torch.load(checkpoint, stepper.device, weights_only=True)
        network.load_state_dict(stored["network"])
        stepper.optimizer.load_state_dict(stored["optimizer"])
        curve, best = [Check(*check) for check in stored["curve"]], stored["best"]
    checks = {math.ceil(schedule.steps * (n + 1) / schedule.checks) for n in range(schedule.checks)}
    losses = []
    for step in progress(range(curve[-1].step if curve else 0, schedule.steps), "training"):
        torch.manual_seed(np.random.SeedSequence([seed, step]).generate_state(1)[0])
        losses.append(stepper(step, batches(step)))
        if step + 1 not in checks:
            continue
        loss, losses = float(torch.stack(losses).mean()), []
        if not math.isfinite(loss):
            raise DefectlabError(f"The loss was {loss} by step {step + 1}. Lower `rate`.")
        curve.append(Check(step + 1, loss, validate()))
        network.checked(curve[-1].score)
        if curve[-1].score >= max(check.score for check in curve):
            best = deepcopy(network.state_dict())
        if curve[-1].score >= network.goal:
            break
        if step + 1 < schedule.steps:
            state = {"network": network.state_dict(), "optimizer": stepper.optimizer.state_dict()}
            with replacing(checkpoint) as scratch:
                torch.save(state | {"best": best, "curve": list(map(tuple, curve))}, scratch)
    network.load_state_dict(best)
    return curve
