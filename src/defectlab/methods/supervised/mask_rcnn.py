"""He and others' Mask R-CNN from torchvision, on Res-UNet's encoder and scaled by its `width`.

Each connected region of one class is an instance.
"""

from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torchvision.models.detection import faster_rcnn, mask_rcnn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.transform import GeneralizedRCNNTransform
from torchvision.ops import FeaturePyramidNetwork

from defectlab.methods.supervised.encoders import resnet
from defectlab.methods.supervised.network import Network
from defectlab.methods.supervised.settings import MaskRcnn

ANCHOR_SIDES = ((8, 16), (24, 32), (48, 64), (96, 192))
ANCHOR_SHAPES = (1 / 8, 1 / 3, 1, 3, 8)  # scratches are long and thin
PIXELS_A_PROPOSAL = 800  # gives torchvision's 512 on a Severstal strip


def instances(mask: Tensor) -> dict[str, Tensor]:
    values = mask.cpu().numpy()
    boxes, labels, shapes = [], [], []
    for value in np.unique(values[values > 0]):
        regions, _ = ndimage.label(values == value, np.ones((3, 3)))
        for number, (rows, columns) in enumerate(ndimage.find_objects(regions), start=1):
            boxes.append((columns.start, rows.start, columns.stop, rows.stop))
            labels.append(value)
            shapes.append(regions == number)
    found = {
        "boxes": np.array(boxes, np.float32).reshape(-1, 4),
        "labels": np.array(labels, np.int64),
        "masks": np.array(shapes, np.uint8).reshape(-1, *values.shape),
    }
    return {key: torch.from_numpy(array).to(mask.device) for key, array in found.items()}


class AtOwnSize(GeneralizedRCNNTransform):  # type: ignore[misc]
    def resize(self, image: Tensor, target: Any = None) -> tuple[Tensor, Any]:
        return image, target


class Pyramid(nn.Module):
    def __init__(self, settings: MaskRcnn, weights: bool) -> None:
        super().__init__()
        self.encoder, channels = resnet(settings.encoder, weights)
        self.out_channels = 4 * settings.width
        self.pyramid = FeaturePyramidNetwork(channels[1:], self.out_channels)

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        taps = {str(level): tap for level, tap in enumerate(self.encoder(features)[1:])}
        return {level: one.float() for level, one in self.pyramid(taps).items()}


class MaskRcnnNetwork(Network):
    def __init__(self, settings: MaskRcnn, classes: int, weights: bool) -> None:
        super().__init__(settings, classes)
        backbone = Pyramid(settings, weights)
        width = backbone.out_channels
        proposals = max(32, min(512, settings.crop[0] * settings.crop[1] // PIXELS_A_PROPOSAL))
        self.detector = mask_rcnn.MaskRCNN(
            backbone,
            rpn_anchor_generator=AnchorGenerator(ANCHOR_SIDES, (ANCHOR_SHAPES,) * 4),
            rpn_pre_nms_top_n_train=4 * proposals,
            rpn_post_nms_top_n_train=2 * proposals,
            rpn_post_nms_top_n_test=4 * proposals,
            box_batch_size_per_image=proposals,
            box_head=faster_rcnn.TwoMLPHead(width * 7**2, 4 * width),
            box_predictor=faster_rcnn.FastRCNNPredictor(4 * width, classes + 1),
            mask_head=mask_rcnn.MaskRCNNHeads(width, (width,) * 4, 1),
            mask_predictor=mask_rcnn.MaskRCNNPredictor(width, width, classes + 1),
        )
        self.detector.transform = AtOwnSize(1, 1, [0, 0, 0], [1, 1, 1])

    def pretrained_part(self) -> nn.Module | None:
        return self.detector.backbone.encoder if self.starts_pretrained else None

    def detect(self, images: Tensor, targets: list[dict[str, Tensor]] | None = None) -> Any:
        # bfloat16 cannot tell pixel 256 from 257, which boxes must.
        with torch.autocast(images.device.type, enabled=False):
            return self.detector(list(self.standardise(images)), targets)

    def forward(self, images: Tensor) -> Tensor:
        """Each instance's mask, painted with its score."""
        chances = torch.zeros(len(images), self.classes, *images.shape[1:3], device=images.device)
        for planes, found in zip(chances, self.detect(images), strict=True):
            for label, score, mask in zip(
                *map(found.get, ("labels", "scores", "masks")), strict=True
            ):
                planes[label - 1] = planes[label - 1].maximum(score * (mask[0] > 0.5))
        return chances

    def loss(self, *batch: Tensor) -> Tensor:
        images, masks = batch
        return torch.stack(list(self.detect(images, list(map(instances, masks))).values())).sum()
