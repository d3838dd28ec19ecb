"""The parallel SE chapter's own sections."""

from collections.abc import Mapping
from typing import ClassVar

from scipy.stats import ttest_rel

from defectlab.study.chapters.common.page import interval
from defectlab.study.chapters.networks.chapter import NetworkChapter
from defectlab.study.chapters.networks.results import Results, Row
from defectlab.study.chapters.parallel_se import pictures
from defectlab.study.chapters.parallel_se.claims import (
    ORIGINAL,
    PLAIN,
    RATIO_4,
    SYMMETRIC,
    WHOLE,
    YARDSTICK,
    claims,
)
from defectlab.study.project import Project


class ParallelSeChapter(NetworkChapter):
    headline = ("accuracy", "mean_recall")
    trivial_answer = "the most common answer"
    shared: ClassVar = {
        "steps": "Steps",
        "batch": "Images a step",
        "optimizer": "Optimizer",
        "rate": "Learning rate",
        "decay": "Decay of the rate",
        "momentum": "Momentum",
        "weight_decay": "Weight decay",
    }

    def __init__(self, project: Project, save: bool = False) -> None:
        results = Results(project, "parallel-se")
        super().__init__(project, results, claims(results), ORIGINAL, save)

    def trivial(self, row: Row) -> Mapping[str, float]:
        common = row.outcome.images.label.mode()[0]
        recalls = {f"recall_{name}": float(name == common) for name in row.outcome.names}
        return dict(map(row.outcome.trivial, self.headline)) | recalls

    def diagram(self) -> None:
        self.page.figure(pictures.diagram(self.main.settings), "method")

    def choices(self) -> None:
        self.choice_table(
            [
                ("Channel widths", "width", "The modules have one to eight times as many"),
                (
                    "The branches of a module",
                    "kernels",
                    "Each gets an equal share of the channels; a 5×5 is two stacked 3×3",
                ),
                ("The first convolution's stride", "stem_stride", "2 needs a quarter of the work"),
                ("Augmentation", "augmentation", "The paper names none"),
            ]
        )

    def budget(self) -> None:
        stated = {"steps": ORIGINAL.steps, "rate": 0.001, "momentum": 0.9, "weight_decay": 0.0002}
        self.budget_table(ORIGINAL.schedule | stated)

    def compared(self, main: Row) -> list[Row]:
        others = self.finished(main, (PLAIN, YARDSTICK))
        return [main, *(row for row in others if row is not main)]

    def classes(self) -> None:
        for main in self.mains():
            self.page.table(
                {self.page.title(main.dataset): self.title(metric)}
                | {self.trivial_answer: f"{self.trivial(main)[metric]:.3f}"}
                | {row.name: self.cell(row, metric) for row in self.compared(main)}
                for metric in main.outcome.by_seed
            )
            figure = pictures.confusion(self.compared(main))
            self.page.figure(figure, f"confusion-{main.dataset}", note=self.caveat(main.dataset))

    def paired(self) -> None:
        for plain in self.results.everywhere(PLAIN):
            self.missing([plain])
            whole = self.results.find(plain.dataset, WHOLE)
            if whole and whole.found and plain.found:
                self.paired_test(whole, plain)

    def paired_test(self, *rows: Row) -> None:
        seeds = rows[0].shared_seeds(rows[1])
        first, second = (
            images.label == images.predicted
            for images in (row.outcome.images.set_index(["seed", "id"]) for row in rows)
        )
        with_se, without = ([right[seed].mean() for seed in seeds] for right in (first, second))
        text = (
            f"SE changes test accuracy by {interval(rows[0].minus(rows[1], 'accuracy'), '+.3f')}."
        )
        if len(seeds) > 1 and with_se != without:
            chance = ttest_rel(with_se, without).pvalue
            text += f" A paired t-test over the {len(seeds)} seeds gives p = {chance:.2f}."
        self.page.table(
            (
                {
                    "Seed": seed,
                    "Accuracy with SE": f"{first[seed].mean():.3f}",
                    "Without": f"{second[seed].mean():.3f}",
                    "Images right only with SE": (first[seed] & ~second[seed]).sum(),
                    "Only without": (second[seed] & ~first[seed]).sum(),
                }
                for seed in seeds
            ),
            f"**{self.page.title(rows[0].dataset)}.** {text}",
        )

    def ablations(self) -> None:
        self.compare("ablations", WHOLE, (PLAIN, RATIO_4, SYMMETRIC, YARDSTICK))

    def activations(self, kind: str = "typical") -> None:
        for main in self.mains():
            if f"{kind}_photo" in main.outcome.examples:
                rows = self.compared(main) if kind == "typical" else [main]
                figure = pictures.activations(rows, kind, self.results.sets[main.dataset]["size"])
                self.page.figure(figure, f"{kind}-{main.dataset}", photos_of=main.dataset)

    def all_rows(self) -> None:
        self.every_row(WHOLE, self.main.outcome.by_seed.columns)
