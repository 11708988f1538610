"""Substitutes another clip's objects and verbs into a train summary.

The remaining template captures the annotators' style: which roles they mention, how often, and in which
phrases.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from baselines.summarization.salience import has_generic_verb
from baselines.summarization.surface_realization import get_informative_complements
from evaluation.datasets.ego4d_easg.annotations import Action
from evaluation.inflection import inflect_past_tense, pluralize_noun, singularize_noun

UNFILLED_PLACEHOLDER = "_"
"""Fills a placeholder for which the clip has no label. It matches no word."""


class LabelsByRole(NamedTuple):
    """A clip's labels by role, in descending weighted frequency."""

    nouns: list[str]
    tools: list[str]
    locations: list[str]
    """The indirect objects of prepositions other than `with`."""
    verbs: list[str]


def group_labels_by_role(actions: Sequence[Action]) -> LabelsByRole:
    """Return the labels of `actions`, grouped by role."""
    nouns, tools, locations, verbs = roles = [Counter[str]() for _ in LabelsByRole._fields]
    for action in actions:
        nouns[action.noun] += 1 if has_generic_verb(action) else 2
        if not has_generic_verb(action):
            verbs[action.verb.partition(" ")[0]] += 1
        for preposition, name in get_informative_complements(action):
            (tools if preposition == "with" else locations)[name] += 1
    # A tool is also the direct object of actions such as `pick up` and `put down`.
    for name in [name for name in nouns if 3 * tools[name] >= nouns[name]]:
        tools[name] += nouns.pop(name)
    return LabelsByRole(*([name for name, _ in role.most_common()] for role in roles))


class SummaryTemplate:
    """A summary with a placeholder for each occurrence of one of its clip's labels."""

    def __init__(self, summary: str, labels_by_role: LabelsByRole) -> None:
        placeholders = [
            (rank, role, inflect, inflect(name))
            for role, names in enumerate(labels_by_role)
            for rank, name in enumerate(names)
            for inflect in (
                (inflect_past_tense,)
                if names is labels_by_role.verbs
                else (str, singularize_noun, pluralize_noun)
            )
        ]
        # A label with several roles takes the one in which it ranks highest.
        placeholders.sort(key=lambda placeholder: placeholder[0])
        self._placeholders = {
            text: (role, rank, inflect) for rank, role, inflect, text in reversed(placeholders)
        }
        label_pattern = "|".join(
            map(re.escape, sorted(filter(None, self._placeholders), key=len, reverse=True))
        )
        self._segments = re.split(rf"\b({label_pattern or '(?!)'})\b", summary.lower())

    def fill_placeholders(self, labels_by_role: LabelsByRole) -> str:
        """Return the summary with each placeholder filled by the same role and rank of `labels_by_role`."""
        parts = self._segments.copy()
        placeholders = (self._placeholders[text] for text in parts[1::2])
        parts[1::2] = [
            inflect(labels_by_role[role][rank]) if rank < len(labels_by_role[role]) else UNFILLED_PLACEHOLDER
            for role, rank, inflect in placeholders
        ]
        return "".join(parts)
