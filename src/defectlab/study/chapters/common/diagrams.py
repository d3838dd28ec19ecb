"""Diagrams of boxes and arrows."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.text import Text

from defectlab.study.chapters.common.page import COLOURS, WIDTH

Span = tuple[float, float]


class Diagram:
    def __init__(self, inches: float, across: Span, down: Span) -> None:
        self.figure, self.axes = plt.subplots(figsize=(WIDTH, inches))
        self.axes.set(xlim=across, ylim=down)
        self.axes.set_axis_off()

    def box(self, x: float, y: float, text: str, colour: int, *sources: Text) -> Text:
        """With an arrow from each source on its left."""
        frame = {"boxstyle": "round,pad=0.5", "fc": (*COLOURS[colour], 0.2), "ec": COLOURS[colour]}
        label = self.axes.text(x, y, text, ha="center", va="center", bbox=frame)
        for source in sources:
            self.arrow(source, (1, 0.5), label, (0, 0.5))
        return label

    def arrow(self, source: Text, start: Span, target: Text, end: Span, **style: Any) -> None:
        """`start` and `end` are shares of their box's width and height."""
        arrow = {"arrowstyle": "-|>", "color": "0.3", "shrinkA": 7, "shrinkB": 7} | style
        self.axes.annotate("", end, start, target, source, arrow)
