"""Retrieves the train clips with summaries that are most similar to a clip."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.actions import get_objects
from baselines.method import MethodError
from baselines.summarization.expected_cider import SquaredIdfTable, tokenize_text
from evaluation.datasets.ego4d_easg.annotations import Action, Dataset
from evaluation.inflection import singularize_noun

VERB_WEIGHT = 0.7
"""The weight of a verb, relative to an object."""
SUMMARY_WORD_WEIGHT = 0.7
"""The weight of a word in a train clip's summaries, which name objects that its graphs omit."""


class NearestNeighbourIndex:
    def __init__(self, train: Dataset) -> None:
        self.clips = [clip for clip in train.clips if clip.summaries and clip.actions]
        if not self.clips:
            raise MethodError("The train split has no summaries to train on.")
        self.squared_idf = SquaredIdfTable([clip.summaries for clip in self.clips])
        bags = [_build_bag_of_words(clip.actions, clip.summaries) for clip in self.clips]
        document_frequencies = Counter(word for bag in bags for word in bag)
        self._column_by_word = {word: column for column, word in enumerate(document_frequencies)}
        self._idf = np.log((len(bags) + 1) / np.array(list(document_frequencies.values())))
        self._tfidf_vectors = np.array([self._compute_tfidf_vector(bag) for bag in bags])

    def _compute_clip_weights(self, actions: Sequence[Action], exponent: float) -> NDArray[np.float64]:
        """Return each clip's tf-idf cosine similarity to `actions`, raised to `exponent` and normalized."""
        # The offset gives uniform weights if the query shares no word with any clip.
        weights: NDArray[np.float64] = (
            self._tfidf_vectors @ self._compute_tfidf_vector(_build_bag_of_words(actions)) + 1e-3
        ) ** exponent
        weights /= weights.sum()
        return weights

    def get_weighted_references(self, actions: Sequence[Action], exponent: float) -> list[tuple[str, float]]:
        """Return (summary, weight) in the order of `clips`.

        The weights sum to 1, and are proportional to the clips' similarity to `actions`, raised to
        `exponent`.
        """
        return [
            (summary, weight / len(clip.summaries))
            for clip, weight in zip(
                self.clips, self._compute_clip_weights(actions, exponent).tolist(), strict=True
            )
            for summary in clip.summaries
        ]

    def _compute_tfidf_vector(self, bag: dict[str, float]) -> NDArray[np.float64]:
        vector = np.zeros(len(self._column_by_word))
        for word, count in bag.items():
            if word in self._column_by_word:
                vector[self._column_by_word[word]] = count
        vector *= self._idf
        return vector / (np.linalg.norm(vector) or 1)


def _build_bag_of_words(actions: Sequence[Action], summaries: Sequence[str] = ()) -> dict[str, float]:
    bag: dict[str, float] = {}
    for texts, weight in (
        ([name for action in actions for name in get_objects(action)], 1),
        ([action.verb.partition(" ")[0] for action in actions], VERB_WEIGHT),
        (summaries, SUMMARY_WORD_WEIGHT),
    ):
        counts = Counter(singularize_noun(word) for text in texts for word in tokenize_text(text))
        for word, count in counts.items():
            bag[word] = bag.get(word, 0) + weight * count**0.5
    return bag
