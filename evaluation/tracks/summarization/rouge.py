"""ROUGE-1, ROUGE-2 and ROUGE-L, equal to rouge-score's `RougeScorer.score_multi` without stemming.

Only that package's tokenizer is imported. Its scorer imports NLTK and scipy, which takes over a second.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from rouge_score import tokenize

METRIC_KEYS = ("rouge_1", "rouge_2", "rouge_l")


def tokenize_text(text: str) -> list[str]:
    """Return the lower-case alphanumeric tokens of `text`."""
    tokens: list[str] = tokenize.tokenize(text, stemmer=None)
    return tokens


def compute_scores(tokens: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
    """Return, for each of METRIC_KEYS, the maximum F1 of `tokens` over the tokenized `references`.

    F1 = 2PR / (P + R), with P = matches / summary length and R = matches / reference length. ROUGE-N counts
    clipped n-gram matches, with lengths in n-grams. ROUGE-L counts the longest common subsequence.
    """
    unigrams, bigrams = Counter(tokens), Counter(pairwise(tokens))
    scores_by_reference = [
        (
            _compute_ngram_f1(unigrams, Counter(reference)),
            _compute_ngram_f1(bigrams, Counter(pairwise(reference))),
            _compute_f1(_compute_lcs_length(tokens, reference), len(tokens), len(reference)),
        )
        for reference in references
    ]
    return [max(scores) for scores in zip(*scores_by_reference, strict=True)]


def _compute_ngram_f1[NgramT](summary_counts: Counter[NgramT], reference_counts: Counter[NgramT]) -> float:
    match_count = (summary_counts & reference_counts).total()
    return _compute_f1(match_count, summary_counts.total(), reference_counts.total())


def _compute_f1(match_count: int, summary_length: int, reference_length: int) -> float:
    if not match_count:
        return 0.0
    precision, recall = match_count / summary_length, match_count / reference_length
    return 2 * precision * recall / (precision + recall)


def _compute_lcs_length(tokens: Sequence[str], reference: Sequence[str]) -> int:
    """Hyyrö's bit-parallel algorithm: `row` has a 0 bit where the dynamic programming row increases."""
    match_masks: dict[str, int] = {}
    for index, token in enumerate(reference):
        match_masks[token] = match_masks.get(token, 0) | 1 << index
    row = all_bits = (1 << len(reference)) - 1
    for token in tokens:
        matches = row & match_masks.get(token, 0)
        row = ((row + matches) | (row - matches)) & all_bits
    return len(reference) - row.bit_count()
