"""METEOR 1.5 for English. pycocoevalcap's jar aligns each summary, and the score is computed from sums."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, count, islice
from operator import or_
from pathlib import Path

import msgspec
import numpy as np
from isal import igzip
from numpy.typing import NDArray
from pycocoevalcap.meteor import meteor as coco_meteor

from ...cache import get_cache_directory, open_atomic
from .java import JavaProgram
from .tokenizer import tokenize_texts

JAR_PATH = Path(coco_meteor.__file__).with_name(coco_meteor.METEOR_JAR)
PARAPHRASE_TABLE_PATH = JAR_PATH.parent / "data" / "paraphrase-en.gz"
MAX_PARAPHRASE_WORDS = 7
NORMALIZER_PROGRAM = JavaProgram(
    "METEOR's normalizer", lambda: ["-cp", JAR_PATH, "edu.cmu.meteor.util.Normalizer", "en", "true"]
)
"""Replaces the option `-norm`, which would normalize the references again for each submission."""

STATISTIC_COUNT = 23
"""Lengths (2), function words (2), matches (4 stages × content or function × 2), chunks, matched words (2).
Each pair is the summary's, then the reference's."""
LENGTH_COLUMNS, FUNCTION_WORD_COLUMNS, STAGE_MATCH_COLUMNS, CHUNK_COUNT_COLUMN, MATCHED_WORD_COLUMNS = (
    slice(0, 2),
    slice(2, 4),
    slice(4, 20),
    20,
    slice(21, 23),
)

ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase


def create_program(references: Sequence[str]) -> JavaProgram:
    """Return an unstarted METEOR program with the paraphrases that `references` can match."""
    return JavaProgram(
        "METEOR",
        lambda: [
            "-jar",
            JAR_PATH,
            "-",
            "-",
            "-stdio",
            "-l",
            "en",
            "-lower",
            "-a",
            get_or_build_paraphrase_table(references),
        ],
    )


def get_or_build_paraphrase_table(references: Sequence[str]) -> Path:
    """Return the path of a table of the paraphrases that `references` can match.

    The full table would use a gigabyte of memory.
    """
    checksum = hashlib.sha256(msgspec.json.encode(references)).hexdigest()
    table_path = get_cache_directory() / "meteor" / f"paraphrases-{checksum}.gz"
    # Validate the cached file, because the jar silently uses the readable part of a corrupt one.
    with suppress(OSError, EOFError, zlib.error):
        if gzip.decompress(table_path.read_bytes()):
            return table_path
    # The table reveals words of the references, which are secret in a hidden split.
    with open_atomic(table_path, mode=0o600) as file:
        file.write(
            gzip.compress(b"".join(_iter_matching_paraphrases(_collect_reference_ngrams(references))), 1)
        )
    return table_path


def normalize_texts(texts: Sequence[str]) -> list[str]:
    """Return the PTB-tokenized `texts` as METEOR normalizes them, without its field separator."""
    return NORMALIZER_PROGRAM.send_request(
        [text.replace("|||", "") for text in texts], lambda responses: list(islice(responses, len(texts)))
    )


def compute_sample_statistics(
    program: JavaProgram, summaries: Sequence[str], references: Sequence[Sequence[str]]
) -> NDArray[np.float64]:
    """Return [clips, STATISTIC_COUNT] from `program` for `summaries` against their best `references`.

    All texts must come from `normalize_texts`.
    """
    lines = [
        " ||| ".join(("SCORE", *clip_references, summary))
        for summary, clip_references in zip(summaries, references, strict=True)
    ]
    rows = program.send_request(lines, lambda responses: np.loadtxt(islice(responses, len(lines)), ndmin=2))
    # METEOR has no fragmentation penalty for a text matched whole in one chunk.
    rows[
        (rows[:, MATCHED_WORD_COLUMNS] == rows[:, LENGTH_COLUMNS]).all(axis=1)
        & (rows[:, CHUNK_COUNT_COLUMN] == 1),
        CHUNK_COUNT_COLUMN,
    ] = 0
    return rows


def compute_score(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return corpus-level METEOR from `totals` [..., STATISTIC_COUNT].

    METEOR = PR / (ALPHA × P + (1 - ALPHA) × R) × (1 - GAMMA × (chunks / matched words) ** BETA). P and R
    weight matches by STAGE_WEIGHTS, content words by DELTA and function words by 1 - DELTA.
    """
    weights = np.outer(STAGE_WEIGHTS, (DELTA, 1 - DELTA)).ravel()
    matches = weights @ totals[..., STAGE_MATCH_COLUMNS].reshape(*totals.shape[:-1], len(weights), 2)
    lengths = DELTA * totals[..., LENGTH_COLUMNS] + (1 - 2 * DELTA) * totals[..., FUNCTION_WORD_COLUMNS]
    with np.errstate(invalid="ignore", divide="ignore"):
        precision, recall = np.moveaxis(matches / lengths, -1, 0)
        f_mean = 1 / ((1 - ALPHA) / precision + ALPHA / recall)
        fragmentation = totals[..., CHUNK_COUNT_COLUMN] / totals[..., MATCHED_WORD_COLUMNS].mean(axis=-1)
    return np.asarray(np.nan_to_num(f_mean * (1 - GAMMA * fragmentation**BETA)))


def _collect_reference_ngrams(references: Sequence[str]) -> set[bytes]:
    """Return all n-grams of `references` up to MAX_PARAPHRASE_WORDS, as METEOR normalizes them."""
    lines = normalize_texts(tokenize_texts(references))
    return {
        b" ".join(words[start : start + length])
        for words in (line.lower().encode().split() for line in lines)
        for start in range(len(words))
        for length in range(1, MAX_PARAPHRASE_WORDS + 1)
    }


def _iter_matching_paraphrases(phrases: set[bytes]) -> Iterator[bytes]:
    """Yield the entries that contain one of `phrases`. Each is a probability line and two phrase lines."""
    with igzip.open(PARAPHRASE_TABLE_PATH) as table:
        lines: list[bytes] = []
        while block := table.read(1 << 16):
            lines += (block + table.readline()).split(b"\n")[:-1]
            # The table has five million entries, so the loop uses built-in iterators.
            has_match = map(
                or_, *(map(phrases.__contains__, lines[line_offset::3]) for line_offset in (1, 2))
            )
            for start in compress(count(0, 3), has_match):
                yield b"\n".join(lines[start : start + 3]) + b"\n"
            del lines[: len(lines) - len(lines) % 3]
