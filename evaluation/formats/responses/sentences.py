"""Extracts actions from list items and prose."""

import re
from collections.abc import Iterator

from .clauses import Clause, is_verb_phrase, parse_clause, split_words
from .lexicon import Lexicon
from .outline import ListItem, Section
from .triplets import ParsedGraph

_MAX_LINE_LENGTH = 2000
_MAX_BARE_PHRASE_LENGTH = 3
_PAIR_PATTERN = re.compile(r"[(\[<]([\w -]{1,30}),([\w -]{1,30})(?:, ?[\d.%]+)?[)\]>]")
_CALL_PATTERN = re.compile(r"(?<=[a-z])\(([a-z_ ]{1,30})\)")
_COMMENT_PATTERN = re.compile(r"(?<=\S) *+(?:\([^()]*+\)?|\[[^\[\]]*+\]|(?:#|//) .*)")
_SUBORDINATE_PATTERN = re.compile(
    r"(?:\b(?:because|since|given|after|before|once|while|having|so that|in order to|rather than|instead of"
    r"|whether|if|not|never|cannot|unable|unlikely|impossible|already|has|have|had)|n['’]t)\b"
    r"(?:(?!\b(?:but|so|will)\b|['’]ll\b)[^,;:.!?–—])*+"
)
_REJECTED_SENTENCE_PATTERN = re.compile(r"\b(?:whether|if)\b[^,.]*\bwill\b[^.]*|\bwhat\b[^.?]*\?")
_SENTENCE_END_PATTERN = re.compile(r"(?<=[.!?])\s++")
_DELIMITER_PATTERN = re.compile(r"(\s-++\s|[:–—=]|-*>|[,;|/→]|\t\s*+|\b(?:and|or|but|so|then|followed by)\b)")
_EXPLANATION_DELIMITERS = ("-", ":", "–", "—", "=")
_CONJUNCTIONS = ("and", "or", "but", "so", "then", "followed by")


def extract_section_graphs(section: Section, lexicon: Lexicon) -> list[ParsedGraph]:
    """Return the actions of the list in `section`, else of its prose, with the labels of `lexicon`."""
    if len(section.items) == 1 and (graphs := _extract_prose_graphs([section.items[0].text], lexicon)):
        return graphs
    graphs = [graph for item in section.items for graph in _extract_item_graphs(item, lexicon)]
    return graphs or _extract_prose_graphs(section.prose_lines, lexicon)


def extract_first_graph(text: str, lexicon: Lexicon) -> ParsedGraph | None:
    """Return the action of `text`, which is one lower-case guess, with the labels of `lexicon`, or None."""
    return next((clause.graph for clause in _iter_clauses(text, lexicon)), None)


def _extract_item_graphs(item: ListItem, lexicon: Lexicon) -> list[ParsedGraph]:
    if graph := extract_first_graph(item.text, lexicon):
        return [graph]
    graphs = [graph for child in item.children if (graph := extract_first_graph(child, lexicon))]
    return graphs if item.text.rstrip().endswith(":") else graphs[:1]


def _extract_prose_graphs(lines: list[str], lexicon: Lexicon) -> list[ParsedGraph]:
    """Prose requires a known label, and its descriptions count only if it has no prediction."""
    clauses = [
        (clause, len(split_words(line)) <= _MAX_BARE_PHRASE_LENGTH)
        for line in lines
        for clause in _iter_clauses(line, lexicon)
    ]
    known_clauses = [clause for clause, _ in clauses if clause.has_known_label]
    has_prediction = any(clause.is_prediction for clause in known_clauses)
    graphs: list[ParsedGraph] = []
    for clause, is_bare in clauses if known_clauses else []:
        is_eligible = clause.has_known_label and (clause.is_prediction or not has_prediction)
        if is_bare or (is_eligible and clause.graph.verb_noun_pair not in (g.verb_noun_pair for g in graphs)):
            graphs.append(clause.graph)
    return graphs


def _iter_clauses(line: str, lexicon: Lexicon) -> Iterator[Clause]:
    line = _CALL_PATTERN.sub(r" \1", _PAIR_PATTERN.sub(r";\1,\2;", line[:_MAX_LINE_LENGTH]))
    line = _REJECTED_SENTENCE_PATTERN.sub("", _COMMENT_PATTERN.sub("", line.strip()))
    for sentence in _SENTENCE_END_PATTERN.split(line):
        parts = _DELIMITER_PATTERN.split(_SUBORDINATE_PATTERN.sub(_replace_subordinate_clause, sentence))
        segments, delimiters = parts[::2], [part.strip() for part in parts[1::2]]
        previous_clause: Clause | None = None
        is_explanation = False
        for index, segment in enumerate(segments):
            delimiter = delimiters[index - 1] if index else ""
            if previous_clause and delimiter in _EXPLANATION_DELIMITERS:
                is_explanation = True
            elif delimiter in (";", "|"):
                is_explanation = False
            if is_explanation:
                continue
            if index < len(delimiters) and _is_split_pair(
                segment, delimiters[index], segments[index + 1], lexicon
            ):
                segment, segments[index + 1], delimiters[index] = f"{segment} {segments[index + 1]}", "", ","
            if clause := parse_clause(segment, lexicon):
                if previous_clause and delimiter in ("and", "or", "then", "followed by", ","):
                    # A verb without a subject has the tense of the previous clause.
                    is_independent = clause.is_prediction and clause.has_subject_or_modal
                    clause.is_prediction = previous_clause.is_prediction or is_independent
                yield (previous_clause := clause)


def _replace_subordinate_clause(match: re.Match[str]) -> str:
    """A negation also invalidates the "will" after it: "I don't think they will cut the leek"."""
    return " not " if re.match(r"n['’]t|not|never|cannot|unlikely", match[0]) else " "


def _is_split_pair(segment: str, delimiter: str, next_segment: str, lexicon: Lexicon) -> bool:
    """Return whether `delimiter` separates a verb from its noun, as in "cut, leek"."""
    return (
        delimiter not in _CONJUNCTIONS
        and 0 < len(split_words(next_segment)) <= _MAX_BARE_PHRASE_LENGTH
        and is_verb_phrase(segment, lexicon)
    )
