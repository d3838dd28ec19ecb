"""All that a paper's variants share, in one file for their stages to depend on.

Listed in each stage, it would make dvc.lock several times as long, and DVC rewrites that file after
every stage. The file's diff also shows why runs went stale.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import defectlab
from defectlab.data.prepared import split_digest
from defectlab.storage import digest, write_json
from defectlab.study.families import FAMILIES
from defectlab.study.profiles import DETECTOR_ROLES
from defectlab.study.project import Project

PACKAGE = Path(defectlab.__file__).parent
# The code that can change a run's numbers. A test holds these lists to its imports.
EVERY_RUN = (
    "data/images data/splits evaluation/ranking evaluation/thresholds methods/device "
    "methods/imagenet methods/backbones methods/marked methods/taps methods/threads study/examples"
)
TRIALS = "evaluation/anomaly evaluation/pixels study/anomaly/trial"
NETWORKS = "evaluation/segmentation methods/* study/networks/* training/*"
CODE = {
    "anomaly": TRIALS,
    "supervised": NETWORKS,
    "classification": f"{NETWORKS} evaluation/classification",
    "reconstruction": f"{NETWORKS} {TRIALS} evaluation/detection study/anomaly/outcome",
    "fast": f"{NETWORKS} {TRIALS} evaluation/classification methods/anomaly/* study/anomaly/* "
    "methods/classification/* study/classification/* methods/supervised/* study/supervised/*",
}


def code_of(package: str) -> list[Path]:
    patterns = f"{EVERY_RUN} {CODE[package]} methods/{package}/* study/{package}/*".split()
    return sorted({path for name in patterns for path in PACKAGE.glob(f"{name}.py")})


def write(project: Project, paper: str, package: str, roles: Iterable[str], **facts: Any) -> None:
    cast = [role for role in sorted(roles) if role in project.roles]
    facts["splits"] = {role: split_digest(project.data("splits", role)) for role in cast}
    facts["code"] = {p.relative_to(PACKAGE).as_posix(): digest(p) for p in code_of(package)}
    write_json(project.run("inputs", f"{paper}.json"), facts)


def write_inputs(project: Project) -> None:
    settings, profile = project.settings, project.settings.profiles[project.profile]
    calibration = settings.calibration.model_dump()
    write(
        project,
        "gaussians",
        "anomaly",
        DETECTOR_ROLES,
        defaults=settings.gaussians.defaults.model_dump(),
        seeds=project.detector_seeds,
        calibration=calibration,
    )
    for paper, family in FAMILIES.items():
        lists = profile.plans[paper].roles
        write(
            project,
            paper,
            "fast" if family.ours else family.package,
            set().union(*lists.values()),
            defaults=settings.network_papers[paper].defaults.model_dump(),
            seeds=project.seeds,
            lists=lists,
            calibration=calibration if family.calibrated else None,
        )
