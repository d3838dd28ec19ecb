"""The sections that both segmentation chapters have."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from defectlab.study.chapters.networks.chapter import NetworkChapter
from defectlab.study.chapters.networks.results import Row
from defectlab.study.chapters.networks.statements import Wanted
from defectlab.study.chapters.supervised import pictures


class MaskChapter(NetworkChapter):
    trivial_answer = "predict nothing"
    shared: ClassVar = {
        "steps": "Steps",
        "batch": "Crops a step",
        "crop": "Crop, height and width",
        "focus": "Share of crops placed on a defect",
        "rate": "Learning rate, with Adam",
        "encoder_rate": "A pretrained encoder's share of that rate (0: frozen)",
        "decay": "Decay of the rate",
        "width": "Channels of the decoder",
    }

    def trivial(self, row: Row) -> Mapping[str, float]:
        usable = row.has("miou") and row.settings["split"] == "clean"
        return dict(row.outcome.nothing) if usable else {}

    def classes(self) -> None:
        for row in self.mains():
            self.page.table(
                {self.page.title(row.dataset): name, "IoU": self.cell(row, f"iou_{name}")}
                for name in ("background", *row.outcome.classes)
            )

    def examples(self, networks: Iterable[Wanted] = (), kind: str = "typical") -> None:
        networks = list(networks)
        for main in self.mains():
            if f"{kind}_photo" in main.outcome.examples:
                shown = [main, *(row for row in self.finished(main, networks) if row.has("miou"))]
                figure = pictures.masks(main, shown, kind)
                self.page.figure(figure, f"{kind}-{main.dataset}", photos_of=main.dataset)

    def failures(self) -> None:
        self.examples(kind="worst")
