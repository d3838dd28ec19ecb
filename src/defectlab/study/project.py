"""A checkout of the study under one profile: its settings, and where its files live."""

from pathlib import Path

from defectlab.data.prepared import Prepared
from defectlab.data.settings import DataSettings
from defectlab.errors import DefectlabError
from defectlab.study.settings import load_settings


class Project:
    def __init__(self, profile: str | None = None) -> None:
        """Found from the working folder upwards. The profile defaults to the one in params.yaml."""
        here = Path.cwd()
        roots = [folder for folder in (here, *here.parents) if (folder / "params.yaml").is_file()]
        if not roots:
            raise DefectlabError(f"There is no params.yaml in {here} or above it.")
        self.root = roots[0]
        self.settings = load_settings(self.root / "params.yaml", profile)
        self.profile = self.settings.profile
        chosen = self.settings.profiles[self.profile]
        self.seeds, self.cast = chosen.seeds, chosen.cast
        self.detector_seeds = chosen.seeds[: chosen.gaussians.seeds]
        self.roles: dict[str, DataSettings] = {role: data for role, data in chosen.data if data}
        self.reports = self.root / "reports" / self.profile
        self.downloads = self.root / "data" / "downloads"
        self.cache = self.root / "data" / "cache"

    def data(self, kind: str, name: str) -> Path:
        return self.root / "data" / kind / self.profile / name

    def prepared(self, role: str) -> Prepared:
        return Prepared(self.data("prepared", role), self.data("splits", role))

    def run(self, paper: str, variant: str) -> Path:
        return self.reports / "runs" / paper / variant
