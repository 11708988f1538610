"""The scores that the Python API returns, as values, dataframes and a notebook table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, Literal

from easg.errors import EasgError, MissingExtra
from easg.output import format_interval, format_number

# Not a lazy import: evaluating an annotation must not import a user's module named `evaluation`.
if TYPE_CHECKING:
    from evaluation.error_analysis import Details
    from evaluation.result_tables import ResultTables


@dataclass(frozen=True)
class Result:
    """The return value of `Board.score`. `metrics` and their 95% `intervals` are keyed by metric."""

    score: float | None
    """The value of the board's ranking metric."""
    metrics: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]
    warnings: list[str]
    ranking_metric: str = ""
    details: Details | None = field(default=None, repr=False)
    """The breakdowns, confusions and worst samples. Requires `details=True`."""
    _tables: ResultTables | None = field(default=None, repr=False, compare=False)
    annotation_file: str = ""
    """The source file of the labels, if the dataset has alternatives whose scores are not comparable."""

    def to_dataframe(self, level: Literal["sample", "class", "clip"] = "sample") -> Any:
        """Return a `pandas.DataFrame` with a row for each sample, class or clip, as `level` selects.

        Raises EasgError unless the result was scored with `details=True`, and MissingExtra without pandas.
        """
        if self._tables is None:
            raise EasgError("to_dataframe() requires a result of board.score(..., details=True).")
        if level not in self._tables:
            raise EasgError(f"level must be one of {', '.join(map(repr, self._tables))}, not {level!r}.")
        try:
            import pandas as pd  # type: ignore[import-untyped, unused-ignore]
        except ModuleNotFoundError as error:
            raise MissingExtra(
                "to_dataframe() requires pandas. Install it with:\n  pip install pandas"
            ) from error
        return pd.DataFrame(self._tables[level])

    def _repr_html_(self) -> str:
        """Return the metrics, the warnings and any breakdowns as HTML, which notebooks display."""
        rows = [
            (
                key,
                format_number(value),
                format_interval(self.intervals.get(key)),
                "ranks the board" if key == self.ranking_metric else "",
            )
            for key, value in self.metrics.items()
        ]
        elements = [_render_table(("Metric", "Score", "95% interval", ""), rows)]
        if self.annotation_file:
            elements.append(f"<p>Scored against {escape(self.annotation_file)}.</p>")
        elements += [f"<p>Warning: {escape(warning)}</p>" for warning in self.warnings]
        for breakdown in self.details.breakdowns if self.details else ():
            table = _render_table(
                ("", breakdown.unit.capitalize(), *breakdown.columns),
                [(row.label, f"{row.count:,}", *map(format_number, row.values)) for row in breakdown.rows],
            )
            summary = f"<summary>{escape(breakdown.title)}</summary>"
            elements.append(f"<details>{summary}<p>{escape(breakdown.help)}</p>{table}</details>")
        return "\n".join(elements)


def _render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def render_row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(render_row("td", row) for row in rows)
    return f"<table><thead>{render_row('th', header)}</thead><tbody>{body}</tbody></table>"
