"""English inflection. The metric `graph_support` depends on it, so a change can alter scores."""

import re

_IRREGULAR_PAST_FORMS = {
    **{verb: verb for verb in ("beat", "cut", "hit", "let", "put", "read", "set", "shut", "split", "spread")},
    **{"bend": "bent", "bind": "bound", "bite": "bit", "blow": "blew", "break": "broke", "bring": "brought"},
    **{"build": "built", "catch": "caught", "dig": "dug", "draw": "drew", "drink": "drank", "drive": "drove"},
    **{"eat": "ate", "feed": "fed", "feel": "felt", "find": "found", "get": "got", "give": "gave"},
    **{"grind": "ground", "hang": "hung", "hold": "held", "keep": "kept", "lay": "laid", "leave": "left"},
    **{"light": "lit", "make": "made", "ride": "rode", "run": "ran", "shake": "shook", "sit": "sat"},
    **{"slide": "slid", "spin": "spun", "stand": "stood", "stick": "stuck", "strike": "struck"},
    **{"sweep": "swept", "swing": "swung", "take": "took", "tear": "tore", "throw": "threw", "wear": "wore"},
    **{"wind": "wound", "withdraw": "withdrew", "wring": "wrung", "write": "wrote"},
}


def inflect_past_tense(verb: str) -> str:
    """Return the past tense of `verb`: `pick up` → `picked up`."""
    word, space, particle = verb.partition(" ")
    if word in _IRREGULAR_PAST_FORMS:
        word = _IRREGULAR_PAST_FORMS[word]
    elif re.fullmatch(r"(un)?[^aeiou]+[aeiou][^aeiouwxy]", word):
        word += word[-1] + "ed"
    else:
        word = re.sub(r"(?<=[^aeiou])y$", "i", word).removesuffix("e") + "ed"
    return word + space + particle


def singularize_noun(noun: str) -> str:
    """Return `noun` without a regular plural suffix."""
    return re.sub(r"(?:(?<=sh|ch|ss)e|(?<=x)e|(?<=..[^s]))s$", "", noun)


def pluralize_noun(noun: str) -> str:
    """Return the plural of `noun`, or `noun` if it is already plural."""
    if singularize_noun(noun) != noun:
        return noun
    if re.search(r"(s|sh|ch|x)$", noun):
        return noun + "es"
    return re.sub(r"(?<=[li])fe?$", "ve", re.sub(r"(?<=[^aeiou])y$", "ie", noun)) + "s"


def is_past_tense(word: str) -> bool:
    """Return whether `word` is a regular or known irregular past-tense form."""
    return word.endswith("ed") or word in _IRREGULAR_PAST_FORMS.values()


def list_verb_forms(verb: str) -> list[str]:
    """Return the base, third-person, past and progressive forms of `verb`, which is one word."""
    stems = {verb, verb.removesuffix("e"), verb + verb[-1:]}
    return [
        verb,
        f"{verb}s",
        pluralize_noun(verb),
        inflect_past_tense(verb),
        *(f"{stem}ing" for stem in stems),
    ]
