"""Matches a file's sample ids to the board's. Each must have exactly one prediction."""

from collections.abc import Callable, Sequence

from ..errors import MAX_REPORTED_ERRORS
from ..vocabulary import normalize_label
from .document import normalize_name
from .error_collector import ErrorCollector
from .message_formatting import format_count, format_quoted_list, quote_text


def find_sample_rows(file_ids: Sequence[str], expected_ids: Sequence[str]) -> list[int | None]:
    """Return the index in `expected_ids` of each of `file_ids`, or None if it is unknown."""
    row_by_id = {sample_id: row for row, sample_id in enumerate(expected_ids)}
    rows = [row_by_id.get(sample_id) for sample_id in file_ids]
    if None not in rows:
        return rows
    row_by_normalized_id = {normalize_label(expected_id): row for expected_id, row in row_by_id.items()}
    return [
        row_by_id.get(sample_id, row_by_normalized_id.get(normalize_name(sample_id)))
        for sample_id in file_ids
    ]


def warn_about_identical_repeats(repeated_ids: Sequence[str], error_collector: ErrorCollector) -> None:
    """Add a warning to `error_collector` unless `repeated_ids` is empty."""
    if distinct_ids := dict.fromkeys(repeated_ids):
        error_collector.warnings.append(
            f"Ignored identical repeats, as multi-GPU padding writes them, "
            f"of {format_count(len(distinct_ids), 'id')}: {format_quoted_list(distinct_ids, 3)}."
        )


def match_ids(
    file_ids: Sequence[str],
    locations: Sequence[str | None],
    expected_ids: Sequence[str],
    error_collector: ErrorCollector,
    are_identical: Callable[[int, int], bool] | None = None,
) -> list[int | None]:
    """Return the index in `expected_ids` of each of `file_ids`, or None if it is unknown or a duplicate.

    Errors are added to `error_collector`, with the id's item of `locations`. A duplicate causes only a
    warning if `are_identical` is true for its index in `file_ids` and that of the first occurrence.
    """
    rows = find_sample_rows(file_ids, expected_ids)
    if set(rows) == {None}:
        message = f"None of the file's ids ({format_quoted_list(file_ids, 3)}) is one of the board's."
        error_collector.add_board_mismatch(
            message, f"Give each prediction its id from the inputs, such as {quote_text(expected_ids[0])}."
        )
        return rows

    first_index_by_row: dict[int, int] = {}
    repeated_ids = []
    for index, (sample_id, location, row) in enumerate(zip(file_ids, locations, rows, strict=True)):
        if row is None:
            fix = "Use the ids in this board's inputs, and leave out any other."
            error_collector.add_board_mismatch(
                "The board has no sample with this id.", fix, sample_id, location
            )
        elif (first_index := first_index_by_row.setdefault(row, index)) != index:
            rows[index] = None
            if are_identical and are_identical(first_index, index):
                repeated_ids.append(sample_id)
            else:
                error_collector.add_error(
                    "The id is repeated.", "Keep one prediction for it.", sample_id, location
                )
    warn_about_identical_repeats(repeated_ids, error_collector)

    missing_ids = [sample_id for row, sample_id in enumerate(expected_ids) if row not in first_index_by_row]
    message = f"The prediction is missing ({len(missing_ids):,} of the board's {len(expected_ids):,} are)."
    for sample_id in missing_ids[:MAX_REPORTED_ERRORS]:
        error_collector.add_board_mismatch(message, "Add one for every id in the board's inputs.", sample_id)
    error_collector.count_unreported_errors(len(missing_ids))
    return rows
