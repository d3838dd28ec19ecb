"""results.csv and claims.csv, collected from the runs that params.yaml lists."""

from collections.abc import Iterator

import pandas as pd

from defectlab.storage import read_json, replacing
from defectlab.study.chapters.gaussians.claims import claims
from defectlab.study.chapters.gaussians.results import Results
from defectlab.study.project import Project

RESULT_COLUMNS = ["paper", "variant", "dataset", "split", "seed", "metric", "value"]


def result_rows(project: Project, gaussians: Results) -> Iterator[tuple[object, ...]]:
    for dataset, splits in read_json(project.run("data", "audit") / "metrics.json").items():
        for split, found in splits.items():
            if "miou" in found:
                yield "data", "copy-nearest-mask", dataset, split, 0, "miou", found["miou"]
    for variant in gaussians.variants.values():
        for dataset, outcome in variant.outcomes.items():
            for (seed, metric), value in outcome.by_seed.stack().items():
                yield "gaussians", variant.name, dataset, "clean", seed, metric, value


def write_tables(project: Project) -> None:
    gaussians = Results(project)
    tables = {
        "results": pd.DataFrame(result_rows(project, gaussians), columns=RESULT_COLUMNS),
        "claims": pd.DataFrame({"paper": "gaussians", **c.row()} for c in claims(gaussians)),
    }
    for name, table in tables.items():
        with replacing(project.reports / "tables" / f"{name}.csv") as scratch:
            table.to_csv(scratch, index=False, float_format="%.5f", lineterminator="\n")
