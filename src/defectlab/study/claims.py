"""The one rule that turns evidence into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from defectlab.evaluation.intervals import CONFIDENCE, Estimate

Verdict = Literal["holds", "does not hold", "inconclusive", "not run", ""]

STEEP_GAIN = 0.02  # of validation score, over the last fifth of training
ROUNDING = 1e-9  # two tied rows must not be told apart by floating-point error
STAND_IN = "a stand-in cannot settle an absolute figure"
RULE = (
    "Each claim says that a quantity exceeds a bound. We take the quantity's "
    f"{CONFIDENCE:.0%} bootstrap interval over parts and seeds, drawing the same parts and seeds "
    "for both sides of a comparison. The claim **holds** if the whole interval lies above the "
    "bound and **does not hold** if the whole interval lies below it. Otherwise it is "
    "**inconclusive**, and half the interval's width is the smallest difference that we could "
    "have seen. A paper's absolute figure is judged only on the paper's own data and schedule. A "
    "claim that rests on an **undertrained** row gets no verdict: such a row's interval does not "
    f"clear its trivial baseline, or its learning curve gained over {STEEP_GAIN} in its last "
    "fifth. Intervals are not widened for the number of claims."
)


def undertrained(skill: Estimate, trivial: float, curve: Sequence[float] = ()) -> str:
    """Why a row cannot carry a verdict, or "". `curve` holds evenly spaced validation scores."""
    if skill.low <= trivial:
        return f"does not beat its trivial baseline of {trivial:.3g}"
    if len(curve) > 1 and curve[-1] - curve[4 * (len(curve) - 1) // 5] > STEEP_GAIN:
        return "has a learning curve that still climbs steeply"
    return ""


@dataclass(frozen=True)
class Claim:
    text: str
    dataset: str
    paper_value: float | None = None
    evidence: Estimate | None = None  # absent: not run, and `note` says why
    bound: float = 0
    note: str = ""
    undertrained: str = ""
    out_of_reach: str = ""  # why this evidence cannot settle it, whatever its interval
    form: str = ".3f"

    def judge(self) -> tuple[Verdict, str]:
        """The verdict, and what a reader must know with it."""
        if self.evidence is None:
            return "not run", ""
        if self.undertrained:
            return "", f"undertrained: {self.undertrained}"
        low, high = self.evidence.low, self.evidence.high
        visible = f"smallest visible difference {(high - low) / 2:.4f}"
        if self.out_of_reach:
            return "inconclusive", f"{self.out_of_reach}; {visible}"
        if low > self.bound + ROUNDING:
            return "holds", ""
        if high < self.bound - ROUNDING:
            return "does not hold", ""
        return "inconclusive", visible

    def row(self) -> dict[str, object]:
        verdict, caveat = self.judge()
        found = self.evidence
        return {
            "claim": self.text,
            "paper_value": self.paper_value,
            "our_value": found and found.value,
            "low": found and found.low,
            "high": found and found.high,
            "dataset": self.dataset,
            "verdict": verdict,
            "note": "; ".join(filter(None, [caveat, self.note])),
        }
