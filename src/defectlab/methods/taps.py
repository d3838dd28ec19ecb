"""The pretrained backbones, as settings know them."""

# Each backbone's channels by stride. All its taps are extracted in one pass.
TAPS = {
    "efficientnet_b4": {8: 56, 16: 112, 32: 272},
    "efficientnet_b0": {8: 40, 16: 80, 32: 192},
    "mobilenet_v3_large": {4: 24, 8: 40, 16: 112, 32: 160},
    "resnet18": {4: 64, 8: 128, 16: 256, 32: 512},
    "resnet50": {8: 512, 16: 1024, 32: 2048},
    "wide_resnet50": {8: 512, 16: 1024, 32: 2048},
    "squeezenet": {8: 256, 16: 384, 32: 512},
}
