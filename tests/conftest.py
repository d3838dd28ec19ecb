import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from defectlab.methods.anomaly.features import Tap
from defectlab.methods.anomaly.settings import resolve
from defectlab.study.settings import load_settings
from scratch import ROOT

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder, and the loopback address that serves it."""
    monkeypatch.delenv("DEFECTLAB_MIRROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    folder = tmp_path / "served"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.fixture
def detector():
    """Makes a detector's settings from changes to the paper's."""
    paper = load_settings(ROOT / "params.yaml").gaussians.defaults.model_copy(
        update={"epsilon": 0.01, "scaling": "train", "fusion": "product", "smoothing": 0.0}
    )
    return lambda **changes: resolve(paper, changes)


@pytest.fixture
def random_tap(tmp_path):
    """Makes a tap of correlated, offset features, and returns it with its values in float64."""
    rng = np.random.default_rng(0)

    def make(images, height, width, channels):
        mixing = rng.normal(size=(channels, channels)) * np.geomspace(3, 0.003, channels)[:, None]
        values = rng.normal(size=(images, height, width, channels)) @ mixing
        values = (values + 20 + rng.normal(size=(height, width, channels))).astype(np.float16)
        path = tmp_path / f"tap{rng.integers(10**9)}.npy"
        np.save(path, values)
        return Tap(path), values.astype(np.float64)

    return make
