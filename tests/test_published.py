"""The published reports and the README, against the committed runs."""

import json
import re
import shutil
from base64 import b64decode
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from ruamel.yaml import YAML

from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import Original, Scales, Statement
from defectlab.study.project import Project
from findings import findings
from scratch import ROOT, Scratch

REPORTS = ROOT / "reports/cpu"
PUBLISHED = "README.md LICENSE CITATION.cff CHANGELOG.md environment.yml reports/README.md"
LEVELS = 24  # of 255: a line that moves by a tenth of a pixel changes more than that


@pytest.fixture(scope="module")
def redrawn(tmp_path_factory):
    """A checkout with the runs and no data, after `make reports`."""
    scratch = Scratch.of_the_source(tmp_path_factory.mktemp("published") / "checkout")
    for name in ("docs", "data/splits/cpu", "reports/benchmarks", "reports/cpu/runs"):
        shutil.copytree(ROOT / name, scratch.folder / name, dirs_exist_ok=True)
    for name in PUBLISHED.split():
        shutil.copy(ROOT / name, scratch.folder / name)
    with scratch.params() as params:
        # A variant that has only been tried in another profile is no part of the publication.
        if stage := YAML(typ="safe").load(ROOT / "dvc.lock")["stages"].get("chapter-summary@cpu"):
            for key, variants in stage["params"]["params.yaml"].items():
                params[key.removesuffix(".variants")]["variants"] = variants
    scratch.make("reports")
    return scratch


def files(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["results", "claims"])
def test_the_tables_follow_from_the_runs(name, redrawn):
    published = pd.read_csv(REPORTS / f"tables/{name}.csv")
    pd.testing.assert_frame_equal(published, redrawn.table(name, "cpu"), rtol=0, atol=1.1e-5)


def test_the_figures_show_what_the_runs_hold(redrawn):
    folders = REPORTS / "figures", redrawn.folder / "reports/cpu/figures"
    assert files(folders[0]) == files(folders[1])
    for name in files(folders[0]):
        published, drawn = (np.asarray(Image.open(own / name), int) for own in folders)
        assert published.shape == drawn.shape, name
        assert np.abs(published - drawn).max() <= LEVELS, name


def test_the_chapters_say_what_the_runs_hold_and_nothing_else(redrawn):
    assert files(REPORTS / "notebooks") == files(redrawn.folder / "reports/cpu/notebooks")
    for path in REPORTS.glob("notebooks/*.ipynb"):
        assert Scratch(ROOT).page(path.stem, "cpu") == redrawn.page(path.stem, "cpu"), path.name
        cells = json.loads(path.read_bytes())["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        assert {output["output_type"] for output in outputs} == {"display_data"}
        shown = [output["data"] for output in outputs]
        pictures = [own[kind] for own in shown for kind in own if kind.startswith("image/")]
        figures = REPORTS.glob(f"figures/{path.stem}/*")
        assert set(map(b64decode, pictures)) == {own.read_bytes() for own in figures}


@pytest.fixture
def lr_cae(redrawn, monkeypatch):
    monkeypatch.chdir(redrawn.folder)
    return Results(Project("cpu"), "lr-cae")


def test_a_network_is_not_compared_with_itself(lr_cae):
    same = Statement("beats its own setting", "pixel_auroc", ({}, {"skips": True}))
    (claim,) = Scales(lr_cae, Original((), 0, {})).claims([same])
    assert claim.row()["verdict"] == "not run"


def test_a_control_that_learns_nothing_is_never_undertrained(lr_cae):
    (blur,) = (row for row in lr_cae.rows if row.name == "blur")
    assert blur.estimate("image_auroc").low < 0.5
    assert blur.undertrained("image_auroc") == ""


def test_every_number_in_the_readmes_findings_follows_from_the_tables():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    text = " ".join(text.partition("## Findings")[2].partition("## Limits")[0].split())
    for phrase in findings():
        assert phrase in text
        text = text.replace(phrase, "")
    assert not re.findall(r".{20}(?<![\w-])\d.{20}", text)


def test_the_site_leads_to_every_page_and_no_link_is_dead(redrawn):
    redrawn.make("site")
    site = redrawn.folder / "build/site"
    pages = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in site.rglob("*.html")}
    sources = [*REPORTS.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")]
    assert set(pages) >= {site / own.relative_to(ROOT).with_suffix(".html") for own in sources}
    for path, page in pages.items():
        assert not page.select("script, link")
        for tag in page.select("[href], [src]"):
            if not (address := urlsplit(tag.get("href") or tag["src"])).scheme:
                target = (path.parent / address.path).resolve() if address.path else path
                assert target.is_file(), (path, tag)
                if address.fragment:
                    assert pages[target].find(id=unquote(address.fragment)), (path, tag)


def test_the_reports_stay_small():
    tracked = Scratch(ROOT).run("git ls-files reports").split()
    assert sum((ROOT / name).stat().st_size for name in tracked) < 40e6
