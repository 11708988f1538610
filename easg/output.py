"""Prints tables, JSON and messages. Control characters in text from servers and files are escaped."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
lazy from wcwidth import wcswidth

# C0 and C1 controls, bidirectional controls, line separators and surrogates.
_CONTROL_CHARACTER_PATTERN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def escape_control_characters(text: str) -> str:
    """Return `text` as one line, with each control character replaced by an escape such as `\\x1b`."""
    return _CONTROL_CHARACTER_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def print_message(message: str = "", err: bool = False) -> None:
    """Print `message`, to standard error if `err` is true. Control characters except newlines are escaped."""
    click.echo("\n".join(map(escape_control_characters, message.split("\n"))), err=err)


def print_to_stderr(message: str) -> None:
    """Print `message` to standard error, escaped as by `print_message`."""
    print_message(message, err=True)


def print_annotation_file(name: str | None) -> None:
    """Print the source file `name` that scores were computed against, if there is one."""
    if name:
        print_message(f"Scored against {escape_control_characters(name)}.")


def print_warnings(warnings: Iterable[str]) -> None:
    """Print each of `warnings` as one line on standard error."""
    for warning in warnings:
        print_to_stderr(f"Warning: {escape_control_characters(warning)}")


def print_json(value: Any) -> None:
    """Print `value` as indented ASCII JSON."""
    click.echo(json.dumps(value, indent=2))


def format_number(value: float | None, sign: str = "") -> str:
    """Return `value` with two decimals, or "-" if it is None. `sign` is the format's sign option."""
    return "-" if value is None else f"{value:{sign}.2f}"


def format_interval(bounds: Sequence[float] | None) -> str:
    """Return `bounds` as "[lower, upper]", or "" if it is None."""
    return f"[{bounds[0]:.2f}, {bounds[1]:.2f}]" if bounds else ""


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], alignments: str) -> None:
    """Print `header` and `rows` in columns. `alignments` has `<` or `>` for each column.

    Cells are never truncated or wrapped, so ids can be copied and piped.
    """
    escaped_rows = [
        [escape_control_characters("" if cell is None else str(cell)) for cell in row]
        for row in (header, *rows)
    ]
    column_widths = [max(map(_compute_display_width, column)) for column in zip(*escaped_rows, strict=True)]
    for row_index, row in enumerate(escaped_rows):
        padded_cells = (
            format(cell, f"{alignment}{width + len(cell) - _compute_display_width(cell)}")
            for cell, alignment, width in zip(row, alignments, column_widths, strict=True)
        )
        line = "  ".join(padded_cells).rstrip()
        click.echo(line if row_index else click.style(line, bold=True))


def print_scores(
    metrics: Mapping[str, float | None],
    intervals: Mapping[str, Any],
    ranking_metric: str,
    standard_deviations: Mapping[str, float | None] | None = None,
) -> None:
    """Print a table of `metrics` and their `intervals`, marking the row of `ranking_metric`.

    With `standard_deviations`, the metrics are means over runs.
    """
    value_columns = (
        {"Mean": metrics, "SD": standard_deviations} if standard_deviations else {"Score": metrics}
    )
    rows = [
        (
            key,
            *(format_number(values[key]) for values in value_columns.values()),
            format_interval(intervals.get(key)),
            "ranks the board" if key == ranking_metric else "",
        )
        for key in metrics
    ]
    print_table(("Metric", *value_columns, "95% interval", ""), rows, f"<{'>' * len(value_columns)}<<")


def _compute_display_width(text: str) -> int:
    # The ASCII case avoids importing wcwidth's tables.
    return len(text) if text.isascii() else wcswidth(text)
