"""The commands, as a shell sees them."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

import defectlab
from defectlab.cli import run
from parts import LIGHT, part, save, write
from scratch import ROOT

BRIEF = "--set steps=30 --set megapixels=1"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    root = tmp_path_factory.mktemp("cli")
    write(root / "parts/train", {"good": 12})
    write(root / "parts/test", {"good": 4, "stain": 3}, start=100)
    write(root / "few", {"good": 2})
    defectlab.fit(root / "parts", settings=LIGHT).save(root / "model")
    return root


@pytest.fixture
def command(home, monkeypatch, capsys):
    monkeypatch.chdir(home)
    return lambda line: (run(shlex.split(line)), *capsys.readouterr())


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "defectlab", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--false-reject-rate" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "defectlab.cli" in imported
    assert not imported & {"torch", "numpy", "pandas", "pydantic"}


def test_from_a_sample_to_a_report(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("sample 'my parts'")[0] == command("audit 'my parts'")[0] == 0
    code, out, _ = command(f"fit 'my parts' -o m --false-reject-rate 5% {BRIEF}")
    assert code == 0
    assert "auto picked fast-detector" in out
    assert "100 held-out good images support false-reject rates down to 0.99%" in out
    metrics = json.loads(command("evaluate m 'my parts' --json")[1])
    assert 0.5 < metrics["recall"]["low"] < metrics["recall"]["value"] <= metrics["recall"]["high"]
    before = defectlab.load("m").threshold
    code, out, _ = command("calibrate m 'my parts' -o m --false-reject-rate 0.2")
    assert (code, "missed defects" in out) == (0, True)
    assert defectlab.load("m").threshold < before
    assert command("predict m 'my parts/test/stain' -o out")[0] == 0
    assert (tmp_path / "out/report.html").is_file()
    save(tmp_path / "my parts/test/stain/dark.png", part(0)[0] // 9)
    code, out, err = command("predict m 'my parts/test/stain' -o out --overwrite")
    assert (code, "1 not judged" in out, "dark.png" in err) == (1, True, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect", "invalid choice"),
        ("fit parts", "required: -o"),
        ("sample parts", "not an empty folder"),
        ("audit 'no\nwhere'", "no\\nwhere is not a folder"),
        ("fit parts -o model", "model exists"),
        ("fit parts -o few", "is a folder"),
        ("fit parts -o model/m", "cannot be written"),
        ("fit parts/test -o m", "test side"),
        ("fit few -o m", "at least 6"),
        ("fit parts -o m --method res-unet", "learns from masks"),
        ("fit parts -o m --method parallel-se", "needs two classes"),
        ("fit parts -o m --false-reject-rate 5", "between 0 and 1"),
        ("fit parts -o m --roi 1,2,3", "not 4 whole numbers"),
        ("fit parts -o m --roi 40,0,64,64", "do not hold the region of interest"),
        ("fit parts -o m --good fine", "no folder of images named fine"),
        ("fit parts -o m --set crop=3", "Unknown setting 'crop'"),
        ("fit parts -o m --method lr-cae --set steps=0", "steps: should be greater"),
        ("predict parts/train/good/000.png parts -o out", "not a whole model file"),
        ("predict model nowhere -o out", "no image or folder nowhere"),
        ("predict model parts -o model", "cannot be written"),
        ("calibrate model parts/test/stain -o m --good nowhere", "no folder of images"),
        ("export model -o m --size 9000x9000", "tiles"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(line, cause, command, home):
    code, _, err = command(line)
    assert (code, err.count("\n"), cause in err) == (2, 1, True), err
    assert sorted(path.name for path in home.iterdir()) == ["few", "model", "parts"]


def test_the_wheel_works_outside_the_checkout(home, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src/defectlab", source / "src/defectlab")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", source]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert "defectlab.cli:main" in next(tmp_path.glob("site/*/entry_points.txt")).read_text()
    # The working folder comes first on the path, before the checkout.
    predict = ["predict", home / "model", home / "few", "-o", tmp_path / "out"]
    program = [sys.executable, "-m", "defectlab", *predict]
    done = subprocess.run(program, cwd=tmp_path / "site", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "out/report.html").is_file()
