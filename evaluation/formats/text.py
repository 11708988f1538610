"""Decodes bytes to text, and rejects text whose encoding is doubtful."""

__lazy_modules__ = ["charset_normalizer"]

import json
import re

import charset_normalizer

from .error_collector import build_fatal_error
from .message_formatting import quote_text

_ENCODING_HINT = 'Save it as UTF-8: open(path, "w", encoding="utf-8") in Python, or "CSV UTF-8" in Excel.'
_MISDECODED_TEXT_PATTERN = re.compile(
    r"""(?=[^\x00-\x7f])(?:
        [^\xa0À-ÏÑÓÖ-Üß-ïñ-üÿœ‘’“”«»–—…•·€£°±²³µ¼½¾©®™§]  # not used in English text or its loanwords
        | (?<=[a-z])[À-ÖØ-Ü] | (?<![A-Z])[À-ÖØ-Ü](?![A-Za-z])  # an upper-case letter in or after a word
        | (?<=[a-z])[•–][a-z]  # Mac Roman's ï and ñ
        | [À-ÿ]{3} | [À-ÿ][€£±²³µ¼½¾©§]  # a non-Latin word, or a multi-byte sequence
    )""",
    re.VERBOSE,
)
"""Nearly any bytes are valid Windows-1252. These are the characters that other encodings decode to."""
_OPENING_FENCE_PATTERN = re.compile(r"\s*+(`{3,}+|~{3,}+)[\w ]*+[\r\n]")


def decode_text(data: bytes) -> str:
    """Return `data` decoded as UTF-8, UTF-16, UTF-32 or Windows-1252, without byte-order marks.

    Raises InvalidSubmissionError if `data` appears to have another encoding.
    """
    unicode_encoding = json.detect_encoding(data).removesuffix("-sig")
    # chunk_size=0 disables the heuristics, which could override a byte-order mark or valid UTF-8.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf-8", "cp1252"] if unicode_encoding == "utf-8" else [unicode_encoding],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise build_fatal_error(
            "The file is not text, or its encoding is not UTF-8, UTF-16 or Windows-1252.", _ENCODING_HINT
        )
    text = str(match)
    if match.encoding == "cp1252" and (misdecoded := _MISDECODED_TEXT_PATTERN.search(text)):
        start = misdecoded.start()
        excerpt = quote_text(text[max(start - 15, 0) : start + 15])
        line_number = max(text.count(line_ending, 0, start) for line_ending in "\r\n") + 1
        raise build_fatal_error(
            f"The file's encoding is not UTF-8, and as Windows-1252 it reads {excerpt}.",
            _ENCODING_HINT,
            f"line {line_number}",
        )
    return text.replace("\ufeff", "")  # Concatenated shards have one mark each.


def strip_code_fence(text: str) -> str:
    """Return `text` without an enclosing Markdown code fence. Line numbers do not change."""
    if match := _OPENING_FENCE_PATTERN.match(text):
        return text[: match.start(1)] + text[match.end() - 1 :].rstrip().removesuffix(match[1])
    return text
