"""What the LR-CAE paper claims, and our controls, each as a quantity and a bound."""

from collections.abc import Iterator

from defectlab.study.chapters.networks.results import Results
from defectlab.study.chapters.networks.statements import LAST, Original, Scales, Statement, Wanted
from defectlab.study.claims import Claim

ORIGINAL = Original((), 0, {})  # its images are private, and it trains until its stop
WHOLE: Wanted = {"method": "lr-cae", "skips": True, "denoising": False, "stop": 0.85}
MSE_ONLY, SSIM_ONLY = WHOLE | {"switch": 0.0}, WHOLE | {"switch": 1.0}
SMOOTH = WHOLE | {"lighting": 8.0}
NO_SKIPS = WHOLE | {"skips": False}
DENOISING = MSE_ONLY | {"denoising": True, "skips": False, "code": 0, "stop": 1.0, "noise": ...}
BLUR: Wanted = {"method": "blur"}
MEAN_F1, PRECISION = 0.912, 0.9
F1_BY_KIND = {"higher": 0.948, "lower": 0.876}  # its text does not say which kind has which


def deeper(results: Results) -> Wanted:
    """The deepest variant that is otherwise the paper's network."""
    least = results.main.settings["depth"] + 1
    listed = [n for n in range(least, 7) if results.everywhere(WHOLE | {"depth": n})]
    return WHOLE | {"depth": max(listed, default=least)}


def stops(results: Results) -> list[Wanted]:
    """The paper's network at each listed stopping level, from the lowest."""
    levels = sorted({row.settings["stop"] for row in results.rows if "stop" in row.settings})
    return [own for level in levels if results.everywhere(own := WHOLE | {"stop": level})]


def statements(results: Results) -> Iterator[Statement]:
    slack = results.tolerance
    yield Statement("reaches its figure", "mean_f1", (WHOLE,), MEAN_F1, MEAN_F1 - slack)
    for rank, figure in F1_BY_KIND.items():
        yield Statement("reaches its figure", f"{rank}_f1", (WHOLE,), figure, figure - slack)
    for text, network in (("LR-CAE", WHOLE), ("the denoising auto-encoder", DENOISING)):
        yield Statement(f"{text} exceeds 90%", "mean_precision", (network,), PRECISION, PRECISION)
    for metric in ("mean_recall", "mean_f1"):
        yield Statement("beats the denoising auto-encoder", metric, (WHOLE, DENOISING))
    yield Statement("MSE alone converges later", LAST, (MSE_ONLY, WHOLE))
    for text, network in (("MSE alone", MSE_ONLY), ("a deeper network", deeper(results))):
        yield Statement(f"{text} redraws more of the defects", "defect_residual", (WHOLE, network))
    yield Statement("without skips, detail comes later", LAST, (NO_SKIPS, WHOLE))
    later = [network for network in stops(results) if network["stop"] > WHOLE["stop"]]
    for metric in ("mean_f1", "pixel_auroc"):
        for network in later or [WHOLE | {"stop": 0.95}]:
            yield Statement(f"training on to {network['stop']} hurts", metric, (WHOLE, network))
    for metric in ("image_auroc", "pixel_auroc", "aupro"):
        chance = results.main.outcome.trivial(metric)[1]
        yield Statement("control: beats chance", metric, (WHOLE,), bound=chance)
    for metric in ("mean_f1", "pixel_auroc"):
        for text, network in (
            ("a blur", BLUR),
            ("itself without skips", NO_SKIPS),
            ("MSE alone", MSE_ONLY),
            ("SSIM alone", SSIM_ONLY),
            ("itself with smooth lighting", SMOOTH),
        ):
            yield Statement(f"control: beats {text}", metric, (WHOLE, network))


def claims(results: Results) -> list[Claim]:
    return list(Scales(results, ORIGINAL).claims(statements(results)))
