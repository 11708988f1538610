"""Candidate clauses for a composed summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from baselines.actions import get_objects
from baselines.summarization.surface_realization import (
    SENTENCE_SUBJECT,
    add_indefinite_article,
    get_informative_complements,
)
from evaluation.datasets.ego4d_easg.annotations import Action
from evaluation.inflection import inflect_past_tense, is_past_tense, pluralize_noun, singularize_noun

_LOCATION_PATTERN = re.compile(
    r"\b(?:was|is) ((?:in|on|at|inside) (?:an?|the) \w+)(?= *[.,]| (?:and|where|with)\b)"
)
_CLAUSE_BOUNDARY_PATTERN = re.compile(rf"[.,]|\b(?:and|then|also|where|he|she|{SENTENCE_SUBJECT.lower()})\b")
_CONTEXT_DEPENDENT_WORDS = frozenset({"his", "her", "him", "it", "them", "man", "woman", "person"})
"""Words that refer to the rest of the source summary or to its participants."""


def iter_opening_clauses(summaries: Iterable[str]) -> Iterator[str]:
    """Yield the location clauses of `summaries`, such as `Camera wearer was in a kitchen`."""
    return (
        f"{SENTENCE_SUBJECT} was {location}"
        for summary in summaries
        for location in _LOCATION_PATTERN.findall(summary.lower())
    )


def iter_summary_clauses(summaries: Iterable[str], actions: Sequence[Action]) -> Iterator[str]:
    """Yield the self-contained clauses of `summaries` that name an object of `actions`."""
    object_words = {
        singularize_noun(word) for action in actions for name in get_objects(action) for word in name.split()
    }
    for summary in summaries:
        for words in map(str.split, _CLAUSE_BOUNDARY_PATTERN.split(summary.lower())):
            if (
                object_words & set(map(singularize_noun, words[1:]))
                and is_past_tense(words[0])
                and _CONTEXT_DEPENDENT_WORDS.isdisjoint(words)
            ):
                yield " ".join(words)


def iter_action_clauses(actions: Sequence[Action]) -> Iterator[str]:
    """Yield the surface forms of each of `actions`, without a complement and with each complement."""
    for action in actions:
        complements = [""]
        for preposition, name in get_informative_complements(action):
            complements += [f" {preposition} {add_indefinite_article(name)}", f" {preposition} the {name}"]
        for noun_phrase in (
            f"the {action.noun}",
            add_indefinite_article(action.noun),
            f"the {pluralize_noun(action.noun)}",
        ):
            yield from (
                f"{inflect_past_tense(action.verb)} {noun_phrase}{complement}" for complement in complements
            )
