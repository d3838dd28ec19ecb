import numpy as np
import pytest

from defectlab.evaluation.intervals import Estimate
from defectlab.study.claims import STAND_IN, Claim, undertrained


def between(low, high):
    return Estimate(np.array([(low + high) / 2, *[low, high] * 50]))


@pytest.mark.parametrize(
    ("low", "high", "bound", "verdict"),
    [
        (0.01, 0.05, 0, "holds"),
        (-0.05, -0.01, 0, "does not hold"),
        (-0.01, 0.05, 0, "inconclusive"),
        (0, 0, 0, "inconclusive"),
        (-0.015, -0.01, -0.02, "holds"),
    ],
)
def test_the_verdict_follows_the_interval(low, high, bound, verdict):
    row = Claim("a beats b", "set", evidence=between(low, high), bound=bound).row()
    assert (row["verdict"], row["low"], row["high"]) == (verdict, low, high)


def test_an_inconclusive_claim_states_what_it_could_have_seen():
    note = Claim("a beats b", "set", evidence=between(-0.01, 0.05)).row()["note"]
    assert note == "smallest visible difference 0.0300"


@pytest.mark.parametrize("evidence", [between(0.6, 0.7), between(0.99, 1)])
def test_a_stand_in_settles_no_absolute_figure(evidence):
    claim = Claim("reaches 0.98", "set", 0.98, evidence, bound=0.97, out_of_reach=STAND_IN)
    assert claim.row()["verdict"] == "inconclusive"


def test_an_undertrained_row_carries_no_verdict():
    reason = undertrained(between(0.45, 0.7), trivial=0.5)
    row = Claim("a beats b", "set", evidence=between(0.2, 0.3), undertrained=reason).row()
    assert row["verdict"] == ""
    assert row["note"] == "undertrained: does not beat its trivial baseline of 0.5"


def test_a_steep_curve_is_undertrained_and_a_level_one_is_not():
    skill = between(0.7, 0.8)
    assert "climbs" in undertrained(skill, 0.5, np.linspace(0.5, 0.75, 11))
    assert undertrained(skill, 0.5, [0.3, 0.6, 0.7, 0.74, 0.745, 0.75]) == ""
