"""The Res-UNet chapter's own sections."""

from itertools import combinations, pairwise

from defectlab.study.chapters.common.diagrams import Diagram
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.common.page import COLOURS, interval
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import Wanted
from defectlab.study.chapters.supervised.chapter import MaskChapter
from defectlab.study.chapters.supervised.res_unet_claims import (
    AUGMENTED,
    BD,
    DICE_OF_ALL,
    DICE_OF_RES18,
    ORIGINAL,
    RES18,
    RES50,
    RIVALS,
    SCRATCH,
    UNET,
    claims,
    gains,
    linked,
    rival,
)
from defectlab.study.project import Project

DICES = ("dice", "dice_image", "dice_kaggle")


class ResUNetChapter(MaskChapter):
    headline = ("dice", "miou", "accuracy")

    def __init__(self, project: Project, save: bool = False) -> None:
        results = Results(project, "res-unet")
        super().__init__(project, results, claims(results), ORIGINAL, save)
        self.three = AUGMENTED | BD | linked(results)
        self.rivals = [RES18 | self.three | rival(name) for name in RIVALS]

    def diagram(self) -> None:
        drawing = Diagram(3.8, (-0.6, 10.6), (-1.5, 3))
        names = ["stem", *(f"stage {number}" for number in range(1, 5))]
        stages = [drawing.box(0.1, 1, "image", 7)]
        for place, name in enumerate(names):
            text = f"ResNet {name}\nstride {2 << place}"
            stages.append(drawing.box(1.9 + 1.95 * place, 1, text, 0, stages[-1]))
        for (first, source), (last, target) in combinations(enumerate(stages[1:]), 2):
            if last > first + 1:
                bent = {"connectionstyle": "arc3,rad=-0.27", "color": COLOURS[3]}
                drawing.arrow(source, (0.5, 1), target, (0.5, 1), **bent)
        drawing.axes.text(
            10.4, 2.6, "six dense links,\nmax-pooled to fit", color=COLOURS[3], ha="right"
        )
        blocks = [
            drawing.box(x, -0.9, f"upsample, two\n3×3: stride {1 << place}", 1)
            for place, x in enumerate([0.1, 1.9, 3.85, 5.8, 7.75])
        ]
        for stage, block in zip(stages[1:], blocks[1:], strict=False):
            drawing.arrow(stage, (0.5, 0), block, (0.5, 1), linestyle="--")
        for fine, coarse in pairwise(blocks):
            drawing.arrow(coarse, (0, 0.5), fine, (1, 0.5))
        drawing.arrow(stages[-1], (0.5, 0), blocks[-1], (1, 0.5))
        drawing.arrow(blocks[0], (0.5, 1), drawing.box(0.1, 0.1, "a mask a class", 7), (0.5, 0))
        self.page.figure(drawing.figure, "method")

    def choices(self) -> None:
        self.choice_table(
            [
                (
                    "How a link joins",
                    "links",
                    "Through a 1×1 convolution that starts at no effect",
                ),
                (
                    "The weight of a defect pixel",
                    "defect_weight",
                    "It counts this many times in both terms of BDloss",
                ),
                ("Dice's share of BDloss", "dice_share", "The rest is BCE's"),
                (
                    "Batch norm in the decoder",
                    "decoder_norm",
                    "The text lists none. We add it, to bear a high rate",
                ),
                (
                    "When a pixel is a defect",
                    "threshold",
                    "An image with one such pixel is defective",
                ),
            ]
        )

    def budget(self) -> None:
        self.budget_table(ORIGINAL.schedule | {"steps": "to convergence", "rate": 5e-4})

    def beside_the_paper(self) -> None:
        networks: dict[str, tuple[Wanted, float | None]] = {
            "U-Net": (UNET, None),
            "Res18-UNet": (RES18, DICE_OF_RES18),
            "Res50-UNet": (RES50, None),
            "Res18-UNet with all three changes": (RES18 | self.three, DICE_OF_ALL),
        }
        for dataset in self.results.sets:
            rows = {title: self.results.find(dataset, n) for title, (n, _) in networks.items()}
            for finished in [row for row in rows.values() if row and row.found][:1]:
                head = self.page.title(dataset)
                self.page.table(
                    [
                        {head: "*predict nothing*", "Paper's Dice, Severstal": None}
                        | {METRICS[m]: f"{finished.outcome.nothing[m]:.3f}" for m in DICES},
                        *(
                            {head: title, "Paper's Dice, Severstal": networks[title][1]}
                            | {METRICS[m]: self.cell(row, m) for m in DICES}
                            for title, row in rows.items()
                            if row
                        ),
                    ]
                )

    def gain_table(self) -> None:
        lines = []
        for change, better, plain, *stated in gains(self.results):
            for metric, figure in zip(("dice", "accuracy"), stated, strict=True):
                line = {
                    "Gain from": change,
                    "In": METRICS[metric],
                    "Paper": figure and f"{figure:+.4f}",
                }
                for dataset in self.results.sets:
                    first, second = (self.results.find(dataset, one) for one in (better, plain))
                    if first and second and first.has(metric) and second.has(metric):
                        line[self.page.title(dataset)] = interval(
                            first.minus(second, metric), "+.3f"
                        )
                lines.append(line)
        self.page.table(lines)

    def changes(self) -> None:
        added = (AUGMENTED, BD, linked(self.results), AUGMENTED | BD, self.three)
        self.compare("changes", RES18, (RES18 | change for change in added))

    def encoders(self) -> None:
        deeper = (RES50, RES50 | AUGMENTED | BD, RES50 | self.three)
        self.compare("encoders", RES18, (UNET, SCRATCH, *deeper))

    def threshold(self) -> None:
        self.compare("threshold", RES18, (RES18 | BD, RES18 | {"threshold": "validation"}))

    def against_rivals(self) -> None:
        self.compare("rivals", RES18 | self.three, self.rivals)

    def masks(self) -> None:
        self.examples((RES18, UNET, *self.rivals))

    def all_rows(self) -> None:
        self.every_row(RES18, (*DICES, "miou", "accuracy", "recall", "false_reject_rate"))
