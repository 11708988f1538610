"""PTB tokenization with pycocoevalcap's jar, in a persistent process."""

import secrets
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile
from pathlib import Path

from pycocoevalcap.tokenizer import ptbtokenizer

from .java import JavaError, JavaProgram

JAR_PATH = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
TOKENIZER_PROGRAM = JavaProgram(
    "The PTB tokenizer",
    lambda: ["-cp", JAR_PATH, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"],
)
PUNCTUATION = frozenset(ptbtokenizer.PUNCTUATIONS)

FLUSH_PADDING_LINES = ["x" * 100] * 400
"""The jar never flushes stdout, so this padding overflows its buffers to force the output."""
QUOTE_TERMINATORS = "\"! '!"
"""After `<a href="` the jar scans across lines for a closing quote. These characters end the scan."""


def tokenize_texts(texts: Sequence[str]) -> list[str]:
    """Return each of `texts` as space-separated lower-case tokens, without punctuation."""
    start_marker, separator, end_marker = (
        f"{word}{secrets.token_hex(4)}" for word in ("start", "between", "end")
    )
    # The jar looks ahead to the next line, and treats several whitespace characters as line breaks.
    lines = [line for text in texts for line in (" ".join(text.split()), f"{separator} {QUOTE_TERMINATORS}")]

    def read_response(responses: Iterator[str]) -> list[str]:
        _, *output_lines = takewhile(end_marker.__ne__, dropwhile(start_marker.__ne__, responses))
        if len(output_lines) != len(lines) or not all(
            line.startswith(separator) for line in output_lines[1::2]
        ):
            raise JavaError(
                f"{TOKENIZER_PROGRAM.name} returned {len(output_lines)} lines; expected {len(lines)}."
            )
        return output_lines[::2]

    return [
        " ".join(token for token in line.rstrip().split(" ") if token not in PUNCTUATION)
        for line in TOKENIZER_PROGRAM.send_request(
            [start_marker, *lines, end_marker, *FLUSH_PADDING_LINES], read_response
        )
    ]
