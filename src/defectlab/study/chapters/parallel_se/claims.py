"""What the parallel SE paper claims, and our controls, each as a quantity and a bound."""

from collections.abc import Iterator

import numpy as np

from defectlab.evaluation.intervals import Estimate
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import BEST, Original, Scales, Statement, Wanted
from defectlab.study.claims import Claim

ORIGINAL = Original((), 140_000, {"batch": 20, "optimizer": "sgd"})
WHOLE: Wanted = {"method": "parallel-se", "se": True, "ratio": 16, "asymmetric": True}
PLAIN = WHOLE | {"se": False}
RATIO_4, SYMMETRIC = WHOLE | {"ratio": 4}, WHOLE | {"asymmetric": False}
YARDSTICK: Wanted = {"method": "pretrained", "rate": ..., "optimizer": ..., "precision": ...}
GAIN, MILLISECONDS = 0.002, 1
# How much of a cost must be there without SE for it to add "almost none"; the text has no figure.
ALMOST_ALL = 0.9
COSTS = {"parameters": "parameters", "file_bytes": "file size", "multiply_adds": "multiply-adds"}


def statements(results: Results) -> Iterator[Statement]:
    yield Statement("SE raises validation accuracy", BEST, (WHOLE, PLAIN), GAIN)
    yield Statement("SE lowers the test error", "accuracy", (WHOLE, PLAIN))
    common = results.main.outcome.trivial("accuracy")[1]
    yield Statement("control: beats the most common answer", "accuracy", (WHOLE,), bound=common)
    for text, rival in (
        ("a ratio of 16 beats 4", RATIO_4),
        ("the asymmetric module beats a plain one", SYMMETRIC),
        ("beats a small pretrained network", YARDSTICK),
    ):
        yield Statement(f"control: {text}", "accuracy", (WHOLE, rival))


def costs(results: Results) -> Iterator[Claim]:
    dataset = results.main.dataset
    whole, plain = (results.find(dataset, network) for network in (WHOLE, PLAIN))
    texts = {key: f"SE adds almost no {what} (share without it)" for key, what in COSTS.items()}
    timed = "SE adds 1 ms an image"
    if not whole or not plain:
        why = "this profile runs no variant with these settings"
        yield from (Claim(text, dataset, note=why) for text in (*texts.values(), timed))
        return
    for key, text in texts.items():
        share = Estimate.of_mean(np.array([plain.costs[key] / whole.costs[key]]))
        note = f"tests {plain.name} ÷ {whole.name} > {ALMOST_ALL}; counted, at our widths"
        yield Claim(text, dataset, None, share, ALMOST_ALL, note)
    yield Claim(
        timed,
        dataset,
        MILLISECONDS,
        Estimate.of_mean(np.array([whole.costs["latency_ms"] - plain.costs["latency_ms"]])),
        MILLISECONDS,
        f"on {results.machine['device']}",
        out_of_reach="another machine cannot settle a time",
        form=".2f",
    )


def claims(results: Results) -> list[Claim]:
    weighed = [*Scales(results, ORIGINAL).claims(statements(results)), *costs(results)]
    return sorted(weighed, key=lambda claim: claim.text.startswith("control"))
