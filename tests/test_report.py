"""The report, in Chromium."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import defectlab
from defectlab.inspection.pictures import pictures
from defectlab.inspection.report import MOST_PICTURED, Report
from parts import LIGHT, part, save, write

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
HOSTILE = '<img src=x onerror="document.title=1"><!--<script>&amp;{{data}} 零件.png'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return defectlab.fit(write(tmp_path_factory.mktemp("parts"), {"good": 30}), settings=LIGHT)


@pytest.fixture
def page():
    """It may load nothing but the report, and must show no error."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert faults == []
        assert len([url for url in requests if not url.startswith("data:")]) == 1


def test_the_worst_come_first_and_filters_work(model, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["fine.png", "a</script>/faint.png", HOSTILE, "dark.png"]
    good, (_, hole) = part(100)[0], part(101, "hole")
    frames = good, np.where(hole, 80, good), np.where(hole, 0, good), good // 9
    for name, frame in zip(names, frames, strict=True):
        save(tmp_path / name, frame.astype(np.uint8))
    defectlab.predict(model, names, "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    worst = sorted(names[1:3], key=lambda name: -model.inspect(name).score)
    expect(page.locator(".name")).to_have_text([*worst, "dark.png", "fine.png"])
    expect(page.locator("#counts span")).to_have_text(["2 defective", "1 error", "1 good"])
    expect(page.locator(".part.error")).to_contain_text("exposure")
    assert page.title() == "Inspection report"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [64] * 12

    line = page.locator("#threshold").bounding_box()["x"]
    assert page.locator("rect.good").bounding_box()["x"] < line
    assert all(bar.bounding_box()["x"] >= line for bar in page.locator("rect.defective").all())

    page.get_by_label("Overlays").uncheck()
    expect(page.locator(".overlay").first).to_be_hidden()
    page.get_by_label("Verdict").select_option("defective")
    expect(page.locator(".part")).to_have_count(2)
    page.get_by_label("Name").fill("FAINT")
    expect(page.locator(".name")).to_have_text([names[1]])


def test_ten_thousand_images_make_a_light_page(model, page, tmp_path):
    frame = part(1, "hole")[0][..., None]
    finding, report = model.inspect(frame), Report(model.facts, model.hash)
    for number in np.random.default_rng(0).permutation(10_000).tolist():
        own = replace(finding, score=model.threshold + 1 + number, label="ab"[number % 2])
        drawn = pictures(frame, own, model.facts.framing) if report.wants(own) else []
        report.add(f"{number}.png", own, drawn)
    report.write(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert (tmp_path / "report.html").stat().st_size < 3e6
    assert page.locator("*").count() < 2000
    expect(page.locator(".name").first).to_have_text("9999.png")
    for _ in range(5):
        page.get_by_text("Show more").click()
    expect(page.locator("#shown")).to_have_text("360 of 10000 shown")
    expect(page.locator(f".part:nth-child(-n+{MOST_PICTURED}) .pictures")).to_have_count(
        MOST_PICTURED
    )
    expect(page.locator(".pictures")).to_have_count(MOST_PICTURED)
    page.get_by_label("Class").select_option("a")
    expect(page.locator(".name").first).to_have_text("9998.png")


def test_a_report_of_errors_alone(model, page, tmp_path):
    defectlab.predict(model, save(tmp_path / "dark.png", part(0)[0] // 9), tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    expect(page.locator(".part.error")).to_have_count(1)
