"""A bar chart of each method's score per class."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ..error_analysis import Breakdown
from ..errors import DataError

MAX_CLASS_COUNT = 25
"""Per panel. The most frequent classes are drawn."""


def draw_class_figure(breakdowns_by_method: Mapping[str, Sequence[Breakdown]]) -> Figure:
    """Return a panel for each breakdown, with its first column for each method of `breakdowns_by_method`."""
    panels = list(zip(*breakdowns_by_method.values(), strict=True))
    if not panels:
        raise DataError("This track has no classes. Leave out --per-class.")
    figure = Figure((9, 3 * len(panels)), layout="constrained")
    bar_width = 0.8 / len(breakdowns_by_method)
    for axes, breakdowns in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        reference = breakdowns[0]
        rows = sorted(reference.rows, key=lambda row: -row.count)[:MAX_CLASS_COUNT]
        positions = np.arange(len(rows))
        bars = []
        for index, breakdown in enumerate(breakdowns):
            values = {row.label: row.values[0] or 0 for row in breakdown.rows}
            offset = bar_width * (index + 0.5) - 0.4
            bars.append(axes.bar(positions + offset, [values[row.label] for row in rows], bar_width))
        axes.set_xticks(
            positions, [f"{row.label} ({row.count:,})" for row in rows], rotation=35, ha="right", size=8
        )
        axes.set(title=f"{reference.title} (number of {reference.unit})", ylabel=reference.columns[0])
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(bars, list(breakdowns_by_method), loc="outside lower center", ncols=4, frameon=False)
    return figure
