"""results.csv and claims.csv, collected from the runs that params.yaml lists."""

from collections.abc import Iterator

import pandas as pd

from defectlab.storage import read_json, replacing
from defectlab.study.chapters.common.recorded import variants_of
from defectlab.study.chapters.gaussians import claims as gaussians_claims
from defectlab.study.chapters.gaussians import results as gaussians
from defectlab.study.chapters.lr_cae import claims as lr_cae_claims
from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.parallel_se import claims as parallel_se_claims
from defectlab.study.chapters.supervised import pga_net_claims, res_unet_claims
from defectlab.study.claims import Claim
from defectlab.study.families import OURS
from defectlab.study.project import Project

RESULT_COLUMNS = ["paper", "variant", "dataset", "split", "seed", "metric", "value"]
NETWORK_CLAIMS = {
    "pga-net": pga_net_claims.claims,
    "res-unet": res_unet_claims.claims,
    "lr-cae": lr_cae_claims.claims,
    "parallel-se": parallel_se_claims.claims,
}

Scored = tuple[str, str, str, pd.DataFrame]  # variant, data set, split, and metrics by seed


def copying(project: Project) -> Iterator[Scored]:
    for dataset, splits in read_json(project.run("data", "audit") / "metrics.json").items():
        for split, found in splits.items():
            if "miou" in found:
                yield "copy-nearest-mask", dataset, split, pd.DataFrame({"miou": [found["miou"]]})


def detectors(results: gaussians.Results) -> Iterator[Scored]:
    for variant in results.variants.values():
        for dataset, outcome in variant.outcomes.items():
            yield variant.name, dataset, "clean", outcome.by_seed


def networks(results: Results) -> Iterator[Scored]:
    places = set()
    for row in results.rows:
        if row.found:
            place = (row.dataset, row.settings["split"])
            yield row.name, *place, row.found.by_seed
            if row.has("miou") and place not in places:
                places.add(place)
                yield "predict-nothing", *place, pd.DataFrame([row.found.nothing], index=[0])


def papers(project: Project) -> Iterator[tuple[str, Iterator[Scored], list[Claim]]]:
    yield "data", copying(project), []
    found = gaussians.Results(project)
    yield "gaussians", detectors(found), gaussians_claims.claims(found)
    for paper, claims in NETWORK_CLAIMS.items():
        results = Results(project, paper)
        yield paper, networks(results), claims(results)
    for method in OURS:
        runs = variants_of(project, method)
        yield (
            method,
            ((r.variant, r.dataset, r.facts["settings"]["split"], r.outcome.by_seed) for r in runs),
            [],
        )


def write_tables(project: Project) -> None:
    results, claims = [], []
    for paper, scored, own in papers(project):
        claims += [{"paper": paper, **claim.row()} for claim in own]
        for *row, by_seed in scored:
            results += [
                (paper, *row, *key, value) for key, value in by_seed.stack().dropna().items()
            ]
    tables = {
        "results": pd.DataFrame(results, columns=RESULT_COLUMNS),
        "claims": pd.DataFrame(claims),
    }
    for name, table in tables.items():
        with replacing(project.reports / "tables" / f"{name}.csv") as scratch:
            table.to_csv(scratch, index=False, float_format="%.5f", lineterminator="\n")
