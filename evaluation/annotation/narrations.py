"""Extracts the verb, the noun and the mentioned objects from a narration."""

import re
from typing import NamedTuple

from ..formats.responses.clauses import parse_clause, split_words
from ..formats.responses.lexicon import Lexicon
from ..formats.responses.triplets import PREPOSITIONS
from .graphs import BOTH_HANDS

MAX_NARRATION_LENGTH = 1000

_TAG_PATTERN = re.compile(r"#\s*(?:unsure|summary|[co])\b|\bcamera ?wearer\b")
_PLURAL_HANDS_PATTERN = re.compile(r"\b(?:both (?:\w+ ){0,3})?hands\b|\bboth hand\b")
_PREPOSITIONS = frozenset((*PREPOSITIONS, "of", "at", "by", "off", "over", "using", "across", "beside"))
_FUNCTION_WORDS = _PREPOSITIONS | {
    *("a", "an", "the", "his", "her", "their", "its", "some", "another", "and", "or", "to", "it", "them"),
    *("up", "down", "out", "back", "away", "together", "aside", "while", "then", "that", "which"),
}


class Mention(NamedTuple):
    """A word or compound of a narration that may name an object."""

    label: str
    preposition: str
    """The last preposition before it other than "of", or "" if there is none."""
    is_head: bool
    """Whether it ends its noun phrase."""


def extract_verb_and_noun(narration: str, lexicon: Lexicon) -> tuple[str, str] | None:
    """Return the verb and direct object of `narration`, preferring labels of `lexicon`, or None."""
    clause = parse_clause(_normalize_narration(narration), lexicon)
    return clause.graph.verb_noun_pair if clause else None


def list_mentions(narration: str, lexicon: Lexicon) -> list[Mention]:
    """Return the nouns of `lexicon` in `narration`, and the heads of its prepositional phrases."""
    words = split_words(_PLURAL_HANDS_PATTERN.sub(BOTH_HANDS, _normalize_narration(narration)))
    mentions, preposition = [], ""
    for index, word in enumerate(words):
        if word in _FUNCTION_WORDS:
            if word in _PREPOSITIONS and word != "of":
                preposition = word
            continue
        is_head = index + 1 == len(words) or words[index + 1] in _FUNCTION_WORDS
        compound = lexicon.find_noun(f"{words[index - 1]} {word}") if index else None
        label = lexicon.find_noun(word) or (word if is_head and preposition else None)
        if compound:
            mentions.append(Mention(compound, preposition, is_head))
        if label and not (compound and word in ("hand", "hands")):
            mentions.append(Mention(label, preposition, is_head))
    return mentions


def _normalize_narration(narration: str) -> str:
    return _TAG_PATTERN.sub(" ", narration[:MAX_NARRATION_LENGTH].lower())
