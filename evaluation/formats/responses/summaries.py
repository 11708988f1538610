"""Extracts a summary from a completion."""

import re
from typing import Any

from ..limits import MAX_SUMMARY_LENGTH
from .cleaning import extract_answer, remove_markup
from .json_values import iter_json_values
from .unwrapping import is_wrapper, unwrap_completions

_HEADING_PATTERN = re.compile(
    r"^ *+(?:#++ ?summary\b:?|[^.:\n]{0,60}\bsummary\b[^.:\n]{0,60}:|(?:final )?answer:|caption:|summary$)",
    re.I | re.M,
)
"""Matches at the start of any line, because a small model can repeat the prompt's heading."""
_INTRODUCTION_PATTERN = re.compile(
    r"\A(?:\s*+(?:(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright)[.!,]"
    r"|(?:here(?:['’]s| is)|based on|in one sentence)\b[^.:\n]{0,100}:|#++ .*\n(?=\s*\S)))++",
    re.I,
)
_CLOSING_PATTERN = re.compile(
    r"(?:^|(?<=[.!\"”]) )[ (]*+(?:let me know|(?:i )?hope (?:this|that|it)|would you like|feel free"
    r"|(?:note|explanation|reasoning):|this (?:summary|sentence)).*",
    re.I | re.M | re.S,
)
_REFUSAL_PATTERN = re.compile(
    r"(?:i['’]m |i am )?sorry\b|as an ai\b|i apologi[sz]e|(?:unfortunately, )?"
    r"i(?: cannot| can['’]t| do not| don['’]t|(?:['’]m| am) (?:unable|not able))\b",
    re.I,
)


def parse_summary(response: Any) -> str:
    """Return the summary in the first completion of the JSON value `response` that has one, or "".

    It is truncated at a word to MAX_SUMMARY_LENGTH.
    """
    text = next(filter(None, map(_extract_summary, unwrap_completions(response))), "")
    if len(text) > MAX_SUMMARY_LENGTH:
        text = text[: MAX_SUMMARY_LENGTH + 1].rsplit(" ", 1)[0]
    return text[:MAX_SUMMARY_LENGTH]


def _extract_summary(completion: str) -> str:
    text = extract_answer(completion)
    for value, start, _ in iter_json_values(text):
        if text[start] != "(" and re.search(r"(?:^|:|```\w*)\s*\Z", text[:start]):
            text = extract_answer(_find_summary_field(value))
            break
    text = _HEADING_PATTERN.sub("", _INTRODUCTION_PATTERN.sub("", remove_markup(text)))
    text = " ".join(re.sub(r"(?m)^ *+(?:[->] |-{3,}$)", "", _CLOSING_PATTERN.sub("", text)).split())
    text = re.sub(r"""^["“]([^"“”]*)["”]$|^'([^']*)'$""", r"\1\2", text)
    return "" if _REFUSAL_PATTERN.match(text) else text


def _find_summary_field(value: Any) -> str:
    if isinstance(value, dict) and not is_wrapper(value):
        texts = [item for name, item in value.items() if len(value) == 1 or "summary" in str(name).lower()]
        return next((item for item in texts if isinstance(item, str)), "")
    return next((text for text in unwrap_completions(value) if not text.startswith(("{", "["))), "")
