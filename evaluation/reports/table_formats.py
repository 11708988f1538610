"""Writes a ResultsTable as LaTeX, Markdown or CSV."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from .escaping import escape_latex, escape_markdown, format_spreadsheet_csv
from .latex_tables import join_latex_cells, render_latex_table
from .results_table import Cell, ResultsTable


def render_latex(table: ResultsTable) -> str:
    """Return `table` as a `table*`, scaled down if it is too wide."""
    label_count = len(table.label_titles)
    lines = [
        *_iter_latex_group_rows(table),
        join_latex_cells(
            map(escape_latex, (*table.label_titles, *(heading[-1] for heading in table.column_headings)))
        ),
    ]
    for block in table.blocks:
        lines.append(r"\midrule")
        for row in block:
            cells = (
                _format_cell(cell, table.digit_count, r"\,$\pm$\,", r"\textbf{{{}}}", "--")
                for cell in row.cells
            )
            # The empty group keeps a leading [ or * from becoming an argument of the previous line break.
            lines.append("{}" + join_latex_cells((*map(escape_latex, row.labels), *cells)))
    return render_latex_table(table.caption, "l" * label_count + "c" * len(table.column_headings), lines)


def render_markdown(table: ResultsTable) -> str:
    """Return the caption and the rows of `table` as Markdown."""
    rows = [
        [*table.label_titles, *map(" ".join, table.column_headings)],
        [*("---" for _ in table.label_titles), *("---:" for _ in table.column_headings)],
        *(
            [
                *map(escape_markdown, row.labels),
                *(_format_cell(cell, table.digit_count, " ± ", "**{}**", "–") for cell in row.cells),
            ]
            for block in table.blocks
            for row in block
        ),
    ]
    return f"{table.caption}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def render_csv(table: ResultsTable) -> str:
    """Return `table` as CSV. The deviations, if any, follow the means."""
    titles = [" ".join(heading) for heading in table.column_headings]
    rows = [row for block in table.blocks for row in block]
    has_deviations = any(cell and cell.standard_deviation is not None for row in rows for cell in row.cells)
    lines: list[list[Any]] = [
        [*table.label_titles, *titles, *(f"{title} SD" for title in titles if has_deviations)]
    ]
    for row in rows:
        values = [cell and cell.mean for cell in row.cells]
        values += [cell and cell.standard_deviation for cell in row.cells if has_deviations]
        lines.append([*row.labels, *(value and round(value, table.digit_count) for value in values)])
    return format_spreadsheet_csv(lines)


def _iter_latex_group_rows(table: ResultsTable) -> Iterator[str]:
    for depth in range(1, len(table.column_headings[0])):
        cells, rules, first_column = [""] * len(table.label_titles), "", len(table.label_titles) + 1
        for prefix, headings in groupby(heading[:depth] for heading in table.column_headings):
            span = len(list(headings))
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{escape_latex(prefix[-1])}}}")
            rules += rf"\cmidrule(lr){{{first_column}-{first_column + span - 1}}}"
            first_column += span
        yield join_latex_cells(cells) + rules


def _format_cell(
    cell: Cell | None, digit_count: int, separator: str, bold_template: str, placeholder: str
) -> str:
    if cell is None:
        return placeholder
    text = cell.quoted_text or f"{cell.mean:.{digit_count}f}"
    if cell.is_best:
        text = bold_template.format(text)
    deviation = cell.standard_deviation
    return text if deviation is None else f"{text}{separator}{deviation:.{digit_count}f}"


TABLE_RENDERERS: dict[str, Callable[[ResultsTable], str]] = {
    "latex": render_latex,
    "markdown": render_markdown,
    "csv": render_csv,
}
