"""Every method: fitted, saved, loaded with no network, and run in all three runtimes."""

import json
import socket

import numpy as np
import onnxruntime
import pytest
import tifffile
import torch

import defectlab
from defectlab.inspection.graphs import Compiled
from defectlab.inspection.tracing import traced
from defectlab.methods.fast.detector import witnesses
from parts import LIGHT, part, save, write
from scratch import ROOT

BRIEF = {"checks": 1, "batch": 4, "precision": "full"}
SETTINGS = {
    "fast-detector": LIGHT,
    "fast-segmenter": BRIEF | {"steps": 60, "focus": 0.9},
    "fast-classifier": BRIEF | {"steps": 40, "batch": 8},
    "gaussians": {"backbone": "resnet18", "strides": [8, 16]},
    "lr-cae": BRIEF | {"steps": 5, "width": 4},
    "res-unet": BRIEF | {"steps": 40, "focus": 0.9, "rate": 0.01},
    "pga-net": BRIEF | {"steps": 2, "width": 4},
    "parallel-se": BRIEF | {"steps": 40, "batch": 8, "width": 8},
}
VERDICTS = ["good", "defective", "error"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("parts")
    write(root / "train", {"good": 24, "scratch": 8, "stain": 8})
    save(root / "train/good/taller.png", part(99, size=(70, 64))[0])
    write(root / "test", {"good": 6, "scratch": 3, "stain": 3}, start=500)
    return root


def compare(model, graph, frames):
    """The verdicts, which must be the same on both sides."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, verdicts = onnxruntime.InferenceSession(graph, options), []
    for frame in frames:
        finding = model.inspect(frame)
        verdict, score, label, heat, _ = session.run(None, {"image": np.atleast_3d(frame)})
        assert VERDICTS[verdict] == finding.verdict
        if finding.verdict != "error":
            assert score == pytest.approx(finding.score, rel=1e-3)
            np.testing.assert_allclose(heat, finding.heat, atol=1e-3 * finding.score)
        if model.facts.family == "classification":
            assert ["good", *model.classes][label] == (finding.label or "good")
        verdicts.append(finding.verdict)
    return session, verdicts


@pytest.mark.parametrize("method", SETTINGS)
def test_the_three_runtimes_agree(method, folder, tmp_path, monkeypatch):
    fitted = defectlab.fit(folder, method, false_reject_rate=0.3, settings=SETTINGS[method])
    fitted.save(tmp_path / "model")
    with monkeypatch.context() as offline:
        offline.setattr(socket, "socket", None)
        offline.setattr("timm.models._builder.load_pretrained", None)
        offline.setattr("defectlab.methods.supervised.encoders.hf_hub_download", None)
        model, plain = (defectlab.load(tmp_path / "model", own) for own in ("openvino", "pytorch"))
    frames = [part(seed, "stain" if seed % 4 == 0 else None)[0] for seed in range(900, 916)]
    assert model.inspect(frames[0]).score == fitted.inspect(frames[0]).score

    defectlab.export(model, graph := tmp_path / "model.onnx")
    frames += [part(1, "scratch", (68, 64))[0], frames[1] // 5, 0 * frames[1] + 140]
    session, verdicts = compare(model, graph, frames)
    assert set(verdicts) == set(VERDICTS)
    for quick, slow in ((model.inspect(frame), plain.inspect(frame)) for frame in frames):
        assert (quick.verdict, quick.label) == (slow.verdict, slow.label)
        assert (quick.score or 0) == pytest.approx(slow.score or 0, rel=1e-3)
    other_size = np.atleast_3d(part(1, size=(64, 200))[0])
    assert VERDICTS[session.run(["verdict"], {"image": other_size})[0]] == "error"
    assert (
        json.loads(session.get_modelmeta().custom_metadata_map["defectlab"])["model"] == model.hash
    )
    assert str(ROOT).encode() not in graph.read_bytes() + (tmp_path / "model").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.onnx"]

    metrics = defectlab.evaluate(model, folder).metrics
    own = {"supervised": "iou_stain", "classification": "recall_stain"}
    assert {"image_auroc", own.get(model.facts.family, "aupro")} <= set(metrics)
    if method != "pga-net" and method != "lr-cae":  # these two are hardly trained here
        assert metrics["image_auroc"].value > 0.8


def test_the_fast_path_keeps_the_evidence_of_heads_that_are_very_sure():
    class Heads(torch.nn.Module):
        def forward(self, tiles):
            logits = tiles.permute(0, 3, 1, 2)
            return witnesses(logits, [logits])[:, 1], tiles

    logits = np.linspace(-120, 120, 2001, dtype=np.float32)
    tile = np.tile(logits[None, :, None], (3, 1, 1))
    evidence = Compiled(traced(Heads(), tile.shape[:2], channels=1))(tile)[0]
    smoothed = np.convolve(np.logaddexp(0, np.float64(logits)), np.ones(3) / 3, "valid")
    np.testing.assert_allclose(evidence[1, 1:-1], np.log(smoothed + 1e-9), atol=1e-3)


def test_a_graph_with_tiles_a_region_of_interest_and_deep_colour(tmp_path):
    def frame(seed, defect=None, width=200):
        grey = part(seed, defect, (150, width))[0].astype(np.uint16)
        return np.dstack([16 * grey, 12 * grey, 8 * grey])

    (tmp_path / "parts").mkdir()
    for seed in range(12):
        tifffile.imwrite(tmp_path / f"parts/{seed}.tif", frame(seed))
    frames = [frame(50), frame(51), frame(52, "stain"), frame(53) * 16]
    model = defectlab.fit(tmp_path / "parts", roi=(20, 10, 170, 130), scale=0.5, settings=LIGHT)
    defectlab.export(model, tmp_path / "roi.onnx")
    assert compare(model, tmp_path / "roi.onnx", frames)[1][2:] == ["defective", "error"]
    model = defectlab.fit(tmp_path / "parts", scale=0.5, settings=LIGHT)
    defectlab.export(model, tmp_path / "strip.onnx", size=(500, 150))
    assert compare(model, tmp_path / "strip.onnx", [frame(1, "stain", 500)])[1] == ["defective"]


@pytest.mark.parametrize("method", ["fast-segmenter", "fast-classifier"])
def test_without_good_images_a_model_names_defects(method, tmp_path, caplog):
    write(tmp_path / "train", {"scratch": 10, "stain": 10}, masks=method == "fast-segmenter")
    write(tmp_path / "test", {"scratch": 5, "stain": 5}, start=500)
    model = defectlab.fit(tmp_path, settings=SETTINGS[method])
    assert (model.facts.method, model.classes) == (method, ["scratch", "stain"])
    assert "no false-reject rate is set" in caplog.text
    named = [model.inspect(path).label == path.parent.name for path in tmp_path.glob("test/s*/*")]
    assert np.mean(named) >= 0.8
    assert defectlab.evaluate(model, tmp_path).metrics["accuracy"].value >= 0.8
