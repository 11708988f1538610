"""Finds the verbs and objects that a summary mentions, from its function words and inflections."""

import re
from collections.abc import Collection
from itertools import groupby, pairwise
from typing import NamedTuple

from ...inflection import is_past_tense, singularize_noun

_WORDS_BY_ROLE = {
    "subject": "wearer he she they i we who",
    "copula": "was is were are be been being",
    "determiner": "a an the his her their its my some any another other each every all both several many "
    "various different few more this these those one two three four five",
    "preposition": "about above across against along around at behind below beneath beside between down for "
    "from in inside into near next off on onto out outside over through toward towards under up with "
    "within without away back together indoors outdoors indoor outdoor use uses used using",
    "infinitive": "to",
    "partitive": "of",
    "conjunction": ". and or but then where while when after before by as that which so",
    "pronoun": "it them him himself herself something everything there",
}
_ROLE_BY_WORD = {word: role for role, words in _WORDS_BY_ROLE.items() for word in words.split()}
_IGNORED_WORDS = frozenset(
    [
        "order",
        "also",
        "again",
        "later",
        "first",
        "just",
        "not",
        "has",
        "had",
        "have",
        "did",
        "started",
        "continued",
    ]
)
_NON_ADVERBS = frozenset({"assembly", "family", "jelly", "apply", "supply", "fly"})
_TOKEN_PATTERN = re.compile(r"[^\W\d_]+|\.")
_SUBJECT_PATTERN = re.compile(r"\bcamera[\s-]*wearer\b|\bc\b")
_POSSESSIVE_PATTERN = re.compile("['\N{RIGHT SINGLE QUOTATION MARK}]s\\b")
_PUNCTUATION_PATTERN = re.compile(r"[,;:!?()]")


class Mentions(NamedTuple):
    verbs: set[str]
    """As they are inflected, without particles."""
    objects: set[tuple[str, ...]]
    """The last two words of each noun phrase, the last one in the singular."""


def find_mentions(summary: str, verb_forms: Collection[str], nouns: Collection[str]) -> Mentions:
    """Return the mentions in `summary`. The known `verb_forms` and `nouns` resolve ambiguous words.

    The subject and its location, as in `He was in a kitchen`, are not mentions, nor is the
    `piece` in `a piece of wood`.
    """
    mentions = Mentions(set(), set())
    runs = [(role, list(words)) for role, words in groupby(_tokenize_text(f"{summary}."), _ROLE_BY_WORD.get)]
    previous_role, is_location = "conjunction", False
    for (role, words), (next_role, _) in pairwise(runs):
        if role:
            is_location = role == "copula" or (is_location and role not in ("subject", "conjunction"))
            previous_role = role
            continue
        is_verb_first = _starts_with_verb(
            previous_role, words[0], None if words[1:] else next_role, verb_forms, nouns
        )
        verb_index = 0 if is_verb_first else _find_inner_verb(words, next_role, is_location, nouns)
        phrases = [] if is_location else [words[:verb_index]]
        if verb_index is not None:
            mentions.verbs.add(words[verb_index])
            phrases.append(words[verb_index + 1 :])
            is_location = False
        if next_role in ("partitive", "copula"):
            phrases = phrases[:-1]
        mentions.objects.update(
            (*phrase[-2:-1], singularize_noun(phrase[-1])) for phrase in phrases if phrase
        )
    return mentions


def _find_inner_verb(
    words: list[str], next_role: str | None, is_location: bool, nouns: Collection[str]
) -> int | None:
    """Return the index in `words` of a verb that follows a noun directly, as in `the room playing cards`."""
    for index, word in enumerate(words[1:], 1):
        if word.endswith(("ed", "ing")) and word not in nouns:
            is_last = index == len(words) - 1
            if is_location or (is_last and (word.endswith("ed") or next_role == "determiner")):
                return index
    return None


def _tokenize_text(summary: str) -> list[str]:
    """Return the words of `summary` without adverbs and auxiliaries, and "." for each punctuation mark."""
    text = _SUBJECT_PATTERN.sub("wearer", _POSSESSIVE_PATTERN.sub("", summary.lower()))
    return [
        token
        for token in _TOKEN_PATTERN.findall(_PUNCTUATION_PATTERN.sub(".", text))
        if token not in _IGNORED_WORDS and (not token.endswith("ly") or token in _NON_ADVERBS)
    ]


def _starts_with_verb(
    previous_role: str, word: str, next_role: str | None, verb_forms: Collection[str], nouns: Collection[str]
) -> bool:
    if previous_role == "subject":
        return True
    is_inflected = is_past_tense(word) or word.endswith("ing")
    if previous_role == "copula":
        return is_inflected
    if previous_role not in ("conjunction", "infinitive", "pronoun"):
        return False
    if next_role in ("determiner", "pronoun"):
        return True
    return (is_inflected or word in verb_forms) and singularize_noun(word) not in nouns
