"""Renders a value and its confidence interval as an error bar in a table cell."""

from collections.abc import Iterable, Sequence

from django import template
from django.utils.html import format_html

register = template.Library()

AxisRange = tuple[float, float]


def compute_axis_range(intervals: Iterable[Sequence[float] | None]) -> AxisRange | None:
    """Return the (minimum, maximum) of the bounds in `intervals`, or None if the range is empty."""
    bounds = [bound for interval in intervals for bound in interval or ()]
    return (min(bounds), max(bounds)) if bounds and min(bounds) < max(bounds) else None


@register.simple_tag
def render_error_bar(
    value: float | None,
    interval: Sequence[float] | None,
    axis_range: AxisRange,
    reference_value: float | None = None,
) -> str:
    """Return an SVG of `value` and `interval` on `axis_range`, with a vertical line at `reference_value`."""
    if value is None or not interval:
        return ""

    def format_x_percentage(number: float) -> str:
        return f"{100 * (number - axis_range[0]) / (axis_range[1] - axis_range[0]):.1f}%"

    reference_line = (
        ""
        if reference_value is None
        else format_html(
            '<line class="rule" x1="{0}" x2="{0}" y2="100%"/>', format_x_percentage(reference_value)
        )
    )
    return format_html(
        '<svg aria-hidden="true">{}<line x1="{}" x2="{}" y1="50%" y2="50%"/>'
        '<circle cx="{}" cy="50%" r="3.5"/></svg>',
        reference_line,
        *map(format_x_percentage, (*interval, value)),
    )
