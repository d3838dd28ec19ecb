"""A chapter's claims, as a table and as a tally."""

from collections import Counter
from collections.abc import Iterable

from defectlab.study.chapters.common.page import Page, interval, listing
from defectlab.study.claims import RULE, Claim


def verdict_cell(claim: Claim) -> str:
    verdict, found = claim.judge()[0], claim.evidence
    if found is None:
        return verdict
    if verdict == "inconclusive":
        visible = f"sees ±{(found.high - found.low) / 2:{claim.form}}"
        label = f"inconclusive ({'; '.join(filter(None, [claim.out_of_reach, visible]))})"
    else:
        label = f"**{verdict}**" if verdict else "no verdict: undertrained"
    return f"{label}<br>{interval(found, claim.form)}"


def verdict_table(page: Page, claims: Iterable[Claim]) -> None:
    rows: dict[str, dict[str, object]] = {}
    for claim in claims:
        stated = None if claim.paper_value is None else f"{claim.paper_value:.4g}"
        blank = dict.fromkeys(["Bound", *map(page.title, page.sets)])
        row = rows.setdefault(claim.text, {"Claim": claim.text, "Paper": stated} | blank)
        if claim.evidence:
            row["Bound"] = f"{claim.bound:.4g}"
        row[page.title(claim.dataset)] = verdict_cell(claim)
    page.table(rows.values(), RULE)


def tally(claims: Iterable[Claim]) -> str:
    """Of the paper's own claims."""
    verdicts = Counter(
        claim.judge()[0] or "no verdict" for claim in claims if not claim.text.startswith("control")
    )
    return listing(f"{count} × {verdict}" for verdict, count in verdicts.most_common())
