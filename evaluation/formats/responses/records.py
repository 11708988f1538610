"""Converts JSON values, tables and `name: value` fields to entries."""

import re
from collections.abc import Iterator
from typing import Any

from ..document import normalize_name

Entry = str | tuple[str, ...]
"""Free text, (verb, noun) or (source, relation, target)."""

_VERB_FIELDS = ("verb", "action verb", "next verb", "predicted verb", "v")
_NOUN_FIELDS = ("noun", "direct object", "dobj", "object", "obj", "target", "next noun", "item", "tail", "n")
_SOURCE_FIELDS = ("subject", "source", "head", *_VERB_FIELDS)
_RELATION_FIELDS = ("relation", "predicate", "rel")
_RANK_FIELDS = ("rank", "#")
_SCORE_FIELDS = ("score", "confidence", "probability", "prob", "likelihood")
_ACTION_FIELD_PATTERN = re.compile(
    r"action|^verb$|guess|predict|answer|next|label|triplet|graph|likely|alternativ|candidate|^(?:top ?)?\d+$"
)
_IGNORED_FIELD_PATTERN = re.compile(
    r"reason|expla|rational|thought|think|analys|why|justif|note|comment|observ|previous|past|last|history"
    r"|context|input|prompt|current|error|refusal|confiden|probab|likelihood|score|rank"
)
_TABLE_RULE_PATTERN = re.compile(r"[-:|+= \t]*+")
_FIELD_PAIR_PATTERN = re.compile(
    r"\b(?:verb|action)[ \t]*+[:=-]([^\n,;:=|]{1,40}?)[\s,;|/-]++(?:direct[ _]object|object|noun)[ \t]*+[:=]"
    r"([^\n,;:=|]++)"
    r"|\b(?:object|noun)[ \t]*+[:=]([^\n,;:=|]{1,40}?)[\s,;|/-]++verb[ \t]*+[:=]([^\n,;:=|]++)",
    re.I,
)


def iter_value_entries(value: Any) -> Iterator[Entry]:
    """Yield the entries of the JSON `value`, ordered by rank or score if all of them have one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _iter_object_entries(_normalize_fields(value))
    elif isinstance(value, list):
        for item in _sort_records(value):
            labels = [cell for cell in item if not _is_number(cell)] if isinstance(item, list) else []
            if len(labels) in (2, 3) and all(isinstance(label, str) for label in labels):
                yield tuple(labels)
            else:
                yield from iter_value_entries(item)


def find_table_entries(text: str) -> list[Entry]:
    """Return the entries of the Markdown, CSV or TSV tables in `text`."""
    rows: list[Any] = []
    header: list[str] = []
    lines = text.splitlines()
    delimiter = ""
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        if not (delimiter and delimiter in line):
            delimiter = next((character for character in "|\t," if character in line), "")
            header = [normalize_name(cell) for cell in _split_row(line, delimiter)] if delimiter else []
            has_rule = delimiter == "|" and "-" in next_line and _TABLE_RULE_PATTERN.fullmatch(next_line)
            if not (has_rule or ("verb" in header and set(header) & set(_NOUN_FIELDS))):
                delimiter = ""
        elif not _TABLE_RULE_PATTERN.fullmatch(line):
            cells = _split_row(line, delimiter)
            record = dict(zip(header, cells, strict=False))
            has_known_columns = any(_iter_object_entries(record))
            rows.append(record if has_known_columns else " - ".join(c for c in cells if not _is_number(c)))
    return list(iter_value_entries(rows))


def find_field_entries(text: str) -> list[Entry]:
    """Return the (verb, noun) of each pair of fields such as `Verb: cut, Noun: leek` in `text`."""
    return [
        (match[1] or match[4], match[2] or match[3])
        for match in _FIELD_PAIR_PATTERN.finditer(text)
        if " - " not in (match[1] or "").strip(" -")
    ]


def _iter_object_entries(fields: dict[str, Any]) -> Iterator[Entry]:
    source, relation, verb, noun = (
        next((fields[name] for name in names if isinstance(fields.get(name), str)), None)
        for names in (_SOURCE_FIELDS, _RELATION_FIELDS, (*_VERB_FIELDS, "action"), _NOUN_FIELDS)
    )
    if source and relation and noun:
        yield source, relation, noun
    elif verb and noun:
        yield verb, noun
    elif fields and all(isinstance(item, int | float) for item in fields.values()):  # {"cut leek": 0.6}
        yield from sorted(fields, key=lambda name: -fields[name])
    else:
        names = [name for name in fields if not _IGNORED_FIELD_PATTERN.search(name)]
        action_names = [name for name in names if _ACTION_FIELD_PATTERN.search(name)]
        for name in action_names or [name for name in names if isinstance(fields[name], list | dict)]:
            value = fields[name]
            # A list of strings is a pair if it starts with a single word: ["cut", "leek"].
            is_row = isinstance(value, list) and len(value) in (2, 3) and " " not in str(value[0])
            yield from iter_value_entries([value] if is_row else value)


def _sort_records(items: list[Any]) -> list[Any]:
    if not all(isinstance(item, dict) for item in items):
        return items
    records = [_normalize_fields(item) for item in items]
    for name in (*_RANK_FIELDS, *_SCORE_FIELDS):
        if all(_is_number(record.get(name)) for record in records):
            sign = 1 if name in _RANK_FIELDS else -1
            return sorted(records, key=lambda record: sign * float(str(record[name]).rstrip("% ")))
    return items


def _normalize_fields(record: dict[Any, Any]) -> dict[str, Any]:
    return {
        normalize_name(re.sub("(?<=[a-z])(?=[A-Z])", " ", str(key))): item for key, item in record.items()
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, str | int | float) and bool(re.fullmatch(r"-?\d+(?:\.\d*)? ?%?", str(value)))


def _split_row(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split(delimiter)]
