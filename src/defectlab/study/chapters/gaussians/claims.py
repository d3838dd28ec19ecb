"""What the Gaussians paper claims, and our controls, each as a quantity and a bound."""

from collections.abc import Iterator
from dataclasses import dataclass

from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.gaussians.results import (
    PAPER_FIGURES,
    PAPER_SQUEEZENET,
    Results,
    Variant,
)
from defectlab.study.claims import STAND_IN, Claim

AUROCS = ("image_auroc", "pixel_auroc")
CLOSE = 0.02  # how far b0 may trail b4 and still be "close"; the paper gives no figure
RESNETS = {"resnet18": "ResNet-18", "resnet50": "ResNet-50", "wide_resnet50": "Wide ResNet-50"}


@dataclass(frozen=True)
class Statement:
    """`first` exceeds `bound`; or, with a second row, `first` minus that row does."""

    text: str
    metric: str
    rows: tuple[Variant | None, ...]
    bound: float = 0
    paper_value: float | None = None


def paper_statements(results: Results) -> Iterator[Statement]:
    find, slack = results.as_in_paper, results.tolerance
    paper, b0 = find(), find(backbone="efficientnet_b0")
    for side, metric in enumerate(AUROCS):
        full = PAPER_FIGURES[1.0][side]
        yield Statement("reaches its published figure", metric, (paper,), full - slack, full)
        for name, title in (("spade", "SPADE"), ("padim", "PaDiM")):
            yield Statement(f"beats {title}", metric, (paper, results.variants.get(name)))
        yield Statement("b4 beats b0", metric, (paper, b0))
        yield Statement("b0 comes close to b4", metric, (b0, paper), -CLOSE)
        for backbone, title in RESNETS.items():
            yield Statement(f"b4 beats {title}", metric, (paper, find(backbone=backbone)))
        for fraction in (0.3, 0.03):
            less, figure = find(fraction=fraction), PAPER_FIGURES[fraction][side]
            text, loss = f"{fraction:.0%} of the training images", figure - full
            yield Statement(f"{text} cost little", metric, (less, paper), loss - slack, loss)
            yield Statement(f"{text} reach their figure", metric, (less,), figure - slack, figure)
    squeezenet = find(backbone="squeezenet")
    figure = PAPER_SQUEEZENET
    yield Statement(
        "SqueezeNet reaches its figure", AUROCS[0], (squeezenet,), figure - slack, figure
    )
    for backbone, title in {"efficientnet_b4": "b4", "efficientnet_b0": "b0", **RESNETS}.items():
        yield Statement(
            f"{title} beats SqueezeNet", AUROCS[0], (find(backbone=backbone), squeezenet)
        )
    yield Statement(
        "module 4 alone raises more small false alarms", "false_regions", (find(strides=[8]), paper)
    )


def control_statements(results: Results) -> Iterator[Statement]:
    find, named = results.as_in_paper, results.variants.get
    rivals = {
        "beats PatchCore": named("patchcore"),
        "beats PaDiM on the same b4 features": named("padim-b4"),
        "beats PaDiM on all of those features' channels": named("padim-b4-all-channels"),
        "the product beats the sum": find(fusion="sum"),
        "a Gaussian a position beats one for all": find(shared=True),
        "training-side scaling beats scaling each image": find(scaling="image"),
    }
    for metric in AUROCS:
        for text, rival in rivals.items():
            yield Statement(f"control: {text}", metric, (find(), rival))


def weigh(results: Results, statement: Statement, dataset: str) -> Claim:
    text, metric = f"{statement.text} ({METRICS[statement.metric]})", statement.metric
    stand_in = results.stands_in(dataset)
    mark = (
        ["generated data"] if results.sets[dataset]["generated"] else ["stand-in data"] * stand_in
    )
    rows = [row for row in statement.rows if row and row.outcomes]
    if len(rows) < len(statement.rows):
        reasons = [row.facts["not_run"] for row in statement.rows if row and not row.outcomes]
        reasons = reasons or ["params.yaml lists no variant with these settings"]
        return Claim(text, dataset, statement.paper_value, note="; ".join(reasons + mark))
    first, *second = (row.outcomes[dataset].estimates[metric] for row in rows)
    quantity = f"{' − '.join(row.name for row in rows)} > {statement.bound:.3g}"
    return Claim(
        text,
        dataset,
        statement.paper_value,
        evidence=first - second[0] if second else first,
        bound=statement.bound,
        note="; ".join([f"tests {quantity}", *mark]),
        undertrained=", ".join(filter(None, (row.undertrained(dataset, metric) for row in rows))),
        out_of_reach=STAND_IN if stand_in and not second else "",
    )


def claims(results: Results) -> list[Claim]:
    statements = [*paper_statements(results), *control_statements(results)]
    return [weigh(results, one, dataset) for dataset in results.sets for one in statements]
