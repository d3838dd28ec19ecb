"""The report: one page with every row, and pictures of the worst parts."""

import json
from heapq import heappush, heappushpop
from importlib.resources import files
from pathlib import Path
from typing import Any

from defectlab.inspection.inspector import Finding
from defectlab.inspection.modelfile import Facts
from defectlab.storage import replacing

MOST_PICTURED = 300


class Report:
    def __init__(self, facts: Facts, model_hash: str) -> None:
        self.facts, self.model_hash = facts, model_hash
        self.rows: list[list[Any]] = []
        self.worst: list[tuple[tuple[bool, float, int], list[Any]]] = []  # a heap, mildest first

    def wants(self, finding: Finding) -> bool:
        """Whether it needs pictures of a finding, as things stand."""
        if finding.score is None:
            return False
        rank = finding.verdict == "defective", finding.score
        return len(self.worst) < MOST_PICTURED or rank > self.worst[0][0][:2]

    def add(self, name: str, finding: Finding, pictures: list[Any]) -> None:
        if finding.score is not None and self.wants(finding):
            entry = (finding.verdict == "defective", finding.score, -len(self.rows)), pictures
            (heappush if len(self.worst) < MOST_PICTURED else heappushpop)(self.worst, entry)
        facts = finding.verdict, finding.score, finding.label, len(finding.regions), finding.reason
        self.rows.append([name, *facts])

    def write(self, path: Path) -> None:
        content = {
            "method": self.facts.method,
            "model": self.model_hash,
            "threshold": self.facts.threshold,
            "rate": self.facts.false_reject_rate,
            "calibratedOn": self.facts.calibrated_on,
            "rows": self.rows,
            "pictures": {-rank[2]: own for rank, own in self.worst},
        }
        # No name can end the script element, and the page only ever sets names as text.
        data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
        page = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
        with replacing(path) as scratch:
            scratch.write_text(page.replace("{{data}}", data), encoding="utf-8")
