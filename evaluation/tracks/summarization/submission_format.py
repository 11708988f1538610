"""Summarization submissions: one text for each clip."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ...formats.base import (
    FormatHelp,
    SubmissionFile,
    SubmissionFormat,
    build_json_file,
    extract_prediction_field,
)
from ...formats.document import ID_FIELDS, METADATA_FIELDS, SUMMARY_FIELDS, normalize_name
from ...formats.error_collector import ErrorCollector
from ...formats.limits import MAX_SUMMARY_LENGTH
from ...formats.message_formatting import (
    describe_json_value,
    format_count,
    format_quoted_list,
    sanitize_text,
)
from ...formats.special_tokens import find_special_token
from ...task import Inputs
from .types import ClipSample, Summaries

_MODEL_OUTPUT_FIELDS = ("reply", "response", "output", "completion", "generated text")
_NUMBER_PATTERN = re.compile(r"[-+\d.,eE\s]*")
_LATIN_CHARACTER_PATTERN = re.compile(r"[A-Za-z0-9]")
_MISDECODED_TEXT_PATTERN = re.compile("\ufffd|â€|‚Ä|Ã[\xa0-\xbf]")
"""The replacement character, and UTF-8 that was decoded as Windows-1252 or Mac Roman and saved again."""


class SummarizationFormat(SubmissionFormat[ClipSample, Summaries]):
    @property
    def upload_help(self) -> FormatHelp:
        return FormatHelp(
            f"Give each clip's id one summary of at most {MAX_SUMMARY_LENGTH:,} characters. Upload JSON, "
            "COCO caption results, or a table with the columns id and summary.",
            '{"predictions": {\n  "<clip id>": "Camera wearer cut an onion in a kitchen."\n}}',
        )

    def serialize_predictions(self, predictions: Summaries, inputs: Inputs[ClipSample]) -> SubmissionFile:
        return build_json_file(map(sanitize_text, predictions), inputs)

    def build_example_file(self, inputs: Inputs[ClipSample]) -> SubmissionFile:
        return self.serialize_predictions(["Camera wearer did some work."] * len(inputs.samples), inputs)

    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: Inputs[ClipSample],
        has_logits: bool,
        error_collector: ErrorCollector,
    ) -> Summaries:
        summaries = [""] * len(inputs.samples)
        for row, value in values.items():
            summaries[row] = _parse_summary_value(value, inputs.samples[row].id, error_collector)
        for is_affected, description in _WARNING_CHECKS:
            if sample_ids := [
                sample.id for sample, text in zip(inputs.samples, summaries, strict=True) if is_affected(text)
            ]:
                error_collector.warnings.append(
                    f"{description} for {format_count(len(sample_ids), 'clip')}: "
                    f"{format_quoted_list(sample_ids, 3)}."
                )
        return summaries


def _lacks_latin_words(text: str) -> bool:
    """Return whether `text` is not empty, and at most half of its letters and digits are ASCII."""
    return bool(text) and 2 * len(_LATIN_CHARACTER_PATTERN.findall(text)) <= sum(map(str.isalnum, text))


_WARNING_CHECKS: tuple[tuple[Callable[[str], object], str], ...] = (
    (lambda text: not text, "An empty summary scores zero, and the file has one"),
    (
        find_special_token,
        "Special tokens and reasoning tags, such as <|im_end|> and <think>, are scored as words. "
        "`easg convert text` removes them. The file has some",
    ),
    (
        _lacks_latin_words,
        "The metrics' tokenizers keep little or nothing of non-Latin text or punctuation, "
        "and the file has such a summary",
    ),
    (
        _MISDECODED_TEXT_PATTERN.search,
        "Characters such as â€™ result from a wrong encoding before the file was saved, and match no "
        "reference. The file has some",
    ),
)


def _find_fallback_field(fields: dict[str, Any]) -> str | None:
    """Return the key of a record's only model output. `text` can be the prompt, so it must be alone."""
    output_keys = [key for key in fields if normalize_name(key) in _MODEL_OUTPUT_FIELDS]
    keys = output_keys or [
        key
        for key, value in fields.items()
        if normalize_name(key) == "text"
        or (
            isinstance(value, str)
            and normalize_name(key) not in (*ID_FIELDS, *METADATA_FIELDS)
            and not _NUMBER_PATTERN.fullmatch(value)
        )
    ]
    return keys[0] if len(keys) == 1 and (output_keys or normalize_name(keys[0]) == "text") else None


def _parse_summary_value(value: Any, sample_id: str, error_collector: ErrorCollector) -> str:
    if isinstance(value, list) and len(value) == 1:  # pycocoevalcap's candidate format
        value = value[0]
    value = extract_prediction_field(value, SUMMARY_FIELDS)
    if isinstance(value, dict) and (key := _find_fallback_field(value)):
        value = value[key]
    if not isinstance(value, str):
        fix = 'Give one text, in a record or a table under the name "summary".'
        error_collector.add_board_mismatch(
            f"The summary is {describe_json_value(value)}.", fix, sample_id, "summary"
        )
        return ""
    # Skip whitespace normalization for a text far above the limit, to avoid copying it.
    text = value if len(value) > 100 * MAX_SUMMARY_LENGTH else " ".join(sanitize_text(value).split())
    if len(text) > MAX_SUMMARY_LENGTH:
        fix = f"Shorten it to {MAX_SUMMARY_LENGTH:,}."
        error_collector.add_error(f"The summary has {len(text):,} characters.", fix, sample_id, "summary")
        return ""
    return text
