"""Graph support: the share of a summary's verbs and objects that occur in its clip's graphs."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...inflection import list_verb_forms, pluralize_noun, singularize_noun
from ...vocabulary import Vocabulary, normalize_label
from ..averaging import compute_mean
from .mentions import find_mentions
from .types import ClipSample

FIRST_COLUMN, STATISTIC_COUNT = 38, 4
"""In stored statistics, these follow the text metrics' and precede the unseen-video ones."""


def compute_sample_statistics(
    summaries: Sequence[str], samples: Sequence[ClipSample], vocabulary: Vocabulary
) -> NDArray[np.float64]:
    """Return [samples, 4]: the supported verbs and objects of `summaries`, then all that they mention.

    `vocabulary` and the labels of each of `samples` tell verbs from nouns. A mention counts once.
    """
    known_verb_forms, known_nouns = _index_vocabulary(vocabulary)
    rows = []
    for summary, sample in zip(summaries, samples, strict=True):
        triplets = set(chain.from_iterable(action.triplets for action in sample.graphs))
        lemmas = _index_verb_forms({action.verb for action in sample.graphs})
        nouns = _index_nouns({target for _, relation, target in triplets if relation != "verb"})
        known_lemmas = known_verb_forms | lemmas
        verbs, objects = find_mentions(summary, known_lemmas, known_nouns | nouns)
        supported_verbs = {lemmas[verb] for verb in verbs if verb in lemmas}
        other_verbs = {known_lemmas.get(verb, verb) for verb in verbs if verb not in lemmas}
        supported_objects = {words[-1] for words in objects if words[-1] in nouns or "".join(words) in nouns}
        rows.append(
            (
                len(supported_verbs),
                len(supported_objects),
                len(supported_verbs) + len(other_verbs),
                len({words[-1] for words in objects}),
            )
        )
    return np.array(rows, np.float64)


def split_totals(totals: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return `totals` without this metric's statistics, and those. They are 0 before statistics version 3."""
    end = FIRST_COLUMN + STATISTIC_COUNT
    if totals.shape[-1] < end:
        return totals, np.zeros((*totals.shape[:-1], STATISTIC_COUNT))
    return np.delete(totals, slice(FIRST_COLUMN, end), axis=-1), totals[..., FIRST_COLUMN:end]


def compute_metrics(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return 100 × supported / mentioned by key, from `totals` [..., 4]. It is NaN without mentions."""
    supported, mentioned = totals[..., :2], totals[..., 2:]
    return {
        "graph_support": 100 * compute_mean(supported.sum(axis=-1), mentioned.sum(axis=-1)),
        "verb_support": 100 * compute_mean(supported[..., 0], mentioned[..., 0]),
        "object_support": 100 * compute_mean(supported[..., 1], mentioned[..., 1]),
    }


@lru_cache(maxsize=4)
def _index_vocabulary(vocabulary: Vocabulary) -> tuple[dict[str, str], set[str]]:
    return _index_verb_forms(vocabulary.verbs), _index_nouns(vocabulary.objects)


def _index_verb_forms(verbs: Iterable[str]) -> dict[str, str]:
    """Return the first word of each of `verbs` by its inflected forms."""
    return {form: lemma for verb in sorted(verbs) for form, lemma in _list_verb_entries(verb)}


def _index_nouns(labels: Iterable[str]) -> set[str]:
    return set(chain.from_iterable(map(_list_noun_spellings, labels)))


@lru_cache(maxsize=4096)
def _list_verb_entries(verb: str) -> list[tuple[str, str]]:
    lemma = normalize_label(verb).partition(" ")[0]
    return [(form, lemma) for form in list_verb_forms(lemma)]


@lru_cache(maxsize=4096)
def _list_noun_spellings(label: str) -> list[str]:
    """Return the last word of `label` and its closed compound, as singulars and as stems of plurals."""
    words = normalize_label(label.partition(":")[0]).split() or [""]
    return [
        singularize_noun(form)
        for noun in (words[-1], "".join(words[-2:]))
        for form in (noun, pluralize_noun(noun), re.sub("o$", "oes", noun))
    ]
