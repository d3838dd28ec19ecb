"""The LR-CAE chapter's own sections."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from defectlab.evaluation.detection import KINDS
from defectlab.study.anomaly.outcome import Outcome
from defectlab.study.chapters.common.metrics import DETECTION, DETECTOR_METRICS, METRICS
from defectlab.study.chapters.common.page import interval, listing
from defectlab.study.chapters.lr_cae import pictures
from defectlab.study.chapters.lr_cae.claims import (
    BLUR,
    DENOISING,
    MSE_ONLY,
    NO_SKIPS,
    ORIGINAL,
    SMOOTH,
    SSIM_ONLY,
    WHOLE,
    claims,
    deeper,
    stops,
)
from defectlab.study.chapters.networks.chapter import NetworkChapter
from defectlab.study.chapters.networks.results import Results, Row
from defectlab.study.project import Project
from defectlab.study.records import read_facts


class LrCaeChapter(NetworkChapter):
    headline = ("mean_f1", "image_auroc", "pixel_auroc")
    trivial_answer = "chance"
    shared: ClassVar = {
        "steps": "Steps at most",
        "checks": "Checks of the SSIM in that time",
        "batch": "Patches a step",
        "rate": "Learning rate, with Adam",
    }

    def __init__(self, project: Project, save: bool = False) -> None:
        results = Results(project, "lr-cae")
        super().__init__(project, results, claims(results), ORIGINAL, save)
        self.gaussians = project.run("gaussians", "main")
        self.facts = read_facts(project.run("lr-cae", "main"))

    def trivial(self, row: Row) -> Mapping[str, float]:
        return dict(row.outcome.as_detector.chance)

    def diagram(self) -> None:
        self.page.figure(pictures.diagram(self.main.settings), "method")

    def choices(self) -> None:
        self.choice_table(
            [
                ("Patch size", "patch", "Patches overlap by a quarter, and fade into each other"),
                ("Depth", "depth", "One convolution and one pooling a level"),
                ("Channels at the first level", "width", "They double with each level"),
                ("Size of the code", "code", "It holds most of the weights"),
                ("Dropout", "dropout", "After every layer but the last"),
                ("Noise on a training patch", "noise", "Its standard deviation in grey levels"),
                ("When MSE takes over", "switch", "At this validation SSIM"),
                ("When training stops", "stop", "We read the paper's SSIM loss of 0.85 as SSIM"),
                ("The weight penalty", "penalty", "The factor of the summed squared weights"),
                ("The tile's own region", "rim", "So many pixels along each edge are not judged"),
                ("The adaptive threshold", "window", "The side of a pixel's surroundings"),
                ("When a region is correct", "overlap", "The least IoU with the true mask"),
            ]
        )
        rates = self.facts["calibration"]
        self.page.say(
            "Both thresholds come from held-out good images, of which "
            f"{rates['false_reject_rate']:.1%} may be rejected and "
            f"{rates['false_pixel_rate']:.2%} of the pixels flagged."
        )

    def budget(self) -> None:
        self.budget_table({})

    def curves(self, name: str, rows: Sequence[Row]) -> None:
        figure = pictures.learning_curves(rows, self.page.title(rows[0].dataset))
        self.page.figure(figure, f"{name}-{rows[0].dataset}", note=self.caveat(rows[0].dataset))

    def learning(self) -> None:
        for main in self.mains():
            stop, first = main.settings["stop"], main.outcome.curves.groupby("seed").first()
            steps = listing(f"{step:.0f}" for step in main.outcome.course["last"])
            ending = (
                f"reached its stop of {stop} after {steps} steps, seed by seed."
                if main.stopped
                else f"**did not reach its stop of {stop}** under every seed."
            )
            self.page.say(
                f"On {self.page.title(main.dataset)}, `main` {ending} At step {first.step.min()} "
                f"it already scored {first.score.mean():.2f}."
            )
            self.curves("curves", [main, *self.finished(main, [BLUR])])

    def detection(self) -> None:
        for main in self.mains():
            tested = main.outcome.images.drop_duplicates("id")
            counts = {kind: tested.label.isin(labels).sum() for kind, labels in KINDS.items()}
            self.page.table(
                (
                    {"Variant": row.name, "Defect": kind}
                    | {title: self.cell(row, f"{m}_{kind}") for m, title in DETECTION.items()}
                    | {"false rejects": self.cell(row, "false_reject_rate", brief=True)}
                    for row in [main, *self.finished(main, [BLUR, DENOISING])]
                    for kind in KINDS
                ),
                f"**{self.page.title(main.dataset)}:** {(~tested.defective).sum()} good test "
                f"images, {listing(f'{n} with {kind}' for kind, n in counts.items())}.",
            )

    def beside_the_gaussians(self) -> None:
        facts = read_facts(self.gaussians)
        for main in self.mains():
            own = self.facts["data"][main.dataset]
            columns = {
                row.name: {metric: self.cell(row, metric) for metric in DETECTOR_METRICS}
                for row in [main, *self.finished(main, [BLUR])]
            }
            if facts["data"].get(main.dataset, {}).get("digest") == own["digest"]:
                found = Outcome.load(self.gaussians / "record", main.dataset).estimates
                columns["Gaussians"] = {metric: interval(found[metric]) for metric in found}
            chance = {metric: f"{value:.3f}" for metric, value in self.trivial(main).items()}
            self.page.table(
                {self.page.title(main.dataset): METRICS[metric], "chance": chance.get(metric)}
                | {name: cells[metric] for name, cells in columns.items()}
                for metric in DETECTOR_METRICS
            )

    def stopping(self) -> None:
        levels = [
            row for network in stops(self.results) for row in self.results.everywhere(network)
        ]
        self.plotted.update(levels)
        self.missing(levels)
        for main in self.mains():
            if rows := self.finished(main, stops(self.results)):
                blurs = {
                    row.name: row.outcome.by_seed.mean() for row in self.finished(main, [BLUR])
                }
                metrics = [metric for metric in self.headline if main.has(metric)]
                lines = blurs | {"chance": self.trivial(main)}
                figure = pictures.against_the_stop(rows, metrics, lines)
                self.page.figure(figure, f"stopping-{main.dataset}", note=self.caveat(main.dataset))

    def over_time(self) -> None:
        for main in self.mains():
            rows = self.finished(main, stops(self.results))
            defects = len(main.outcome.examples["typical_id"]) - 1  # the last one is good
            for number in sorted({0, defects - 1}) if rows else ():
                figure = pictures.over_time(main, rows, number)
                self.page.figure(figure, f"over-time-{number}-{main.dataset}", main.dataset)

    def ablations(self) -> None:
        networks = (MSE_ONLY, SSIM_ONLY, NO_SKIPS, deeper(self.results), SMOOTH, DENOISING, BLUR)
        self.compare("ablations", WHOLE, networks)

    def examples(self) -> None:
        for main in self.mains():
            others = self.finished(main, [BLUR, NO_SKIPS, DENOISING])
            layers = [
                *((main, what) for what in pictures.STAGES),
                *((r, "residual") for r in others),
            ]
            figure = pictures.side_by_side(main, layers, ["typical"])
            self.page.figure(figure, f"typical-{main.dataset}", main.dataset)

    def failures(self) -> None:
        for main in self.mains():
            layers = [(main, "residual"), (main, "flagged")]
            figure = pictures.side_by_side(main, layers, ["missed", "alarm"])
            self.page.figure(figure, f"worst-{main.dataset}", main.dataset)

    def all_rows(self) -> None:
        kinds = [f"f1_{kind}" for kind in KINDS]
        shown = ("image_auroc", "pixel_auroc", "pixel_ap", "aupro", "defect_residual")
        self.every_row(WHOLE, (*kinds, "mean_precision", "mean_recall", *shown))
