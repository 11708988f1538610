"""Template filters that format scores, timestamps and labels."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from evaluation.error_analysis import Row
from evaluation.submission_metadata import REPRESENTATION_LABELS, TRAINING_DATA_LABELS
from evaluation.tracks.base import AnyTrack
from leaderboard.submissions.entries import SubmissionView

register = template.Library()

MISSING_VALUE_PLACEHOLDER = "–"
_CHOICE_LABELS = REPRESENTATION_LABELS | TRAINING_DATA_LABELS


@register.filter
def format_score(value: float | None, digits: int = 2) -> str:
    """Return `value` with `digits` decimals and a typographic minus, or a dash for None."""
    return MISSING_VALUE_PLACEHOLDER if value is None else f"{value:z.{digits}f}".replace("-", "−")


@register.filter
def format_signed_score(value: float | None) -> str:
    """Return `value` with two decimals, and a plus sign if it is positive."""
    return f"+{format_score(value)}" if value and round(value, 2) > 0 else format_score(value)


@register.filter
def format_interval(bounds: Sequence[float] | None) -> str:
    """Return `bounds` in brackets with one decimal, or "" for None."""
    return f"[{format_score(bounds[0], 1)}, {format_score(bounds[1], 1)}]" if bounds else ""


@register.filter
def format_signed_interval(bounds: Sequence[float] | None) -> str:
    """Return signed `bounds` with two decimals, so that a bound near zero keeps its sign."""
    return (
        f"[{format_signed_score(bounds[0])}, {format_signed_score(bounds[1])}]"
        if bounds
        else MISSING_VALUE_PLACEHOLDER
    )


@register.filter
def format_timestamp(timestamp: datetime) -> str:
    """Return a `<time>` element for `timestamp` in the active time zone, with the zone's abbreviation."""
    local_time = timezone.localtime(timestamp)
    return format_html(
        '<time datetime="{}">{}</time>', local_time.isoformat(), format_date(local_time, "j M Y, H:i T")
    )


@register.filter
def get_item(mapping: Mapping[str, Any] | None, key: str) -> Any:
    """Return `mapping[key]`, or None if either is missing."""
    return mapping.get(key) if mapping else None


@register.filter
def render_breakdown_rows(rows: Sequence[Row], urls_by_label: Mapping[str, str] | None) -> SafeString:
    """Return `rows` as HTML table rows. A template loop is too slow for a split of 1,000 clips."""

    def render_row(row: Row) -> str:
        url, label = get_item(urls_by_label, row.label), escape(row.label)
        heading = f'<a href="{escape(url)}">{label}</a>' if url else label
        cells = "".join(f'<td class="number">{format_score(value, 1)}</td>' for value in row.values)
        return f'<tr><th scope="row">{heading}</th><td class="number muted">{row.count:,}</td>{cells}</tr>'

    return SafeString("".join(map(render_row, rows)))


@register.filter
def format_live_score(entry: SubmissionView) -> str:
    """Return the ranking score of `entry`. A hidden split's live score has no interval and one decimal."""
    return format_score(entry.ranking_score, 2 if entry.ranking_interval else 1)


@register.filter
def format_final_or_live_score(entry: SubmissionView) -> str:
    """Return the final ranking score of `entry` if it is revealed, otherwise the live score."""
    return (
        format_score(entry.final_metrics.get(entry.board.track_spec.ranking_metric))
        if entry.final_metrics
        else format_live_score(entry)
    )


@register.filter
def break_before_last_word(title: str) -> str:
    """Return `title` with a line break before its last word, for a narrow column."""
    group, _, label = title.rpartition(" ")
    return format_html("{} <br>{}", group, label) if group else label


@register.filter
def render_inline_code(text: str) -> str:
    """Escape `text` and convert its backtick spans to `<code>` elements."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def group_validation_issues(issues: Sequence[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    """Return `issues` grouped by their `message` and `fix`."""
    groups: dict[tuple[str, str], list[Mapping[str, Any]]] = {}
    for issue in issues:
        groups.setdefault((issue["message"], issue["fix"]), []).append(issue)
    return list(groups.values())


@register.filter
def get_choice_label(value: str) -> str:
    """Return the display label of `value`, a `representation` or `training_data` choice."""
    return _CHOICE_LABELS.get(value, value)


@register.filter
def get_metric_title(track: AnyTrack, key: str) -> str:
    """Return the title of the metric `key` of `track`."""
    return track.get_column(key).title


@register.filter
def get_ranking_metric_title(track: AnyTrack) -> str:
    """Return the title of the ranking metric of `track`."""
    return get_metric_title(track, track.ranking_metric)
