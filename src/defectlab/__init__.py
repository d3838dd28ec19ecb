"""A reproducible study of five papers on surface defect inspection, and its methods for your parts.

docs/own-parts.md describes the functions here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from defectlab.errors import DefectlabError as DefectlabError

if TYPE_CHECKING:
    from defectlab.inspection.audit import audit as audit
    from defectlab.inspection.calibration import calibrate as calibrate
    from defectlab.inspection.evaluation import evaluate as evaluate
    from defectlab.inspection.export import export as export
    from defectlab.inspection.fitting import fit as fit
    from defectlab.inspection.inspector import Finding as Finding
    from defectlab.inspection.inspector import Inspector as Inspector
    from defectlab.inspection.inspector import load as load
    from defectlab.inspection.prediction import predict as predict
    from defectlab.inspection.sample import sample as sample
else:
    # Imported on first use: PyTorch takes seconds, and neither `--help` nor most stages need it.
    HOMES = {
        "Finding": "inspector",
        "Inspector": "inspector",
        "audit": "audit",
        "calibrate": "calibration",
        "evaluate": "evaluation",
        "export": "export",
        "fit": "fitting",
        "load": "inspector",
        "predict": "prediction",
        "sample": "sample",
    }

    def __getattr__(name: str) -> Any:
        if name not in HOMES:
            raise AttributeError(f"module 'defectlab' has no attribute {name!r}")
        return getattr(import_module(f"defectlab.inspection.{HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return ["DefectlabError", *HOMES]
