"""What chapters and claims call each metric."""

from defectlab.evaluation.detection import KINDS

DETECTION = {"precision": "precision", "recall": "recall", "f1": "F1"}
DETECTOR_METRICS = {
    "image_auroc": "image AUROC",
    "image_ap": "image AP",
    "pixel_auroc": "pixel AUROC",
    "pixel_ap": "pixel AP",
    "aupro": "AUPRO",
    "recall": "recall",
    "false_reject_rate": "false rejects",
    "false_regions": "false regions an image",
}
METRICS = DETECTOR_METRICS | {
    "miou": "mIoU",
    "miou_defects": "mIoU without background",
    "mean_pixel_accuracy": "mean pixel accuracy",
    "dice": "pooled Dice",
    "dice_image": "Dice an image",
    "dice_kaggle": "Kaggle's Dice",
    "accuracy": "accuracy",
    **{f"{m}_{kind}": f"{title} on {kind}" for kind in KINDS for m, title in DETECTION.items()},
    **{f"mean_{metric}": f"mean {title}" for metric, title in DETECTION.items()},
    **{f"{rank}_f1": f"F1 on the kind where it is {rank}" for rank in ("higher", "lower")},
    "defect_residual": "residual in defects",
}
