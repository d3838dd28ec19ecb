"""The data chapter: each set, its flaws and its split."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from defectlab.data.duplicates import COPY_CORRELATION
from defectlab.data.images import GOOD
from defectlab.data.prepared import read_split
from defectlab.data.splits import DROPPED, TEST
from defectlab.storage import read_json
from defectlab.study.chapters.common.page import WIDTH, Page, listing, show_photo
from defectlab.study.project import Project
from defectlab.study.records import read_facts


class DataChapter:
    def __init__(self, project: Project, save: bool = False) -> None:
        run = project.run("data", "audit")
        facts = read_facts(run)
        self.sets: dict[str, Any] = facts["data"]
        self.findings = read_json(run / "metrics.json")
        self.arrays = {name: dict(np.load(run / "record" / f"{name}.npz")) for name in self.sets}
        self.splits = {
            name: read_split(project.data("splits", data["role"]))
            for name, data in self.sets.items()
        }
        self.page = Page(project, "data", self.sets, save)
        self.page.banner([facts])

    def overview(self) -> None:
        rows = []
        for name, data in self.sets.items():
            kept = self.splits[name].query("fold != @DROPPED")
            rows.append(
                {
                    "Set": data["title"],
                    "Role": data["role"],
                    "Files": len(self.splits[name]),
                    "Used": len(kept),
                    "Not good": (kept.label != GOOD).sum(),
                    "Groups": kept.group.nunique(),
                    "Working size": "{}×{}".format(*data["size"]),
                    "Credit": data["credit"],
                }
            )
        self.page.table(rows)

    def each_set(self) -> None:
        for name, data in self.sets.items():
            self.page.say(f"### {data['title']}")
            self.examples(name)
            self.page.say("\n".join(f"- {flaw}" for flaw in data["flaws"]), self.split_text(name))
            self.split_table(name)

    def examples(self, name: str) -> None:
        arrays = self.arrays[name]
        count, height, width = arrays["truth"].shape
        columns = 2 if width > 2 * height else 3 if width > height else count
        lines = -(-count // columns)
        side = min(WIDTH / columns, 3.4 * width / height)
        size = (side * columns, lines * (side * height / width + 0.3))
        figure, grid = plt.subplots(lines, columns, figsize=size, squeeze=False)
        for number, axes in enumerate(grid.flat):
            axes.set_axis_off()
            if number < count:
                show_photo(axes, arrays["photo"][number], arrays["truth"][number])
                axes.set_title(arrays["label"][number])
        self.page.figure(figure, name, photos_of=name)

    def split_text(self, name: str) -> str:
        data, split = self.sets[name], self.splits[name]
        heights, widths = (
            " to ".join(map(str, sorted({sizes.min(), sizes.max()})))
            for sizes in (split.height, split.width)
        )
        text = f"Files are {heights} pixels high and {widths} wide. "
        reasons = split.reason[split.fold == DROPPED].value_counts()
        if len(reasons):
            text += f"Dropped: {listing(f'{n} ({why})' for why, n in reasons.items())}. "
        if data["test"] == "cross-validate":
            text += "Each fold is tested in turn, with one other for validation. "
        else:
            whose = "the authors' own" if data["test"] == "official" else "held out"
            text += f"The test side is {whose}; each seed takes one fold for validation. "
        if data["knows_parts"]:
            return text + "The split is by physical part."
        if data["seeks_copies"]:
            return text + "Parts are not known, so the split is by group of copies."
        return text + (
            "**Neither parts nor copies are known, so this split may leak**, and scores on it may "
            "be too high."
        )

    def split_table(self, name: str) -> None:
        kept = self.splits[name].query("fold != @DROPPED")
        counts = pd.crosstab(kept.fold, kept.label).assign(
            groups=kept.groupby("fold").group.nunique()
        )
        order = sorted(counts.index, key=lambda fold: np.inf if fold == TEST else int(fold))
        self.page.table(counts.loc[order].reset_index().to_dict("records"))

    def leaks(self) -> None:
        leaking = [name for name, found in self.findings.items() if "released" in found]
        if not leaking:
            self.page.say("No set in this profile has a released split that is known to leak.")
        for name in leaking:
            released, clean = (self.findings[name][split] for split in ("released", "clean"))
            self.page.say(
                f"In the released split of {self.page.title(name)}, **{released['copies']} of "
                f"{released['tested']} test images** are copies of a training image. Answering "
                "each with its best match's mask, turned to fit, scores an mIoU of "
                f"**{released['miou']:.3f}** with no learning. On the clean split it scores "
                f"**{clean['miou']:.3f}**."
            )
            self.page.table(
                {
                    "Split": split,
                    "Test images": found["tested"],
                    "With a copy in training": found["copies"],
                    "mIoU of copying, background included (95% interval)": (
                        "{miou:.3f} ({low:.3f} to {high:.3f})".format(**found)
                    ),
                }
                for split, found in (("released", released), ("clean", clean))
            )
            self.likeness(name)
            self.pairs(name)

    def likeness(self, name: str) -> None:
        found = {split: self.arrays[name][f"{split}_likeness"] for split in ("released", "clean")}
        figure, axes = plt.subplots(figsize=(7, 3))
        bins = np.linspace(0, 1.0001, 41)
        sns.histplot(found, bins=bins, stat="percent", common_norm=False, ax=axes)
        sns.move_legend(axes, "upper left", title="Split")
        axes.axvline(COPY_CORRELATION, color="0.2", linestyle="--")
        axes.text(
            COPY_CORRELATION, 0.95, " copies →", transform=axes.get_xaxis_transform(), va="top"
        )
        axes.set(
            title=self.page.title(name),
            xlabel="Correlation with the most similar training image",
            ylabel="Test images (%)",
        )
        self.page.figure(figure, f"{name}-likeness")

    def pairs(self, name: str) -> None:
        arrays = self.arrays[name]
        figure = plt.figure(figsize=(WIDTH, 8))
        for split, panel in zip(
            ("released", "clean"), figure.subfigures(2, squeeze=False).flat, strict=True
        ):
            panel.suptitle(f"The {split} split", weight="bold")
            likeness = arrays[f"{split}_shown_likeness"]
            for number, (above, below) in enumerate(panel.subplots(2, len(likeness)).T):
                show_photo(above, arrays[f"{split}_query"][number])
                show_photo(below, arrays[f"{split}_match"][number])
                above.set_title("test image")
                below.set_title(f"best match, {likeness[number]:.2f}")
        self.page.figure(figure, f"{name}-matches", photos_of=name)
