"""Extracts the verb, direct object and complements of one English clause."""

import re
from dataclasses import dataclass

from .lexicon import Lexicon, find_verb_lemma
from .triplets import DIRECT_OBJECT, PREPOSITIONS, ParsedGraph


def _build_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_MODAL_WORDS = _build_word_set("will ll would d may might could should can must going about likely next")
_LEAD_IN_WORDS = _MODAL_WORDS | _build_word_set(
    "the a an my our their his her i we he she they it this that s m re is are am was be to of camera wearer "
    "cw c person user subject man woman someone most more less very probable possible plausible then now "
    "also first second third fourth fifth last best top final another other one option alternative action "
    "actions step thing guess guesses prediction predictions answer output result think believe predict "
    "predicted expect expected anticipate say bet maybe perhaps so therefore thus just either instead "
    "otherwise afterwards again still soon followed by seems appears do does happen happens"
)
"""The words that may precede the verb. Any other word, such as "not" or "after", rejects the clause."""
_ASPECT_VERBS = _build_word_set("continue keep start begin proceed resume finish try need want go")
_DISCOURSE_VERBS = _build_word_set(
    "be have do let hope know need want provide give tell ask please thank note see look seem appear base "
    "follow consider understand describe help assist share send upload clarify specify determine list "
    "suggest indicate show involve depend make sound like mean require explain apologize happen reason "
    "analyze identify choose decide suppose assume well further good sure right direct"
)
_DISCOURSE_NOUNS = _build_word_set(
    "action sequence video context information question answer prediction guess detail task step activity "
    "image mind look moment idea request graph"
)
_PARTICLES = _build_word_set("up down out off on in over away back apart aside together")
_DETERMINERS = _build_word_set(
    "the a an some his her their its my your our another more other this that these those each all several "
    "two three one same next"
)
_PARTITIVES = _build_word_set("piece bit slice pinch rest some one pair couple part handful")
_NOUN_TERMINATORS = (
    _PARTICLES
    | frozenset(PREPOSITIONS)
    | _build_word_set(
        "at for of by as across along over above below beside behind toward using until while when before "
        "after because since so if but and or then next again now first once too further well is are was be "
        "will would may might could should can has have had seems that which who it them i me you we us "
        "they he she here there what how why no not the a an confidence probability p"
    )
)
_MAX_NOUN_LENGTH = 4
_WORD_PATTERN = re.compile(r"[^\W_]+")
_PASSIVE_PATTERN = re.compile(
    r"(?:the|an?) ((?:\w+ ){1,3}?)(?:is|are|gets?|will(?: \w+ly)? be)(?: being)? (\w+(?: up| down)?)\b"
)


@dataclass
class Clause:
    graph: ParsedGraph
    is_prediction: bool
    """Whether it is an imperative or about the future, rather than a description."""
    has_known_label: bool
    has_subject_or_modal: bool = True


def split_words(text: str) -> list[str]:
    """Return the alphanumeric words of `text`."""
    return _WORD_PATTERN.findall(text)


def parse_clause(text: str, lexicon: Lexicon) -> Clause | None:
    """Return the action in the lower-case clause `text`, with the labels of `lexicon`, or None."""
    words = split_words(text)
    starts = [0, *(index for index, word in enumerate(words) if word in ("will", "ll", "should"))][:3]
    for start in starts:
        if "not" in words[:start]:
            return None
        if clause := _parse_active_clause(words[start:], lexicon):
            return clause
    match = _PASSIVE_PATTERN.match(" ".join(words))
    if match and (verb := lexicon.find_verb(match[2])) and (noun := lexicon.find_noun(match[1].strip())):
        return Clause(ParsedGraph(verb, [(DIRECT_OBJECT, noun)]), "will" in words, has_known_label=True)
    return None


def is_verb_phrase(text: str, lexicon: Lexicon) -> bool:
    """Return whether `text` is only a verb and its particle, according to `lexicon` or the dictionary."""
    words = split_words(text)
    return bool(words) and words[0] not in _LEAD_IN_WORDS and _match_verb(words, lexicon)[1] == len(words)


