"""Maps inflected words to a board's labels."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import simplemma

from ...vocabulary import normalize_label

_normalize_label = lru_cache(maxsize=4096)(normalize_label)
"""Cached, because each anticipation window has its own lexicon."""

_SUFFIX_REPLACEMENTS = (("ves", "f"), ("ing", "e"), ("ing", ""), ("ed", "e"), ("ed", ""), ("s", ""))
"""simplemma has one lemma per word, and keeps a form that is also a noun or an adjective: "cutting"."""


class Lexicon:
    """The known verbs and nouns, normalized."""

    def __init__(self, verbs: Iterable[str] = (), nouns: Iterable[str] = ()) -> None:
        self.verbs = frozenset(map(_normalize_label, verbs))
        self.nouns = frozenset(map(_normalize_label, nouns))

    def find_verb(self, phrase: str) -> str | None:
        """Return the known verb of which `phrase` is a form, or None: "pick up" for "picking up"."""
        word, space, particles = phrase.partition(" ")
        candidates = (f"{form}{space}{particles}" for form in _iter_base_forms(word))
        return next((candidate for candidate in candidates if candidate in self.verbs), None)

    def find_noun(self, phrase: str) -> str | None:
        """Return the known noun of which `phrase` is a form, or None: "knife" for "knives"."""
        modifiers, space, word = phrase.rpartition(" ")
        forms = [*(_iter_base_forms(word) if word.endswith("s") else [word]), f"{word}s"]
        candidates = (f"{modifiers}{space}{form}" for form in forms)
        return next((candidate for candidate in candidates if candidate in self.nouns), None)

    def resolve_verb(self, phrase: str) -> str:
        """Return the known verb for `phrase`, else `phrase` with its first word in the base form."""
        word, space, particles = phrase.partition(" ")
        return self.find_verb(phrase) or f"{find_verb_lemma(word) or word}{space}{particles}"

    def resolve_noun(self, phrase: str) -> str:
        """Return the known noun for the longest suffix of `phrase`, else `phrase` in the singular."""
        words = phrase.split()
        for start in range(len(words)):
            if noun := self.find_noun(" ".join(words[start:])):
                return noun
        return " ".join([*words[:-1], _lemmatize_word(words[-1])]) if phrase.endswith("s") else phrase


@lru_cache(maxsize=4096)
def find_verb_lemma(word: str) -> str | None:
    """Return the base form of `word` if the English dictionary has it as a verb, else None."""
    if not word.isalpha():
        return None
    lemma = _lemmatize_word(word)
    # A base form such as "bring" or "need" has a participle itself, so suffixes are removed last.
    for form in (lemma, *_iter_base_forms(word)):
        participles = (f"{form}ing", f"{form.removesuffix('e')}ing", f"{form}{form[-1]}ing")
        if simplemma.is_known(form, "en") and any(simplemma.is_known(item, "en") for item in participles):
            return form
    return None


@lru_cache(maxsize=4096)
def _lemmatize_word(word: str) -> str:
    return str(simplemma.lemmatize(word, "en")).lower() if word.isalpha() else word


def _iter_base_forms(word: str) -> Iterator[str]:
    yield word
    yield _lemmatize_word(word)
    for suffix, replacement in _SUFFIX_REPLACEMENTS:
        if word.endswith(suffix) and len(stem := word.removesuffix(suffix)) > 2:
            if not replacement and suffix != "s" and stem[-1] == stem[-2] and stem[-1] not in "lsfz":
                stem = stem[:-1]
            yield stem + replacement
