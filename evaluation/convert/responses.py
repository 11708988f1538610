"""Converts a language or video model's responses (triplets or text) to predictions."""

import json
from collections.abc import Mapping
from typing import Any, BinaryIO

from ..formats.base import SubmissionReader, extract_prediction_field
from ..formats.document import RESPONSE_FIELDS
from ..formats.error_collector import ErrorCollector
from ..formats.message_formatting import describe_json_value, sanitize_text
from ..formats.responses.records import iter_value_entries
from ..formats.responses.unwrapping import has_envelope_field, is_wrapper
from ..submission_reader import read_predictions
from ..task import Inputs
from ..tracks import TRACKS
from ..tracks.response_conversion import ConversionStatistics


def convert_responses(
    file: BinaryIO, inputs: Inputs[Any], statistics: ConversionStatistics | None = None
) -> tuple[Any, list[str]]:
    """Return predictions for `inputs` and any warnings. `file` maps each id to text, texts or triplets.

    If `statistics` is given, each response and its parse are recorded in it.
    """
    responses, warnings = read_predictions(_ResponseReader(), file, inputs)
    statistics = statistics or ConversionStatistics()
    predictions = TRACKS[inputs.track].convert_responses(responses, inputs, statistics)
    return predictions, warnings + statistics.format_warnings()


def format_parse_report(statistics: ConversionStatistics) -> bytes:
    """Return JSON Lines with the id, response and parse of each sample in `statistics`."""
    records = (
        {"id": sample_id, "readable": bool(parsed), "parse": parsed, "reply": response}
        for sample_id, response, parsed in statistics.parsed_responses
    )
    lines = (json.dumps(record, ensure_ascii=False, default=str) for record in records)
    return sanitize_text("".join(f"{line}\n" for line in lines)).encode()


class _ResponseReader(SubmissionReader[Any, list[Any]]):
    def read_values(
        self, values: Mapping[int, Any], inputs: Inputs[Any], logits: bool, error_collector: ErrorCollector
    ) -> list[Any]:
        responses: list[Any] = [None] * len(inputs.samples)
        for row, value in values.items():
            response = (
                value if has_envelope_field(value) else extract_prediction_field(value, RESPONSE_FIELDS)
            )
            if _is_response(response):
                responses[row] = response
            else:
                fix = 'Give a text or a list of triplets, in a record or a table under the name "text".'
                error_collector.add_error(
                    f"The reply is {describe_json_value(response)}.", fix, inputs.samples[row].id
                )
        return responses


def _is_response(value: Any) -> bool:
    if isinstance(value, dict):
        return is_wrapper(value) or any(iter_value_entries(value))
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str | list | dict | None) for item in items)
