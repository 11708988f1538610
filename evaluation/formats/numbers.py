"""Parses the numbers, ranks and scores of table cells and JSON records."""

import math
from collections.abc import Mapping
from typing import Any

SCORE_FIELDS = ("score", "confidence", "probability", "prob", "logit", "logprob", "log prob")


def parse_number(value: Any) -> float | None:
    """Return `value` as a float, or None. Tables also write `1,00`, `1e+00` and `80%`."""
    try:
        if isinstance(value, str):
            text = value.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
            value = float(text[:-1]) / 100 if text.endswith("%") else text
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return None if math.isnan(number) else number


def parse_rank(fields: Mapping[str, Any]) -> int | None:
    """Return the integer rank in `fields`, or None."""
    number = parse_number(fields.get("rank"))
    return int(number) if number is not None and number.is_integer() and 0 <= number < 1e9 else None


def get_score_value(fields: Mapping[str, Any]) -> Any:
    """Return the value of the first of SCORE_FIELDS in `fields`, or None."""
    return next((fields[name] for name in SCORE_FIELDS if name in fields), None)
