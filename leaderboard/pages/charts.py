"""Renders charts as inline SVG with pygal. The stylesheet sets their colours, so they follow the theme."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from django.utils.safestring import SafeString

from evaluation.datasets.presentation import LabelCounts

_CHART_WIDTH_PIXELS = 400
_MAX_AXIS_LABELS = 12


def render_horizontal_bar_chart(title: str, counts: LabelCounts) -> SafeString:
    """Return an SVG labelled `title` with one bar per item of `counts`, the first at the top."""
    rows = counts[::-1]
    chart = _create_chart("HorizontalBar", 20 * len(rows) + 30, x_labels=[label for label, _ in rows])
    chart.add("", [{"value": count, "tooltip": f"{label}: {count:,}"} for label, count in rows])
    return _render_svg(chart, title)


def render_histogram(title: str, counts: LabelCounts) -> SafeString:
    """Return an SVG labelled `title` of the bins in `counts`. The x axis shows each bin's lower bound."""
    label_stride = len(counts) // _MAX_AXIS_LABELS + 1
    axis_labels = [
        "" if index % label_stride else label.partition("–")[0] for index, (label, _) in enumerate(counts)
    ]
    chart = _create_chart("Bar", 270, x_labels=axis_labels)
    chart.add("", [{"value": count, "tooltip": f"{label}: {count:,}"} for label, count in counts])
    return _render_svg(chart, title)


@lru_cache(maxsize=128)
def render_clip_bar_chart(title: str, values: tuple[tuple[str, float], ...]) -> SafeString:
    """Return an SVG labelled `title` of the (clip label, value) pairs in `values`, in descending order."""
    chart = _create_chart("Bar", 200, show_x_labels=False)
    chart.add(
        "",
        [
            {"value": value, "tooltip": f"{label}: {value:.2f}", "node": {"class": "behind" * (value < 0)}}
            for label, value in sorted(values, key=lambda item: -item[1])
        ],
    )
    return _render_svg(chart, title)


@lru_cache(maxsize=128)
def render_step_chart(
    title: str, records: tuple[tuple[datetime, float, str], ...], today: datetime
) -> SafeString:
    """Return an SVG labelled `title` of `records`, which are (local time, score, method) in time order.

    Each score extends to the next record, and the last at least to `today`.
    """
    first_time, last_time = records[0][0], records[-1][0]
    end_time = max(today, last_time + max((last_time - first_time) / 8, timedelta(minutes=3)))
    duration = end_time - first_time
    time_format = (
        "%H:%M" if duration < timedelta(days=1) else "%d %b %H:%M" if duration.days < 4 else "%d %b %Y"
    )
    chart = _create_chart(
        "DateTimeLine",
        190,
        x_labels=[first_time + duration * step / 3 for step in range(4)],
        x_value_formatter=lambda time: time.strftime(time_format),
        range=(0, max(value for _, value, _ in records) * 1.1 or 1),
        margin_right=36,
    )
    end_times = [*(time for time, _, _ in records[1:]), end_time]
    steps = [
        (step_time, value)
        for (time, value, _), end in zip(records, end_times, strict=True)
        for step_time in (time, end)
    ]
    chart.add("", steps, show_dots=False)
    dots = [{"value": (time, value), "tooltip": f"{name}: {value:.2f}"} for time, value, name in records]
    chart.add("", dots, stroke=False, dots_size=4)
    return _render_svg(chart, title)


def _create_chart(chart_type: str, height: int, x_labels: Sequence[Any] | None = None, **options: Any) -> Any:
    # A deferred import keeps pygal out of the start-up of workers and commands.
    import pygal

    return getattr(pygal, chart_type)(
        width=_CHART_WIDTH_PIXELS,
        height=height,
        x_labels=x_labels,
        style=pygal.style.Style(label_font_size=10, major_label_font_size=10),
        value_formatter=lambda value: f"{value:,g}",
        css=[],
        js=[],
        classes=["chart", chart_type.lower()],
        margin=6,
        min_scale=3,
        max_scale=6,
        truncate_label=-1,
        show_legend=False,
        disable_xml_declaration=True,
        **options,
    )


def _render_svg(chart: Any, title: str) -> SafeString:
    def sanitize_svg(root: Element) -> Element:
        """Remove pygal's inline styles and scripts, which the Content Security Policy blocks."""
        for parent in list(root.iter()):
            for child in list(parent):
                if (
                    child.tag in ("defs", "desc")
                    or "style" in child.attrib
                    or _is_generated_title(parent, child, root)
                ):
                    parent.remove(child)
        del root.attrib["id"]
        root.attrib.update({"role": "img", "aria-label": title})
        return root

    chart.add_xml_filter(sanitize_svg)
    return SafeString(chart.render(is_unicode=True))


def _is_generated_title(parent: Element, child: Element, root: Element) -> bool:
    """Return whether `child` is pygal's default title or an axis title, which browsers show as a tooltip."""
    return child.tag == "title" and (parent is root or "guides" in parent.get("class", ""))
