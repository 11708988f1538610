"""Prepares a submission's breakdowns and worst samples for the templates."""

from dataclasses import dataclass

from evaluation.error_analysis import Breakdown, Content, Details, WorstSample
from evaluation.tracks.illustration import SampleIllustration
from leaderboard.pages import charts
from leaderboard.pages.graph_layout import (
    KeyFrame,
    NodeLinkDiagram,
    assign_colour_indices,
    build_box_overlays,
    build_node_link_diagrams,
)

MAX_ROWS_WITHOUT_CHART = 15


@dataclass(frozen=True)
class BreakdownTable:
    breakdown: Breakdown
    chart: str | None
    """SVG, set if the table has more than MAX_ROWS_WITHOUT_CHART rows."""


@dataclass(frozen=True)
class SamplePanel:
    title: str
    content: Content
    diagrams: list[NodeLinkDiagram]


def build_breakdown_tables(details: Details) -> list[BreakdownTable]:
    """Return a table for each breakdown in `details`."""
    return [
        BreakdownTable(
            breakdown,
            _render_breakdown_chart(breakdown) if len(breakdown.rows) > MAX_ROWS_WITHOUT_CHART else None,
        )
        for breakdown in details.breakdowns
    ]


def build_worst_sample_panels(details: Details) -> list[tuple[WorstSample, tuple[SamplePanel, SamplePanel]]]:
    """Return each worst sample in `details` with its (prediction, ground truth) panels."""
    return [
        (sample, build_sample_panels(sample.predicted, sample.target)) for sample in details.worst_samples
    ]


def build_sample_panels(predicted: Content, target: Content) -> tuple[SamplePanel, SamplePanel]:
    """Return the panels of `predicted` and `target`. Each highlights the triplets that the other lacks."""
    return _build_sample_panel("Predicted", predicted, target), _build_sample_panel("True", target, predicted)


def build_sample_frames(illustration: SampleIllustration) -> list[KeyFrame]:
    """Return the predicted and the true boxes of `illustration`, if its track predicts boxes."""
    if illustration.predicted_boxes is None:
        return []
    boxes_by_title = {"predicted": illustration.predicted_boxes, "true": illustration.labelled_boxes}
    colour_indices = assign_colour_indices(
        [label for label, _ in (*illustration.labelled_boxes, *illustration.predicted_boxes)]
    )
    return [
        KeyFrame(title, "boxes", build_box_overlays(boxes, colour_indices), None)
        for title, boxes in boxes_by_title.items()
    ]


def _render_breakdown_chart(breakdown: Breakdown) -> str:
    values = tuple((row.label, row.values[0]) for row in breakdown.rows if row.values[0] is not None)
    return charts.render_clip_bar_chart(f"{breakdown.columns[0]}, {breakdown.title.lower()}", values)


def _build_sample_panel(title: str, content: Content, other_content: Content) -> SamplePanel:
    return SamplePanel(
        title,
        content,
        build_node_link_diagrams(
            content.triplets, highlighted_triplets=set(content.triplets) - set(other_content.triplets)
        ),
    )
