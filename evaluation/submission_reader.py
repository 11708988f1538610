"""Reads and validates a submission against a board's inputs, reporting all errors at once."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from .errors import InvalidSubmissionError, ValidationIssue
from .formats import limits
from .formats.archives import extract_payload
from .formats.arrays import ArrayFile
from .formats.base import SubmissionReader
from .formats.decoding import decode_payload
from .formats.document import Document, are_predictions_identical, normalize_name
from .formats.error_collector import ErrorCollector
from .formats.ids import match_ids
from .formats.message_formatting import quote_text
from .task import Inputs
from .tracks import TRACKS
from .vocabulary import normalize_label

BoardInputsProvider = Callable[[], Iterable[Inputs[Any]]]


def read_submission(
    file: BinaryIO, inputs: Inputs[Any], get_other_inputs: BoardInputsProvider | None = None
) -> tuple[Any, list[str]]:
    """Return the predictions in `file`, in the sample order of `inputs`, and any warnings.

    Raises InvalidSubmissionError. `get_other_inputs` returns the other boards' inputs, and is called only if
    the errors suggest that `file` is for another board.
    """
    return read_predictions(TRACKS[inputs.track].submission_format, file, inputs, get_other_inputs)


def read_predictions(
    reader: SubmissionReader[Any, Any],
    file: BinaryIO,
    inputs: Inputs[Any],
    get_other_inputs: BoardInputsProvider | None = None,
) -> tuple[Any, list[str]]:
    """Like `read_submission`, but parse `file` with `reader` instead of the track's format."""
    error_collector = ErrorCollector()
    content = _decode_file(file, reader.get_max_value_count(inputs), error_collector)
    predictions = _validate_content(reader, content, inputs, error_collector)
    if not error_collector.error_count:
        return predictions, error_collector.warnings
    hints = (
        _suggest_matching_boards(content, inputs, get_other_inputs())
        if error_collector.has_board_mismatch and get_other_inputs
        else []
    )
    raise InvalidSubmissionError(
        hints + error_collector.get_reported_issues(), len(hints) + error_collector.error_count
    )


def inspect_submission(file: BinaryIO) -> tuple[str | None, str | None, list[list[str]]]:
    """Return the track and split that `file` declares, or None, and the ids in each of its id fields.

    Raises InvalidSubmissionError.
    """
    content = _decode_file(file, max(limits.MAX_VALUE_COUNT, limits.MAX_UPLOAD_BYTES // 64), ErrorCollector())
    track, split = (min(content.declared_metadata[name], default=None) for name in ("track", "split"))
    return (
        track,
        split,
        [content.get_ids()] if isinstance(content, ArrayFile) else content.get_id_candidates(),
    )


def _decode_file(
    file: BinaryIO, max_value_count: int, error_collector: ErrorCollector
) -> Document | ArrayFile:
    return decode_payload(extract_payload(file, error_collector.warnings), max_value_count, error_collector)


def _validate_content(
    reader: SubmissionReader[Any, Any],
    content: Document | ArrayFile,
    inputs: Inputs[Any],
    error_collector: ErrorCollector,
) -> Any:
    for name, expected in (("track", inputs.track), ("split", inputs.split)):
        for declared in sorted(content.declared_metadata[name]):
            if normalize_name(declared) != normalize_label(expected):
                message = (
                    f"The file is for the {name} {quote_text(declared)}, "
                    f"and this board's is {quote_text(expected)}."
                )
                error_collector.add_board_mismatch(
                    message, f'Submit it there, or change or remove "{name}".', location=name
                )
    try:
        if isinstance(content, ArrayFile):
            return reader.read_arrays(content, inputs, error_collector)
        return _read_document(reader, content, inputs, error_collector)
    except InvalidSubmissionError as error:
        error_collector.add_fatal_error(error)
        return None


def _read_document(
    reader: SubmissionReader[Any, Any],
    content: Document,
    inputs: Inputs[Any],
    error_collector: ErrorCollector,
) -> Any:
    expected_ids = [sample.id for sample in inputs.samples]
    records = content.select_records(expected_ids)
    raw_predictions = content.raw_predictions + reader.convert_records(records, error_collector)
    rows = match_ids(
        [prediction.id for prediction in raw_predictions],
        [prediction.location for prediction in raw_predictions],
        expected_ids,
        error_collector,
        lambda first, second: are_predictions_identical(
            raw_predictions[first].value, raw_predictions[second].value
        ),
    )
    values = {
        row: prediction.value
        for row, prediction in zip(rows, raw_predictions, strict=True)
        if row is not None
    }
    return reader.read_values(values, inputs, bool(content.has_logits), error_collector)


def _suggest_matching_boards(
    content: Document | ArrayFile, inputs: Inputs[Any], candidate_inputs: Iterable[Inputs[Any]]
) -> list[ValidationIssue]:
    matching_boards = []
    for candidate in candidate_inputs:
        if (candidate.track, candidate.split) != (inputs.track, inputs.split):
            error_collector = ErrorCollector()
            _validate_content(TRACKS[candidate.track].submission_format, content, candidate, error_collector)
            if not error_collector.error_count:
                matching_boards.append(f"{candidate.track}/{candidate.split}")
    if not matching_boards:
        return []
    message = f"The file fits {' and '.join(matching_boards)}, not {inputs.track}/{inputs.split}."
    return [ValidationIssue(message, "Submit it to the board that it fits.")]
