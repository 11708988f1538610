"""CIDEr, BLEU, METEOR and ROUGE, as statistics that sum over clips."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.bleu import bleu_scorer

from .. import unseen_videos
from . import meteor, rouge, tokenizer
from .cider import CiderScorer
from .java import JavaProgram

References = tuple[tuple[str, ...], ...]
"""Each clip's reference summaries."""

AVERAGED_METRIC_KEYS = ("cider", *rouge.METRIC_KEYS)
BLEU_ORDER = 4


@dataclass(frozen=True)
class _PreprocessedReferences:
    """The values that depend only on the references. Each list has one item per clip."""

    meteor_program: JavaProgram
    meteor_references: list[list[str]]
    cider_scorer: CiderScorer
    bleu_references: list[Any]
    rouge_tokens: list[list[list[str]]]


def warm_up_scorers(references: References) -> None:
    """Score `references` against themselves, which starts Java and fills the caches."""
    compute_sample_statistics([clip_references[0] for clip_references in references], references)


def compute_sample_statistics(summaries: Sequence[str], references: References) -> NDArray[np.float64]:
    """Return [clips, statistics] for `summaries` and `references`.

    The columns are a count of 1, the scores of AVERAGED_METRIC_KEYS, BLEU's counts and METEOR's statistics.
    """
    preprocessed = _preprocess_references(references)
    tokens = tokenizer.tokenize_texts(summaries)
    with ThreadPoolExecutor(1) as executor:
        meteor_future = executor.submit(
            meteor.compute_sample_statistics,
            preprocessed.meteor_program,
            meteor.normalize_texts(tokens),
            preprocessed.meteor_references,
        )
        return np.column_stack(
            [
                np.ones(len(summaries)),
                preprocessed.cider_scorer.compute_scores(tokens),
                _compute_rouge_scores(summaries, preprocessed),
                _compute_bleu_counts(tokens, preprocessed),
                meteor_future.result(),
            ]
        )


def compute_metrics(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return each metric ×100 by key, from `totals` [..., statistics].

    CIDEr and ROUGE are means of per-clip scores. BLEU and METEOR are corpus-level.
    """
    block_sizes = (1 + len(AVERAGED_METRIC_KEYS), 2 + 2 * BLEU_ORDER, meteor.STATISTIC_COUNT)
    sums, bleu_counts, meteor_totals, unseen_video_totals = np.split(totals, np.cumsum(block_sizes), axis=-1)
    bleu = _compute_bleu_scores(bleu_counts)
    values = {key: sums[..., column] / sums[..., 0] for column, key in enumerate(AVERAGED_METRIC_KEYS, 1)}
    values |= {f"bleu_{n + 1}": bleu[..., n] for n in range(BLEU_ORDER)}
    values["meteor"] = meteor.compute_score(meteor_totals)
    metrics = {key: 100 * value for key, value in values.items()}
    return metrics | unseen_videos.compute_metric("cider", unseen_video_totals)


@lru_cache(maxsize=4)
def _preprocess_references(references: References) -> _PreprocessedReferences:
    """The METEOR process is stopped when the result is evicted from the cache."""
    texts = [text for clip_references in references for text in clip_references]
    meteor_program = meteor.create_program(texts)
    for program in (meteor_program, meteor.NORMALIZER_PROGRAM):
        program.start()
    token_iterator = iter(tokenizer.tokenize_texts(texts))
    tokens = [list(islice(token_iterator, len(clip_references))) for clip_references in references]
    return _PreprocessedReferences(
        meteor_program,
        list(map(meteor.normalize_texts, tokens)),
        CiderScorer(tokens),
        list(map(bleu_scorer.cook_refs, tokens)),
        [list(map(rouge.tokenize_text, clip_references)) for clip_references in references],
    )


def _compute_rouge_scores(
    summaries: Sequence[str], preprocessed: _PreprocessedReferences
) -> NDArray[np.float64]:
    return np.array(
        [
            rouge.compute_scores(rouge.tokenize_text(summary), clip_references)
            for summary, clip_references in zip(summaries, preprocessed.rouge_tokens, strict=True)
        ]
    )


def _compute_bleu_counts(tokens: list[str], preprocessed: _PreprocessedReferences) -> NDArray[np.float64]:
    """Return [clips, 10]: summary length, closest reference length, n-gram counts and n-gram matches."""
    clip_counts = (
        bleu_scorer.cook_test(text, clip_references, "closest")
        for text, clip_references in zip(tokens, preprocessed.bleu_references, strict=True)
    )
    return np.array(
        [[clip["testlen"], clip["reflen"], *clip["guess"], *clip["correct"]] for clip in clip_counts],
        np.float64,
    )


def _compute_bleu_scores(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return BLEU-1 to BLEU-4 [..., 4] from summed `counts`, with pycocoevalcap's epsilons.

    BLEU-n = min(1, exp(1 - reference length / length)) × (p_1 × … × p_n) ** (1 / n), where p_i is the clipped
    i-gram precision.
    """
    length, reference_length, ngram_counts, match_counts = np.split(counts, (1, 2, 2 + BLEU_ORDER), axis=-1)
    precision = np.cumprod((match_counts + 1e-15) / (ngram_counts + 1e-9), axis=-1) ** (
        1 / np.arange(1, BLEU_ORDER + 1)
    )
    brevity_penalty = np.exp(np.minimum(1 - (reference_length + 1e-9) / (length + 1e-15), 0))
    return np.asarray(precision * brevity_penalty)
