"""CIDEr-D, equal to pycocoevalcap's. Unlike there, the references are vectorized once for all submissions."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

MAX_NGRAM_ORDER = 4
LENGTH_PENALTY_SIGMA = 6
"""The standard deviation of the Gaussian length penalty."""

Ngram = tuple[str, ...]


class _TextVector(NamedTuple):
    weights: dict[Ngram, float]
    """TF-IDF."""
    norms: list[float]
    """One for each n-gram order."""
    bigram_count: int


class CiderScorer:
    """Scores one summary for each clip. All texts must be PTB-tokenized."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        counts_by_clip = [list(map(_count_ngrams, clip_references)) for clip_references in references]
        clip_counts = Counter(ngram for counts in counts_by_clip for ngram in set().union(*counts))
        self._max_idf = math.log(len(references))
        self._idf = {ngram: self._max_idf - math.log(count) for ngram, count in clip_counts.items()}
        self._reference_vectors = [list(map(self._build_vector, counts)) for counts in counts_by_clip]

    def compute_scores(self, summaries: Sequence[str]) -> list[float]:
        """Return, for each of `summaries`, 10 × its mean similarity to its clip's references."""
        vectors = (self._build_vector(_count_ngrams(summary)) for summary in summaries)
        return [
            10 * sum(_compute_similarity(vector, reference) for reference in references) / len(references)
            for vector, references in zip(vectors, self._reference_vectors, strict=True)
        ]

    def _build_vector(self, counts: Counter[Ngram]) -> _TextVector:
        weights = {ngram: count * self._idf.get(ngram, self._max_idf) for ngram, count in counts.items()}
        squared_norms = [0.0] * MAX_NGRAM_ORDER
        for ngram, weight in weights.items():
            squared_norms[len(ngram) - 1] += weight**2
        bigram_count = sum(count for ngram, count in counts.items() if len(ngram) == 2)
        return _TextVector(weights, list(map(math.sqrt, squared_norms)), bigram_count)


def _count_ngrams(text: str) -> Counter[Ngram]:
    words = tuple(text.split())
    return Counter(
        words[start : start + order]
        for order in range(1, MAX_NGRAM_ORDER + 1)
        for start in range(len(words) - order + 1)
    )


def _compute_similarity(summary: _TextVector, reference: _TextVector) -> float:
    """Return the mean over n-gram orders of the clipped cosine, times a Gaussian length penalty."""
    products = [0.0] * MAX_NGRAM_ORDER
    for ngram, weight in summary.weights.items():
        if reference_weight := reference.weights.get(ngram):
            products[len(ngram) - 1] += min(weight, reference_weight) * reference_weight
    cosine_sum = sum(
        product / (summary_norm * reference_norm)
        for product, summary_norm, reference_norm in zip(
            products, summary.norms, reference.norms, strict=True
        )
        if product
    )
    length_difference = summary.bigram_count - reference.bigram_count
    return cosine_sum / MAX_NGRAM_ORDER * math.exp(-(length_difference**2) / (2 * LENGTH_PENALTY_SIGMA**2))
