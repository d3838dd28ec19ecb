"""The PGA-Net chapter's own sections."""

from itertools import pairwise

from defectlab.methods.supervised.settings import BRANCHES
from defectlab.storage import read_json
from defectlab.study.chapters.common.diagrams import Diagram
from defectlab.study.chapters.common.metrics import METRICS
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import Wanted
from defectlab.study.chapters.supervised.chapter import MaskChapter
from defectlab.study.chapters.supervised.pga_net_claims import (
    BASELINES,
    FIGURES,
    FUSIONS,
    ORIGINAL,
    RELEASED,
    WHOLE,
    claims,
)
from defectlab.study.project import Project

TAPS = ("conv1_2", "conv2_2", "conv3_3", "conv4_3", "conv5_3")
GROUPS: dict[str, list[Wanted]] = {
    "baselines": [{"method": method} for method in BASELINES],
    "branches": [{"output": stride} for stride in BRANCHES],
    "fusions": [{"fusion": fusion} for fusion in FUSIONS],
    "parts": [
        {"shrink": "max-pool"},
        *({key: False} for key in ("refinement", "attention", "deep_supervision")),
    ],
}


class PgaNetChapter(MaskChapter):
    headline = ("miou", "miou_defects", "mean_pixel_accuracy")

    def __init__(self, project: Project, save: bool = False) -> None:
        results = Results(project, "pga-net")
        self.audit = read_json(project.run("data", "audit") / "metrics.json")
        super().__init__(project, results, claims(results), ORIGINAL, save)

    def diagram(self) -> None:
        drawing = Diagram(4, (-0.2, 10.6), (-2.5, 2.5))
        box, places = drawing.box, list(zip(range(2, -3, -1), BRANCHES, TAPS, strict=True))
        taps = [box(0.6, y, f"VGG-16 {tap}\nstride {stride}", 0) for y, stride, tap in places]
        fused = [box(3.5, y, f"fused map\nstride {stride}", 1) for y, stride, _ in places]
        for tap in taps:
            for target in fused:
                drawing.arrow(tap, (1, 0.5), target, (0, 0.5), arrowstyle="-", color="0.55", lw=0.7)
        contexts = [
            box(5.3, y, "global context\nattention", 2, source)
            for (y, *_), source in zip(places[:-1], fused, strict=False)
        ]
        for fine, coarse in pairwise(contexts):
            drawing.arrow(coarse, (0.5, 1), fine, (0.5, 0))
        drawing.arrow(fused[-1], (1, 0.5), contexts[-1], (0.5, 0))
        scores = [
            box(7.4, y, f"Dec-{stride}s: scores,\nrefinement, loss", 4, source)
            for (y, stride, _), source in zip(places, [*contexts, fused[-1]], strict=True)
        ]
        box(9.7, 0, "combined\nscores", 7, *scores)
        self.page.figure(drawing.figure, "method")

    def choices(self) -> None:
        self.choice_table(
            [
                (
                    "The encoder",
                    "encoder",
                    "The text has batch norm in it: `vgg16_bn`, whose weights we could not get",
                ),
                (
                    "Channel widths",
                    "width",
                    "Each tap is narrowed first, or one deconvolution would outweigh the encoder",
                ),
                (
                    "How the branches are combined",
                    "combine",
                    "`conv` is a 1×1 convolution that starts as their mean, with a loss of its own",
                ),
                ("Augmentation", "augmentation", "The paper names none"),
                ("When a pixel is a defect", "threshold", "0.5 takes the likeliest class"),
            ]
        )

    def budget(self) -> None:
        self.budget_table(ORIGINAL.schedule | {"steps": ORIGINAL.steps, "rate": 1e-5})

    def beside_the_paper(self) -> None:
        lines = []
        for where, figure, network, roles, _ in FIGURES:
            rows = self.results.everywhere(network)
            row = next((r for r in rows if self.results.roles[r.dataset] in roles), None)
            lines.append(
                {
                    "Data": where,
                    "Paper's mIoU": figure,
                    "Our set": row and self.page.title(row.dataset),
                }
                | {METRICS[metric]: self.cell(row, metric) for metric in self.headline}
                | {
                    "mIoU of predicting nothing": row
                    and row.found
                    and f"{row.found.nothing.miou:.3f}"
                }
            )
        self.page.table(lines)

    def leak(self) -> None:
        for released in self.results.everywhere(RELEASED):
            self.plotted.add(released)
            copying = self.audit[released.dataset]
            self.page.table(
                {
                    self.page.title(released.dataset): f"{split} split",
                    "Test images with a copy in training": "{copies} of {tested}".format(
                        **copying[split]
                    ),
                    "mIoU of copying the nearest mask": f"{copying[split]['miou']:.3f}",
                    "mIoU of PGA-Net": self.cell(row, "miou"),
                }
                for split, row in (
                    ("released", released),
                    ("clean", self.results.find(released.dataset, WHOLE)),
                )
            )

    def ablation(self, name: str) -> None:
        self.compare(name, WHOLE, (WHOLE | change for change in GROUPS[name]))

    def masks(self) -> None:
        self.examples(WHOLE | change for change in GROUPS["baselines"])

    def all_rows(self) -> None:
        self.every_row(WHOLE, (*self.headline, "accuracy"))
