"""The expected CIDEr of a sentence against weighted pseudo-references."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from evaluation.tracks.summarization.cider import LENGTH_PENALTY_SIGMA, MAX_NGRAM_ORDER, Ngram

NGRAM_ORDERS = range(1, MAX_NGRAM_ORDER + 1)


def tokenize_text(text: str) -> list[str]:
    """Return the lowercase words of `text`."""
    return re.findall(r"[\w'-]+", text.lower())


@lru_cache(maxsize=2048)
def _count_ngrams(text: str) -> tuple[Counter[Ngram], ...]:
    """Return the n-gram counts of `text` for each of NGRAM_ORDERS."""
    tokens = tokenize_text(text)
    return tuple(Counter(zip(*(tokens[start:] for start in range(n)), strict=False)) for n in NGRAM_ORDERS)


class SquaredIdfTable(dict[Ngram, float]):
    """The squared idf of each n-gram over the train summaries, with add-one smoothing."""

    def __init__(self, summaries: Sequence[Iterable[str]]) -> None:
        document_frequencies = Counter(
            ngram
            for texts in summaries
            for ngram in {ngram for text in texts for counts in _count_ngrams(text) for ngram in counts}
        )
        smoothed_clip_count = len(summaries) + 2
        super().__init__(
            {
                ngram: math.log(smoothed_clip_count / (frequency + 1)) ** 2
                for ngram, frequency in document_frequencies.items()
            }
        )
        self.singleton_ngrams = {
            ngram for ngram, frequency in document_frequencies.items() if frequency == 1 and len(ngram) > 1
        }
        """The n-grams of two or more words that occur in exactly one clip."""
        self._default_squared_idf = math.log(smoothed_clip_count) ** 2

    def __missing__(self, ngram: Ngram) -> float:
        return self._default_squared_idf

    def compute_norm(self, ngram_counts: Counter[Ngram]) -> float:
        """Return the Euclidean norm of the tf-idf vector of `ngram_counts`, or 1 if it is empty."""
        return math.sqrt(sum(self[ngram] * count * count for ngram, count in ngram_counts.items())) or 1


class ExpectedCiderScorer:
    """CIDEr against weighted references, assuming that their lengths and n-grams are independent.

    The references then sum to one table, so scoring costs one lookup per n-gram for any number of references.
    A repeated n-gram counts once, and singleton n-grams are scaled by `singleton_weight`.
    """

    def __init__(
        self,
        references: Sequence[tuple[str, float]],
        squared_idf: SquaredIdfTable,
        singleton_weight: float = 1,
    ) -> None:
        self._squared_idf = squared_idf
        self._ngram_weights: dict[Ngram, float] = defaultdict(float)
        for text, weight in references:
            for ngram_counts in _count_ngrams(text):
                normalized_weight = weight / squared_idf.compute_norm(ngram_counts)
                for ngram, count in ngram_counts.items():
                    self._ngram_weights[ngram] += normalized_weight * count * squared_idf[ngram]
        for ngram in squared_idf.singleton_ngrams & self._ngram_weights.keys():
            self._ngram_weights[ngram] *= singleton_weight
        self._reference_lengths = np.array([_count_ngrams(text)[0].total() for text, _ in references])
        self._reference_weights = np.array([weight for _, weight in references])
        self._length_penalty_cache: dict[int, float] = {}

    def __call__(self, text: str) -> float:
        return self.compute_ngram_similarity(text) * self.compute_length_penalty(
            _count_ngrams(text)[0].total()
        )

    def compute_ngram_similarity(self, text: str) -> float:
        """Return the score of `text` before the length penalty."""
        get_ngram_weight = self._ngram_weights.get
        cosines = (
            sum(get_ngram_weight(ngram, 0) for ngram in ngram_counts)
            / self._squared_idf.compute_norm(ngram_counts)
            for ngram_counts in _count_ngrams(text)
        )
        return 10 * sum(cosines) / len(NGRAM_ORDERS)

    def compute_length_penalty(self, length: int) -> float:
        """Return the weighted mean length penalty of a text of `length` words."""
        if length not in self._length_penalty_cache:
            penalties = np.exp(-((self._reference_lengths - length) ** 2) / (2 * LENGTH_PENALTY_SIGMA**2))
            self._length_penalty_cache[length] = float(np.average(penalties, weights=self._reference_weights))
        return self._length_penalty_cache[length]
