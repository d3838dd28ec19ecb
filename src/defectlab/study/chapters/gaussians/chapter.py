"""The Gaussians chapter, section by section. Every number in it is read from the runs."""

from defectlab.study.chapters.common.metrics import DETECTOR_METRICS, METRICS
from defectlab.study.chapters.common.page import Page, interval, listing
from defectlab.study.chapters.common.verdicts import tally, verdict_table
from defectlab.study.chapters.gaussians import pictures, plots
from defectlab.study.chapters.gaussians.claims import AUROCS, claims
from defectlab.study.chapters.gaussians.results import PAPER_FIGURES, Results, Variant
from defectlab.study.project import Project

ABLATIONS = {
    "backbones": ("backbone",),
    "layers": ("strides",),
    "scaling": ("scaling",),
}


class GaussiansChapter:
    def __init__(self, project: Project, save: bool = False) -> None:
        self.results = results = Results(project)
        self.claims = claims(results)
        self.page = Page(project, "gaussians", results.sets, save)
        stand_ins = [self.page.title(name) for name in results.sets if results.stands_in(name)]
        self.note = f"Stand-in data: {listing(stand_ins)}" if stand_ins else ""
        self.page.banner(
            (variant.facts for variant in results.variants.values()),
            self.note
            and f"**{self.note}.** The paper used KolektorSDD2. Other data can test its "
            "comparisons, but can neither confirm nor refute its absolute figures.",
        )
        finished = [variant for variant in results.variants.values() if variant.outcomes]
        self.baselines = [v for v in finished if v.settings["method"] != "gaussians"]
        placed = [results.main, *self.baselines, *results.changing("fraction")]
        placed += [v for keys in ABLATIONS.values() for v in results.changing(*keys)]
        self.others = [v for v in finished if v.name not in {one.name for one in placed}]

    def summary(self) -> None:
        lines = []
        for dataset, outcome in self.results.main.outcomes.items():
            found = outcome.estimates
            lines.append(
                f"- **{self.page.title(dataset)}:** image AUROC {interval(found['image_auroc'])}, "
                f"pixel AUROC {interval(found['pixel_auroc'])}. At its calibrated threshold the "
                f"method catches {found['recall'].value:.0%} of the defects and rejects "
                f"{found['false_reject_rate'].value:.1%} of the good images. The paper's claims: "
                f"{tally(claim for claim in self.claims if claim.dataset == dataset)}."
            )
        self.page.say("\n".join(lines), "Ranges in brackets are 95% intervals throughout.")

    def diagram(self) -> None:
        self.page.figure(pictures.diagram(self.results.main.settings), "method")

    def choices(self) -> None:
        main, rates = self.results.main.settings, self.results.main.facts["calibration"]
        rows = [
            ("Modules 4, 5 and 7", "`strides`", main["strides"], "The stem counts as module 1"),
            ("ε in the covariance", "`epsilon`", main["epsilon"], "The default is PaDiM's"),
            (
                "Whose minimum and maximum",
                "`scaling`",
                main["scaling"],
                "`train` takes them from held-out good images, and so can be deployed",
            ),
            ("Smoothing of the map", "`smoothing`", main["smoothing"], "The paper mentions none"),
            (
                "Threshold for the verdict",
                "`false_reject_rate`",
                rates["false_reject_rate"],
                "The share of good images that may be rejected",
            ),
            (
                "Threshold for the mask",
                "`false_pixel_rate`",
                rates["false_pixel_rate"],
                "The share of good pixels that may be flagged",
            ),
        ]
        columns = ("Left open", "Parameter", "Value", "Why")
        self.page.table(dict(zip(columns, row, strict=True)) for row in rows)

    def protocol(self) -> None:
        rows = []
        for dataset, outcome in self.results.main.outcomes.items():
            fits = outcome.images.drop_duplicates(["seed", "fold"])
            tested = outcome.images.drop_duplicates("id")
            rows.append(
                {
                    "Data": self.page.title(dataset),
                    "Size": "{}×{}".format(*self.results.sets[dataset]["size"]),
                    "Seeds × folds": f"{fits.seed.nunique()} × {fits.fold.nunique()}",
                    "Good images to fit (mean)": round(fits.fitted.mean()),
                    "To calibrate (mean)": round(fits.held_out.mean()),
                    "Tested": len(tested),
                    "Of them defective": tested.defective.sum(),
                    "Tested groups": tested.group.nunique(),
                }
            )
        self.page.table(rows)

    def cell(self, variant: Variant | None, dataset: str, metric: str, brief: bool = False) -> str:
        if not variant or not variant.outcomes:
            return "not run"
        outcome = variant.outcomes[dataset]
        weak = metric in outcome.chance and variant.undertrained(dataset, metric)
        found = outcome.estimates[metric]
        return (f"{found.value:.3f}" if brief else interval(found)) + " †" * bool(weak)

    def beside_the_paper(self) -> None:
        find, named = self.results.as_in_paper, self.results.variants.get
        lines = {
            "The method": (find(), PAPER_FIGURES[1.0]),
            "SPADE": (named("spade"), (None, None)),
            "PaDiM": (named("padim"), (None, None)),
            "PatchCore (not in the paper)": (named("patchcore"), (None, None)),
            "The method, 30% of the images": (find(fraction=0.3), PAPER_FIGURES[0.3]),
            "The method, 3% of the images": (find(fraction=0.03), PAPER_FIGURES[0.03]),
        }
        for side, metric in enumerate(AUROCS):
            rows = [
                {
                    METRICS[metric]: title,
                    "Paper, KolektorSDD2": figures[side] and f"{figures[side]:.3f}",
                }
                | {self.page.title(d): self.cell(variant, d, metric) for d in self.results.sets}
                for title, (variant, figures) in lines.items()
            ]
            self.page.table(rows)

    def against_baselines(self) -> None:
        self.compare("baselines", self.baselines)
        curves = plots.roc_curves(self.results, [self.results.main, *self.baselines])
        self.page.figure(curves, "roc", note=self.note)

    def thresholds(self) -> None:
        self.page.figure(plots.score_spread(self.results), "scores", note=self.note)
        self.page.table(
            {"Data": self.page.title(dataset)}
            | {
                METRICS[m]: self.cell(self.results.main, dataset, m)
                for m in list(DETECTOR_METRICS)[-3:]
            }
            for dataset in self.results.sets
        )

    def compare(self, name: str, variants: list[Variant]) -> None:
        if variants:
            self.page.figure(plots.differences(self.results, variants), name, note=self.note)
        else:
            self.page.say("`params.yaml` lists no such variant.")

    def ablation(self, name: str) -> None:
        self.compare(name, self.results.changing(*ABLATIONS[name]))

    def not_run(self) -> None:
        for variant in self.results.variants.values():
            if not variant.outcomes:
                self.page.say(f"`{variant.name}` was **not run**: {variant.facts['not_run']}.")

    def fractions(self) -> None:
        self.page.figure(plots.fractions(self.results), "fractions", note=self.note)
        variants = [self.results.main, *self.results.changing("fraction")]
        self.page.table(
            {"Images fitted on": self.page.title(dataset)}
            | {
                f"{v.settings['fraction']:.0%}": round(v.outcomes[dataset].images.fitted.mean())
                for v in variants
            }
            for dataset in self.results.sets
        )

    def controls(self) -> None:
        self.compare("controls", self.others)

    def every_row(self) -> None:
        self.page.table(
            {
                "Variant": variant.name,
                "Differs from main in": ", ".join(
                    f"{key}: {value}" for key, value in self.results.changes(variant).items()
                ),
            }
            for variant in self.results.variants.values()
            if variant is not self.results.main
        )
        for dataset, outcome in self.results.main.outcomes.items():
            rows = [
                {"Variant": variant.name}
                | {METRICS[m]: self.cell(variant, dataset, m, brief=True) for m in DETECTOR_METRICS}
                for variant in self.results.variants.values()
            ]
            chance = {METRICS[metric]: f"{value:.3f}" for metric, value in outcome.chance.items()}
            self.page.table(
                [*rows, {"Variant": "*chance*"} | chance], f"**{self.page.title(dataset)}**"
            )

    def maps(self) -> None:
        named = self.results.variants.get
        shown = [self.results.main, self.results.as_in_paper(strides=[8])]
        shown += [named("spade"), named("padim"), named("patchcore")]
        variants = [variant for variant in shown if variant and variant.outcomes]
        for dataset in self.results.sets:
            figure = pictures.comparison(self.results, dataset, variants)
            self.page.figure(figure, f"maps-{dataset}", photos_of=dataset)

    def failures(self) -> None:
        for dataset in self.results.sets:
            figure = pictures.failures(self.results, dataset)
            self.page.figure(figure, f"failures-{dataset}", photos_of=dataset)

    def verdicts(self) -> None:
        verdict_table(self.page, self.claims)
