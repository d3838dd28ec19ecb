"""Setting a model's threshold from good images that it has not learned from."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from defectlab.data.layouts import read_layout
from defectlab.data.survey import Seen, survey
from defectlab.errors import DefectlabError
from defectlab.evaluation.anomaly import image_metrics
from defectlab.evaluation.intervals import binomial_interval
from defectlab.evaluation.thresholds import image_threshold
from defectlab.inspection.inspector import Inspector, Where
from defectlab.inspection.options import FALSE_REJECT_RATE, check_options
from defectlab.inspection.selection import without_repeats
from defectlab.progress import log, progress

SHOWN_RATES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Calibrated:
    model: Inspector
    good: list[float]  # the held-out scores
    defective: list[float]

    @cached_property
    def auroc(self) -> float:
        """Not a number unless there are images of both kinds."""
        defective = [False] * len(self.good) + [True] * len(self.defective)
        scores = {"score": self.good + self.defective, "defective": defective, "rejected": False}
        metrics = image_metrics(pd.DataFrame(scores), np.ones((1, len(defective))))
        return float(metrics.get("image_auroc", [np.nan])[0])

    @property
    def table(self) -> pd.DataFrame:
        """False rejects against missed defects, at the rate asked for and at others."""
        asked = self.model.facts.false_reject_rate or FALSE_REJECT_RATE
        rates = sorted({asked, *(r for r in SHOWN_RATES if r * (len(self.good) + 1) >= 1)})
        thresholds = [image_threshold(self.good, rate) for rate in rates]
        columns = {
            "rate": rates,
            "threshold": thresholds,
            "false_rejects": [sum(score > t for score in self.good) for t in thresholds],
            "missed_defects": [sum(score <= t for score in self.defective) for t in thresholds],
        }
        return pd.DataFrame(columns)

    def __str__(self) -> str:
        facts, good, defective = self.model.facts, len(self.good), len(self.defective)
        asked = facts.false_reject_rate or FALSE_REJECT_RATE
        lines = [f"{'rate':>7} {'threshold':>11} {'false rejects':>15} {'missed defects':>16}"]
        for rate, threshold, false, missed in self.table.itertuples(index=False):
            misses = f"{missed} of {defective}" if defective else "no defects"
            line = f"{rate:7.1%} {threshold:11.5g} {f'{false} of {good}':>15} {misses:>16}"
            lines.append(line + "  <- chosen" * (rate == asked))
        above = max(1, int(round((good + 1) * asked, 9)))
        lines.append(
            f"{good} held-out good images support false-reject rates down to {1 / (good + 1):.2%}. "
            f"On like parts, expect {above / (good + 1):.1%} at this threshold, and at most "
            f"{binomial_interval(above - 1, good)[1]:.1%} (95% interval)."
        )
        if facts.smallest:
            lines.append("The table goes by score alone; the smallest defect passes more images.")
        return "\n".join(lines)


def with_threshold(
    model: Inspector, scores: pd.Series, defective: pd.Series, rate: float
) -> Calibrated:
    """A missing score stands for an image that cannot count."""
    good, bad = (scores[side].dropna().tolist() for side in (~defective, defective))
    if not good:
        raise DefectlabError(
            "A threshold needs good images that the model can judge and has not learned from, "
            "and there are none."
        )
    if round(rate * (len(good) + 1), 9) < 1:
        log.warning(
            f"A false-reject rate of {100 * rate:g}% needs {ceil(1 / rate) - 1} held-out good "
            f"images, and there are {len(good)}. The threshold is their highest score."
        )
    threshold = image_threshold(good, rate)
    changed = model.changed(threshold=threshold, false_reject_rate=rate, calibrated_on=len(good))
    return Calibrated(changed, good, bad)


def held_out_scores(model: Inspector, images: list[Seen]) -> pd.Series:
    """An image that the model learned from keeps its score from the fit, if it has one."""
    scores, learned = [], model.facts.learned
    for seen in progress(images, "scoring"):
        if seen.digest in learned:
            scores.append(learned[seen.digest])
            continue
        finding = model.inspect(seen.entry.path)
        if finding.verdict == "error":
            log.warning("Left out %s: %s.", seen.entry.name, finding.reason)
        scores.append(finding.score)
    return pd.Series(np.array(scores, float))


def calibrate(
    model: Inspector,
    folder: Where,
    false_reject_rate: float = FALSE_REJECT_RATE,
    *,
    smallest: int | None = None,
    good: str | None = None,
) -> Calibrated:
    """A new threshold from the folder's good images, without training. No test folder is read."""
    check_options(false_reject_rate, smallest)
    if model.facts.family == "classification" and not model.facts.knows_good:
        raise DefectlabError("This classifier knows no good class, so it has no threshold to set.")
    found = survey(Path(folder), read_layout(Path(folder), False, good)).checked()
    table = without_repeats(found)
    images = [found.images[row] for row in table.index]
    if known := sum(seen.digest in model.facts.learned for seen in images):
        log.info(
            f"The model learned from {known} of these images. They count with their held-out "
            "scores from the fit, or not at all."
        )
    if smallest is not None:
        model = model.changed(smallest=smallest)
    scores = held_out_scores(model, images).set_axis(table.index)
    return with_threshold(model, scores, table.defective, false_reject_rate)
