"""Renders actions as English clauses and sentences."""

from collections import Counter
from collections.abc import Sequence

from baselines.actions import HAND_LABELS, get_complements, get_verb_noun_pair
from evaluation.datasets.ego4d_easg.annotations import Action
from evaluation.inflection import inflect_past_tense, singularize_noun

SENTENCE_SUBJECT = "Camera wearer"
DEFAULT_OPENING_CLAUSE = f"{SENTENCE_SUBJECT} was in a room"


def add_indefinite_article(noun: str) -> str:
    """Return `noun` preceded by `a` or `an`, unless it is plural."""
    if singularize_noun(noun) != noun:
        return noun
    return f"{'an' if noun.startswith(tuple('aeiou')) else 'a'} {noun}"


def get_informative_complements(action: Action) -> list[tuple[str, str]]:
    """Return the complements of `action`, except hands and instances of its direct object (`plate:1`)."""
    complements = ((preposition, target.partition(":")[0]) for preposition, target in get_complements(action))
    return [
        (preposition, name) for preposition, name in complements if name not in (*HAND_LABELS, action.noun)
    ]


def format_complement(action: Action, clip_actions: Sequence[Action]) -> str:
    """Return the most frequent complement of `action` in `clip_actions`, such as ` with a brush`, if any."""
    counts = Counter(
        complement
        for other in clip_actions
        if get_verb_noun_pair(other) == get_verb_noun_pair(action)
        for complement in get_informative_complements(other)
    )
    for (preposition, target), _ in counts.most_common(1):
        return (
            f" with {add_indefinite_article(target)}"
            if preposition == "with"
            else f" {preposition} the {target}"
        )
    return ""


def format_clause(action: Action) -> str:
    """Return `action` as a past-tense clause, such as `cut the onion`."""
    return f"{inflect_past_tense(action.verb)} the {action.noun}"


def format_sentence(opening: str, clauses: Sequence[str]) -> str:
    """Return `opening` and `clauses` joined as `Opening, first, second and last.`"""
    *leading_clauses, last_clause = [opening, *clauses]
    return f"{', '.join(leading_clauses)} and {last_clause}." if leading_clauses else f"{last_clause}."
