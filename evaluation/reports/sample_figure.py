"""The qualitative figure: for each sample, its target beside each method's top predictions."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from ..error_analysis import Content
from ..errors import DataError
from ..tracks.illustration import SampleIllustration
from ..vocabulary import Box, Triplet, normalize_label

PANEL_SIZE_INCHES = (3.3, 2.7)
ROWS_PER_PANEL = 10
BLANK_FRAME_SHAPE = (300, 400, 3)
HIT_COLOUR, MISS_COLOUR, TARGET_COLOUR = "#00795c", "#c23b22", "#222222"


def draw_sample_figure(
    illustrations_by_sample: Mapping[str, Mapping[str, SampleIllustration]], frames_directory: Path | None
) -> Figure:
    """Return a figure with a row per sample id and a column per method of `illustrations_by_sample`.

    With `frames_directory`, each row starts with the sample's frame and boxes. A track that predicts boxes
    gets a second row with the boxes of each panel. Raises DataError.
    """
    row_count = len(illustrations_by_sample)
    first_illustrations = list(next(iter(illustrations_by_sample.values())).values())
    has_predicted_boxes = first_illustrations[0].predicted_boxes is not None
    has_frame_column = bool(frames_directory) and not has_predicted_boxes
    column_count = has_frame_column + 1 + len(first_illustrations)
    width, height = PANEL_SIZE_INCHES
    figure = Figure(
        (width * column_count, height * row_count * (1 + has_predicted_boxes)), layout="constrained"
    )
    rows = figure.subfigures(row_count, squeeze=False)[:, 0]
    for row, (sample_id, illustrations) in zip(rows, illustrations_by_sample.items(), strict=True):
        row.suptitle(sample_id, fontsize=7, color="grey")
        grid = row.subplots(1 + has_predicted_boxes, column_count, squeeze=False)
        panels = iter(grid[0])
        reference = next(iter(illustrations.values()))
        if has_frame_column:
            _draw_frame(next(panels), reference, frames_directory, reference.labelled_boxes)
        if has_predicted_boxes:
            predicted_boxes = (illustration.predicted_boxes or () for illustration in illustrations.values())
            for axes, boxes in zip(grid[1], (reference.labelled_boxes, *predicted_boxes), strict=True):
                _draw_frame(axes, reference, frames_directory, boxes)
        _draw_content(next(panels), "Ground truth", reference.target, None)
        for method, illustration in illustrations.items():
            _draw_content(next(panels), method, illustration.predicted, illustration.target)
    return figure


def _read_frame(illustration: SampleIllustration, directory: Path) -> NDArray[Any]:
    if illustration.frame_file_name is None:
        raise DataError("The samples of this track have no single frame. Leave out --frames.")
    if not (path := directory / illustration.frame_file_name).is_file():
        raise DataError(f"The frame {path} is missing.")
    return imread(path)


def _draw_frame(
    axes: Axes, illustration: SampleIllustration, directory: Path | None, boxes: Sequence[tuple[str, Box]]
) -> None:
    """Draw `boxes` on the frame of `illustration`, or on a blank frame without `directory`."""
    image = _read_frame(illustration, directory) if directory else np.full(BLANK_FRAME_SHAPE, 0.93)
    height, width = image.shape[:2]
    axes.imshow(image, cmap="gray")
    axes.set_axis_off()
    for index, (label, (x, y, box_width, box_height)) in enumerate(boxes):
        colour, corner = f"C{index}", (x * width, y * height)
        axes.add_patch(Rectangle(corner, box_width * width, box_height * height, fill=False, color=colour))
        label_box = {"color": colour, "pad": 1}
        axes.text(
            max(corner[0], 0), max(corner[1], 0), label, size=7, color="white", va="top", bbox=label_box
        )


def _draw_content(axes: Axes, title: str, content: Content, target: Content | None) -> None:
    """Draw `content`. With a `target`, each prediction is marked as a hit or a miss."""
    axes.set(xlim=(0, 1), ylim=(ROWS_PER_PANEL - 0.5, -0.5))
    axes.set_axis_off()
    axes.set_title(title, size=9, weight="bold")
    _draw_triplets(axes, content.triplets, target.triplets if target else None)
    true_actions = {tuple(map(normalize_label, action)) for action in target.actions} if target else set()
    for index, action in enumerate(content.actions):
        colour, mark = _get_style(tuple(map(normalize_label, action)) in true_actions if target else None)
        axes.text(0.1, 1.5 * index + 1, f"{mark}{' '.join(action)}", size=10, color=colour)
    if content.texts:
        paragraphs = (textwrap.fill(textwrap.shorten(text, 300), 48) for text in content.texts)
        axes.text(0, 0, "\n\n".join(paragraphs), size=8, va="top")


def _draw_triplets(
    axes: Axes, triplets: Sequence[Triplet], true_triplets: Collection[Triplet] | None
) -> None:
    """Draw each verb once, on the left, and an edge to one row per triplet."""
    verbs = list(dict.fromkeys(verb for verb, _, _ in triplets))
    ordered_triplets = sorted(triplets, key=lambda triplet: verbs.index(triplet[0]))
    row_height = min(1, ROWS_PER_PANEL / max(len(triplets), 1))
    first_y = (ROWS_PER_PANEL - 1 - row_height * (len(triplets) - 1)) / 2
    rows = [(first_y + row_height * index, triplet) for index, triplet in enumerate(ordered_triplets)]
    for verb in verbs:
        verb_rows = [(y, triplet) for y, triplet in rows if triplet[0] == verb]
        verb_y = fmean(y for y, _ in verb_rows)
        _draw_node(axes, 0.24, verb_y, verb, TARGET_COLOUR, "right")
        for y, triplet in verb_rows:
            is_hit = None if true_triplets is None else triplet in true_triplets
            colour, mark = _get_style(is_hit)
            line_style = "--" if is_hit is False else "-"
            axes.plot((0.24, 0.38, 0.62), (verb_y, y, y), line_style, color=colour, linewidth=0.8)
            axes.text(0.49, y - 0.08, triplet[1], size=7, color=colour, ha="center", va="bottom")
            _draw_node(axes, 0.62, y, mark + triplet[2], colour, "left")


def _draw_node(axes: Axes, x: float, y: float, label: str, colour: str, alignment: str) -> None:
    outline = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": colour, "linewidth": 0.8}
    axes.text(x, y, label, size=7.5, color=colour, ha=alignment, va="center", bbox=outline)


def _get_style(is_hit: bool | None) -> tuple[str, str]:
    """Return a colour, and a mark that carries the same meaning in greyscale. None is the ground truth."""
    return {None: (TARGET_COLOUR, ""), True: (HIT_COLOUR, "✓ "), False: (MISS_COLOUR, "✗ ")}[is_hit]
