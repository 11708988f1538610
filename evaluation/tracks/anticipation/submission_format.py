"""Anticipation submissions: up to five (verb, noun) predictions for each window."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...formats.base import (
    FormatHelp,
    SubmissionFile,
    SubmissionFormat,
    build_json_file,
    extract_prediction_field,
)
from ...formats.document import RawPrediction, Record, are_predictions_identical, normalize_name
from ...formats.error_collector import ErrorCollector
from ...formats.ids import warn_about_identical_repeats
from ...formats.json_syntax import find_duplicate_key
from ...formats.limits import MAX_ACTION_PREDICTIONS, MAX_ID_LENGTH
from ...formats.message_formatting import (
    describe_json_value,
    format_count,
    format_quoted_list,
    quote_text,
    sanitize_text,
)
from ...formats.numbers import SCORE_FIELDS, get_score_value, parse_number, parse_rank
from ...formats.table import parse_nested_cell
from ...task import Inputs
from ...vocabulary import Vocabulary, normalize_label
from .types import ActionPredictions, WindowSample

_ACTION_FORMAT_HINT = 'Give one to five pairs, best first, such as [["pick up", "drill"], ["turn", "screw"]].'
_CLASS_NUMBER_HINT = "Write the words themselves: the vocabulary is open, so classes have no numbers."
_UNKNOWN_LABEL_FRACTION_THRESHOLD, _UNKNOWN_LABEL_COUNT_THRESHOLD = 0.7, 5
"""A warning needs both thresholds exceeded, so that one constant unknown label does not trigger it."""
_INTEGER_PATTERN = re.compile(r"[0-9]+([.,]0+)?")


class AnticipationFormat(SubmissionFormat[WindowSample, ActionPredictions]):
    @property
    def upload_help(self) -> FormatHelp:
        return FormatHelp(
            "Give each window's id one to five (verb, noun) guesses at the next action, best first. Any "
            "words are allowed. Upload JSON, or a table with the columns id, rank, verb and noun.",
            '{"predictions": {\n  "<window id>": [["pick up", "drill"], ["turn", "screw"]]\n}}',
        )

    def serialize_predictions(
        self, predictions: ActionPredictions, inputs: Inputs[WindowSample]
    ) -> SubmissionFile:
        """Return `predictions` for `inputs` as JSON. A sample without any gets an empty pair, a miss."""
        predicted_actions = (
            [(sanitize_text(verb), sanitize_text(noun)) for verb, noun in pairs] for pairs in predictions
        )
        return build_json_file((pairs or [("", "")] for pairs in predicted_actions), inputs)

    def build_example_file(self, inputs: Inputs[WindowSample]) -> SubmissionFile:
        return self.serialize_predictions(
            [[("pick up", "knife"), ("put down", "cup")]] * len(inputs.samples), inputs
        )

    def convert_records(
        self, records: Sequence[Record], error_collector: ErrorCollector
    ) -> list[RawPrediction]:
        """Return one raw prediction per id, merging `records` that have one action each."""
        if not any("verb" in record.fields or "noun" in record.fields for record in records):
            return super().convert_records(records, error_collector)
        records_by_id = _group_records_by_id(records, error_collector)
        first_rank = 0 if any(parse_rank(record.fields) == 0 for record in records) else 1
        return [
            RawPrediction(
                sample_records[0].id,
                _sort_records_by_rank(sample_records, first_rank, error_collector),
                sample_records[0].location,
            )
            for sample_records in records_by_id.values()
        ]

    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: Inputs[WindowSample],
        has_logits: bool,
        error_collector: ErrorCollector,
    ) -> ActionPredictions:
        predicted_actions: ActionPredictions = [[] for _ in inputs.samples]
        truncated_sample_ids = []
        for row, value in values.items():
            sample_id = inputs.samples[row].id
            value = parse_nested_cell(extract_prediction_field(value, ("guesses", "actions")))
            if isinstance(value, dict) and {"verb", "noun"} <= _normalize_keys(value).keys():
                value = [value]
            if not isinstance(value, list) or not value:
                error_collector.add_board_mismatch(
                    f"The guesses are {describe_json_value(value)}.",
                    _ACTION_FORMAT_HINT,
                    sample_id,
                    "guesses",
                )
                continue
            if len(value) > MAX_ACTION_PREDICTIONS:
                truncated_sample_ids.append(sample_id)
            for index, predicted_action in enumerate(_sort_actions(value)[:MAX_ACTION_PREDICTIONS]):
                predicted_actions[row].append(
                    _parse_action(predicted_action, sample_id, f"guess {index + 1}", error_collector)
                )
        if truncated_sample_ids:
            error_collector.warnings.append(
                "Guesses after the fifth are ignored, "
                f"in {format_count(len(truncated_sample_ids), 'sample')}: "
                f"{format_quoted_list(truncated_sample_ids, 3)}."
            )
        if empty_sample_ids := [
            inputs.samples[row].id for row in values if not any(map(any, predicted_actions[row]))
        ]:
            error_collector.warnings.append(
                f"Empty guesses are misses, "
                f"and the file has no others for {format_count(len(empty_sample_ids), 'sample')}: "
                f"{format_quoted_list(empty_sample_ids, 3)}."
            )
        _check_label_vocabulary(
            [predicted_action for pairs in predicted_actions for predicted_action in pairs],
            inputs.vocabulary,
            error_collector,
        )
        return predicted_actions


def _normalize_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {normalize_name(key): value for key, value in fields.items()}


def _parse_score(fields: dict[str, Any]) -> float | None:
    return parse_number(get_score_value(fields))


def _sort_actions(actions: list[Any]) -> list[Any]:
    """Return `actions` by ascending rank, else by descending score, if all have one. The sort is stable."""
    if not all(isinstance(action, dict) for action in actions):
        return actions
    normalized_actions = list(map(_normalize_keys, actions))
    for parse_key, sign in ((parse_rank, 1), (_parse_score, -1)):
        keys = [sign * key for key in map(parse_key, normalized_actions) if key is not None]
        if len(keys) == len(actions):
            return [actions[index] for index in sorted(range(len(keys)), key=keys.__getitem__)]
    return actions


def _group_records_by_id(
    records: Sequence[Record], error_collector: ErrorCollector
) -> dict[str, list[Record]]:
    """Return `records` by normalized id, without identical repeats."""
    records_by_id: dict[str, list[Record]] = defaultdict(list)
    first_record_by_key: dict[tuple[object, ...], Record] = {}
    repeated_ids = []
    for record in records:
        sample_id, fields = normalize_name(record.id), record.fields
        key = (
            sample_id,
            parse_rank(fields),
            _parse_score(fields),
            str(fields.get("verb")),
            str(fields.get("noun")),
        )
        first_record = first_record_by_key.setdefault(key, record)
        if first_record is not record and are_predictions_identical(first_record.fields, fields):
            repeated_ids.append(record.id)
        else:
            records_by_id[sample_id].append(record)
    warn_about_identical_repeats(repeated_ids, error_collector)
    return records_by_id


def _sort_records_by_rank(
    records: list[Record], first_rank: int, error_collector: ErrorCollector
) -> list[dict[str, Any]]:
    """Ranks must be consecutive from `first_rank`: guessing at a gap or a tie would change top-1."""
    if not any("rank" in record.fields for record in records):
        if len(records) == 1:
            return [records[0].fields]
        if any(name in record.fields for record in records for name in SCORE_FIELDS):
            for record in records:
                if _parse_score(record.fields) is None:
                    message = f"The score is {describe_json_value(get_score_value(record.fields))}."
                    fix = "Give each guess a numeric score, or add a rank column."
                    error_collector.add_error(message, fix, record.id, record.location)
            return [record.fields for record in records]
    fix = f"Number each id's guesses {first_rank}, {first_rank + 1}, {first_rank + 2}, … in a rank column."
    for expected_rank, record in enumerate(
        records := sorted(records, key=lambda record: parse_rank(record.fields) or 0), first_rank
    ):
        rank = parse_rank(record.fields)
        if rank == expected_rank:
            continue
        if rank is None:
            has_rank = "rank" in record.fields
            message = f"The rank is {describe_json_value(record.fields['rank']) if has_rank else 'missing'}."
        else:
            message = (
                f"Rank {rank} is repeated." if rank < expected_rank else f"Rank {expected_rank} is missing."
            )
        error_collector.add_error(message, fix, record.id, record.location)
        break
    return [record.fields for record in records]


def _parse_action(
    predicted_action: Any, sample_id: str, location: str, error_collector: ErrorCollector
) -> tuple[str, str]:
    if (key := find_duplicate_key(predicted_action)) is not None:
        error_collector.add_duplicate_key_error(key, sample_id, location)
    pair = predicted_action
    if isinstance(predicted_action, dict):
        pair = [
            item
            for label_type in ("verb", "noun")
            for key, item in predicted_action.items()
            if normalize_name(key) == label_type
        ]
    if not isinstance(pair, list) or len(pair) != 2:
        error_collector.add_error(
            f"The guess is {describe_json_value(predicted_action)}, not a verb and a noun.",
            _ACTION_FORMAT_HINT,
            sample_id,
            location,
        )
        return "", ""
    verb, noun = (
        _parse_label(item, label_type, sample_id, location, error_collector)
        for label_type, item in zip(("verb", "noun"), pair, strict=True)
    )
    return verb, noun


def _parse_label(
    label: Any, label_type: str, sample_id: str, location: str, error_collector: ErrorCollector
) -> str:
    if type(label) is int:
        error_collector.add_error(
            f"The {label_type} is the class number {quote_text(str(label))}.",
            _CLASS_NUMBER_HINT,
            sample_id,
            location,
        )
    elif not isinstance(label, str):
        error_collector.add_error(
            f"The {label_type} is {describe_json_value(label)}.",
            'Write text; "" is a miss.',
            sample_id,
            location,
        )
    else:
        return normalize_label(sanitize_text(label[:MAX_ID_LENGTH]))
    return ""


def _check_label_vocabulary(
    predicted_actions: list[tuple[str, str]], vocabulary: Vocabulary, error_collector: ErrorCollector
) -> None:
    """Report an error if most labels are numbers, and a warning if most are out of vocabulary."""
    for pair_index, (label_type, classes) in enumerate(
        (("verb", vocabulary.verbs), ("noun", vocabulary.objects))
    ):
        labels, known_labels = (
            [
                predicted_action[pair_index]
                for predicted_action in predicted_actions
                if predicted_action[pair_index]
            ],
            set(map(normalize_label, classes)),
        )
        unknown_labels = [label for label in labels if label not in known_labels]
        numeric_labels = [label for label in unknown_labels if _INTEGER_PATTERN.fullmatch(label)]
        if 2 * len(numeric_labels) > len(labels):
            error_collector.add_error(
                f"The {label_type}s are class numbers, such as {quote_text(numeric_labels[0])}.",
                _CLASS_NUMBER_HINT,
                location=label_type,
            )
        elif (
            len(unknown_labels) > _UNKNOWN_LABEL_FRACTION_THRESHOLD * len(labels)
            and len(set(unknown_labels)) > _UNKNOWN_LABEL_COUNT_THRESHOLD
        ):
            error_collector.warnings.append(
                f"{len(unknown_labels):,} of the {len(labels):,} {label_type}s are not in the board's "
                f"vocabulary: {format_quoted_list(dict.fromkeys(unknown_labels), 3)}. "
                "Check that each guess is plain words, the verb first."
            )
