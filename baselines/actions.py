"""Accessors for the labels of an action graph, shared by anticipation and summarization."""

from evaluation.datasets.ego4d_easg.annotations import Action

VerbNounPair = tuple[str, str]
"""(verb, noun)."""

HAND_LABELS = ("left hand", "right hand", "both hands")


def get_verb_noun_pair(action: Action) -> VerbNounPair:
    """Return the (verb, noun) of `action`."""
    return action.verb, action.noun


def get_complements(action: Action) -> list[tuple[str, str]]:
    """Return (preposition, object) for each indirect object of `action`, including hands."""
    return [
        (relation, target)
        for _, relation, target in action.triplets
        if relation not in ("verb", "direct object")
    ]


def get_indirect_objects(action: Action) -> list[str]:
    """Return the distinct indirect objects of `action`, excluding hands, which nearly every action has."""
    return list(dict.fromkeys(target for _, target in get_complements(action) if target not in HAND_LABELS))


def get_objects(action: Action) -> list[str]:
    """Return the direct object of `action`, followed by its indirect objects other than hands."""
    return list(dict.fromkeys([action.noun, *get_indirect_objects(action)]))


def get_hands(action: Action) -> frozenset[str]:
    """Return the hand labels among the indirect objects of `action`."""
    return frozenset(target for _, target in get_complements(action) if target in HAND_LABELS)
