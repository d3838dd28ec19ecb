from copy import deepcopy

import numpy as np
import pytest
import timm
import torch
import torchvision

from defectlab.methods import backbones
from defectlab.methods.anomaly.features import extract
from defectlab.methods.backbones import Backbone
from defectlab.methods.imagenet import TIMM_NAMES
from defectlab.methods.taps import TAPS
from defectlab.storage import RowFile

MODULES = {
    "efficientnet": {8: "blocks.2", 16: "blocks.3", 32: "blocks.5"},
    "mobilenet": {4: "blocks.1", 8: "blocks.2", 16: "blocks.4", 32: "blocks.5.0"},
    "resnet": {4: "layer1", 8: "layer2", 16: "layer3", 32: "layer4"},
    "squeezenet": {8: "features.7", 16: "features.10"},
}


@pytest.mark.parametrize("name", TAPS)
def test_taps_are_the_whole_networks_own_outputs(name, monkeypatch):
    torch.manual_seed(0)
    squeeze = name == "squeezenet"
    net = torchvision.models.squeezenet1_1() if squeeze else timm.create_model(TIMM_NAMES[name])
    monkeypatch.setattr(backbones, "network", lambda *_: net)
    image = torch.randint(256, (1, 128, 96, 3), dtype=torch.uint8)
    for layer in net.modules():  # as they start, they would change nothing
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.1)
            layer.weight.data.uniform_(0.5, 1.5)
    taps = deepcopy(Backbone(name)).folded()(image)
    torch.testing.assert_close(taps, Backbone(name)(image), rtol=1e-3, atol=1e-3)
    assert {stride: tap.shape[3] for stride, tap in taps.items()} == TAPS[name]
    assert all(128 // stride - tap.shape[1] in (0, squeeze) for stride, tap in taps.items())

    modules = next(own for family, own in MODULES.items() if family in name)
    seen = {}
    for stride in modules.keys() & taps.keys():
        net.get_submodule(modules[stride]).register_forward_hook(
            lambda _module, _input, output, stride=stride: seen.update({stride: output.clone()})
        )
    scale = torchvision.transforms.Normalize(
        timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    )
    net.eval()(scale(image.permute(0, 3, 1, 2) / 255))
    for stride, output in seen.items():
        error = (taps[stride] - output.permute(0, 2, 3, 1)).abs().max()
        assert error < 1e-4 * output.abs().max()


def test_an_interrupted_extraction_goes_on_and_no_image_is_seen_twice(tmp_path, monkeypatch):
    np.save(
        tmp_path / "images.npy",
        np.random.default_rng(0).integers(256, size=(6, 70, 64, 1), dtype=np.uint8),
    )
    images, rows = RowFile(tmp_path / "images.npy"), np.arange(6)
    whole = extract("efficientnet_b0", images, rows, tmp_path / "whole")

    forward, calls = Backbone.forward, []

    def interrupted(self, batch):
        calls.append(batch)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return forward(self, batch)

    monkeypatch.setattr(Backbone, "forward", interrupted)
    with pytest.raises(KeyboardInterrupt):
        extract("efficientnet_b0", images, rows, tmp_path / "broken")
    for _ in range(2):
        resumed = extract("efficientnet_b0", images, rows, tmp_path / "broken")
    assert len(calls) == 6 + 2  # the one that broke off, and one for the maps' sizes
    assert all(
        torch.equal(whole[stride].read(rows), resumed[stride].read(rows)) for stride in whole
    )
