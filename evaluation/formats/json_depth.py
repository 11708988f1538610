"""Enforces `limits.MAX_JSON_DEPTH` before parsing, with a vectorized scan of the brackets."""

import numpy as np

from . import limits
from .error_collector import build_fatal_error

_BLOCK_LENGTH = 1 << 16
_CASE_BIT = 0x20
"""Setting this bit maps `[` to `{` and `]` to `}`."""


def check_json_depth(text: str) -> None:
    """Raise InvalidSubmissionError if `text` nests lists and objects deeper than MAX_JSON_DEPTH.

    Brackets inside strings are ignored. `text` does not have to be valid JSON.
    """
    depth, is_in_string, pending_backslash = 0, False, b""
    for start in range(0, len(text), _BLOCK_LENGTH):
        block = pending_backslash + text[start : start + _BLOCK_LENGTH].encode(errors="replace")
        if b"\\" in block:
            block = block.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        pending_backslash = b"\\" if block.endswith(b"\\") else b""

        codes = np.frombuffer(block, np.uint8)
        brace_codes = codes | _CASE_BIT
        bracket_indices = np.flatnonzero((brace_codes == ord("{")) | (brace_codes == ord("}")))
        # [brackets + 1]: the parity of the quote count before each bracket, then at the end of the block.
        is_quote = (codes == ord('"')).view(np.uint8)
        segment_parities = np.bitwise_xor.reduceat(is_quote, np.concatenate([[0], bracket_indices]))
        quote_parities = np.bitwise_xor.accumulate(segment_parities) ^ is_in_string
        is_in_string = bool(quote_parities[-1])

        is_opening = brace_codes[bracket_indices[quote_parities[:-1] == 0]] == ord("{")
        depths = depth + np.cumsum(np.where(is_opening, 1, -1))
        if depths.max(initial=0) > limits.MAX_JSON_DEPTH:
            raise build_fatal_error(
                f"The JSON is nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels.",
                "Follow the example, which needs six at most.",
            )
        depth = int(depths[-1]) if len(depths) else depth