def _parse_active_clause(words: list[str], lexicon: Lexicon) -> Clause | None:
    start = 0
    while start < len(words) and _is_lead_in(words, start, lexicon):
        start += 1
    if words[start : start + 1] == ["using"] and words[start - 1] in ("is", "are", "be"):
        words = [*words[:start], "uses", *words[start + 1 :]]  # Elsewhere, "using" is a preposition.
    verb, verb_length = _match_verb(words[start:], lexicon)
    if not verb:
        return None
    noun, remainder = _match_noun(words[start + verb_length :], lexicon)
    if not noun:
        return None
    if remainder and remainder[0] in _PARTICLES and (phrasal := lexicon.find_verb(f"{verb} {remainder[0]}")):
        # In "put the cup on the table", the word is a preposition.
        is_preposition = remainder[0] in PREPOSITIONS and len(remainder) > 1
        verb = verb if is_preposition else phrasal
    if verb not in lexicon.verbs and start and words[start - 1] in _DETERMINERS - {"next"}:
        return None  # The word is a noun: "the cutting board".
    edges = [(DIRECT_OBJECT, noun)]
    for index, word in enumerate(remainder):
        if word in PREPOSITIONS or word == "using":
            target = _match_noun(remainder[index + 1 :], lexicon)[0]
            if target in lexicon.nouns:
                edges.append(("with" if word == "using" else word, target))
    is_prediction = not _MODAL_WORDS.isdisjoint([*words[:start], *remainder[-1:]]) or (
        words[start] == verb.partition(" ")[0] and not {"they", "i", "we"} & set(words[:start])
    )
    has_known_label = verb in lexicon.verbs or noun in lexicon.nouns or not lexicon.verbs
    return Clause(ParsedGraph(verb, edges), is_prediction, has_known_label, has_subject_or_modal=start > 0)


def _is_lead_in(words: list[str], index: int, lexicon: Lexicon) -> bool:
    word, next_word = words[index], "".join(words[index + 1 : index + 2])
    is_aspect = (next_word == "to" or next_word.endswith("ing")) and find_verb_lemma(word) in _ASPECT_VERBS
    if is_aspect and not lexicon.find_noun(" ".join(words[index + 1 :])):
        return True
    if word in lexicon.verbs:
        return False
    return word in _LEAD_IN_WORDS or word.isdigit() or (word.endswith("ly") and not find_verb_lemma(word))


def _match_verb(words: list[str], lexicon: Lexicon) -> tuple[str, int]:
    """Return the verb that starts `words` and its word count, or ("", 0)."""
    if not words:
        return "", 0
    for length in (3, 2):
        if len(words) >= length and (verb := lexicon.find_verb(" ".join(words[:length]))):
            return verb, length
    particles = [word for word in words[1:2] if word in _PARTICLES]
    if verb := lexicon.find_verb(words[0]):
        return verb, 1 + len(particles)
    lemma = find_verb_lemma(words[0])
    if not lemma or lemma in _DISCOURSE_VERBS or words[0] in _NOUN_TERMINATORS:
        return "", 0
    return " ".join([lemma, *particles]), 1 + len(particles)


def _match_noun(words: list[str], lexicon: Lexicon) -> tuple[str, list[str]]:
    """Return the noun of the noun phrase that starts `words`, or "", and the words after the phrase."""
    start = 0
    while start < len(words) and (words[start] in _DETERMINERS or words[start].isdigit()):
        start += 1
    end = start
    while end < len(words) and not _ends_noun_phrase(words, start, end, lexicon):
        end += 1
    phrase = " ".join(words[start:end])
    if words[end : end + 1] == ["of"]:
        if noun := lexicon.find_noun(" ".join(words[start : end + 2])):  # "piece of cloth"
            return noun, words[end + 2 :]
        if not phrase or phrase.removesuffix("s") in _PARTITIVES:
            return _match_noun(words[end + 1 : end + 12], lexicon)
    if not phrase or end - start > _MAX_NOUN_LENGTH:
        return "", []
    noun = lexicon.resolve_noun(phrase)
    if noun not in lexicon.nouns and noun.rpartition(" ")[2] in _DISCOURSE_NOUNS:
        return "", []
    return noun, words[end:]


def _ends_noun_phrase(words: list[str], start: int, index: int, lexicon: Lexicon) -> bool:
    word = words[index]
    if any(" ".join(words[first : index + 1]) in lexicon.nouns for first in (start, max(start, index - 1))):
        return False  # "watering can"
    is_adverb = word.endswith("ly") and index > start
    return word in _NOUN_TERMINATORS or word[0].isdigit() or is_adverb
