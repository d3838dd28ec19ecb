from functools import reduce

import pytest
from ruamel.yaml import YAML

from defectlab.errors import DefectlabError
from defectlab.study.settings import load_settings
from scratch import ROOT

VARIANT = "gaussians.variants.mine"
NETWORK = "pga-net.variants.mine"
TILE = "profiles.cpu.data.tile"


def edited(folder, key, value):
    yaml = YAML(typ="safe")
    params = yaml.load(ROOT / "params.yaml")
    *parents, last = key.split(".")
    reduce(dict.get, parents, params)[last] = value
    yaml.dump(params, folder / "params.yaml")
    return folder / "params.yaml"


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("profile", "qiuck", ["profile", "qiuck", "cpu, paper, quick"]),
        ("profil", "cpu", ["'profil'", "allowed: profile, folders, profiles"]),
        (VARIANT, {"epsilom": 1}, [VARIANT, "'epsilom'", "epsilon"]),
        (VARIANT, {"fraction": 1.5}, [f"{VARIANT}.fraction", "equal to 1"]),
        (VARIANT, {"epsilon": float("nan")}, [f"{VARIANT}.epsilon", "finite"]),
        (VARIANT, {"backbone": "vgg"}, [f"{VARIANT}.backbone", "resnet18"]),
        (VARIANT, {"scaling": "global"}, [f"{VARIANT}.scaling", "'train', 'image'"]),
        (VARIANT, {"shared": "no"}, [f"{VARIANT}.shared", "boolean"]),
        (VARIANT, {"strides": [4, 8]}, [VARIANT, "strides", "[8, 16, 32]"]),
        (VARIANT, {"method": "padin"}, [VARIANT, "method", "padim"]),
        (VARIANT, {"method": "padim"}, [f"{VARIANT}.channels", "required"]),
        (VARIANT, {"method": "padim", "channels": 999}, [VARIANT, "channels must be 1 to 440"]),
        (VARIANT, {"bank": 10}, [VARIANT, "'bank'"]),
        (NETWORK, {"steps_times": 0.5}, [NETWORK, "steps_times", "whole number"]),
        (VARIANT, None, [VARIANT, "mapping"]),
        ("gaussians.variants", {"../up": {}}, ["gaussians.variants", "../up", "a-z"]),
        ("gaussians.variants", {"other": {}}, ["gaussians", "named main"]),
        ("gaussians.defaults.epsilon", 0, ["gaussians.defaults.epsilon", "greater than"]),
        ("gaussians.defaults.method", "padim", ["gaussians.defaults.method", "'gaussians'"]),
        ("calibration.false_reject_rate", 5, ["calibration.false_reject_rate", "less than 1"]),
        ("profiles.cpu.seeds", [1, 1], ["profiles.cpu.seeds", "once"]),
        (f"{TILE}.set", "tiles", [f"{TILE}.set", "magnetic-tile"]),
        (f"{TILE}.set", "elpv", ["profiles.cpu.data", "need masks", "magnetic-tile"]),
        (f"{TILE}.test", 20, [f"{TILE}.test:", "'cross-validate'", "less than 1"]),
        (f"{TILE}.test", "official", [TILE, "no sound official split"]),
        (f"{TILE}.size", [8, 64], [f"{TILE}.size", "64"]),
        (NETWORK, {"atention": False}, [NETWORK, "'atention'", "attention"]),
        (NETWORK, {"output": 3}, [f"{NETWORK}.output", "'fused', 1, 2, 4, 8 or 16"]),
        (NETWORK, {"threshold": 1.0}, [f"{NETWORK}.threshold", "'validation'", "less than 1"]),
        (NETWORK, {"method": "fcn", "attention": False}, [NETWORK, "'attention'"]),
        (NETWORK, {"data": "steel"}, [NETWORK, "'steel'", "home, others"]),
        (NETWORK, {"data": "others", "split": "released"}, [NETWORK, "split must be 'clean'"]),
        (NETWORK, {"method": "densenet"}, [NETWORK, "must hold good images"]),
        ("res-unet.variants.unet.pretrained", True, ["variants.unet.pretrained", "False"]),
        ("res-unet.defaults.dice_shar", 0.5, ["res-unet.defaults", "'dice_shar'", "dice_share"]),
        ("res-unet.defaults.method", "unet", ["res-unet.defaults", "allowed: res-unet"]),
        ("profiles.cpu.pga-net.budget.batch", 1, ["profiles.cpu.pga-net.budget.batch", "to 2"]),
        ("profiles.cpu.pga-net.roles.home", ["sol"], ["roles.home", "'sol'", "steel"]),
        ("profiles.quick.pga-net.roles.home", ["solar"], ["pga-net", "must have masks"]),
        ("profiles.quick.lr-cae.roles.home", ["steel"], ["lr-cae", "must hold good images"]),
        ("lr-cae.variants.deeper.depth", 6, ["variants.deeper", "patch must be a multiple of 64"]),
        ("lr-cae.variants.blur.skips", False, ["variants.blur", "'skips'", "sigma"]),
        ("parallel-se.defaults.kernels", [2], ["parallel-se.defaults.kernels", "1, 3, 5 or 7"]),
        ("profiles.quick.pga-net.roles.home", ["road"], ["pga-net", "main needs data"]),
    ],
)
def test_a_fault_names_its_key_and_what_is_allowed(key, value, words, tmp_path):
    with pytest.raises(DefectlabError) as error:
        load_settings(edited(tmp_path, key, value))
    message = str(error.value)
    assert [word for word in words if word not in message] == [], message
    assert len(message.splitlines()) == 2


def test_a_variant_inherits_only_what_its_method_knows(tmp_path):
    paper = load_settings(edited(tmp_path, VARIANT, {"method": "patchcore", "bank": 9})).gaussians
    assert paper.variants["mine"].backbone == paper.defaults.backbone
    assert "epsilon" not in paper.variants["mine"].model_dump()


def test_a_variant_overrides_the_defaults_and_those_the_budget(tmp_path):
    settings = load_settings(edited(tmp_path, "res-unet.defaults.rate", 0.5), "paper")
    main, alexnet = (settings.res_unet.variants[name] for name in ("main", "alexnet"))
    assert (main.batch, main.rate, alexnet.rate) == (16, 0.5, 0.0002)


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text("profile: quick\nprofile: cpu\n")
    with pytest.raises(DefectlabError, match='duplicate key "profile"'):
        load_settings(tmp_path / "params.yaml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = (ROOT / "params.yaml").read_text().replace("0.01", "1e-2")
    (tmp_path / "params.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_settings(tmp_path / "params.yaml") == load_settings(ROOT / "params.yaml")


def test_a_longer_schedule_follows_each_profiles_budget(tmp_path):
    path = edited(tmp_path, NETWORK, {"steps_times": 3})
    for profile in ("quick", "cpu"):
        variants = load_settings(path, profile).pga_net.variants
        assert variants["mine"].steps == 3 * variants["main"].steps
