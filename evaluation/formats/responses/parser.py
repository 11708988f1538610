"""Runs the stages that turn a response into graphs or actions."""

from itertools import groupby
from typing import Any

from .clauses import is_verb_phrase
from .cleaning import extract_answer, remove_markup
from .json_values import iter_json_values
from .lexicon import Lexicon
from .outline import select_answer_texts, split_sections
from .records import Entry, find_field_entries, find_table_entries, iter_value_entries
from .sentences import extract_first_graph, extract_section_graphs
from .triplets import (
    DIRECT_OBJECT,
    SEPARATOR_PATTERN,
    ParsedGraph,
    clean_label,
    find_triplet_graphs,
    group_triplets,
    is_triplet,
)
from .unwrapping import is_wrapper, unwrap_completions

_MAX_NESTING_DEPTH = 3
_PLACEHOLDERS = ("", "verb", "noun", "unknown", "none", "null", "n/a")


def parse_graphs(response: Any, lexicon: Lexicon) -> list[ParsedGraph]:
    """Return the graphs in all completions of the JSON value `response`, in order.

    `lexicon` has the known labels. Those of triplets are normalized, but not lemmatized.
    """
    return [graph for graphs in _parse_completions(response, lexicon) for graph in graphs]


def parse_action_predictions(response: Any, lexicon: Lexicon) -> list[tuple[str, str]]:
    """Return the (verb, noun) guesses in the JSON value `response`, in order and with duplicates.

    `lexicon` has the known labels. As in the authors' evaluation, each of several completions contributes
    only its first guess, and a graph in the paper's notation is not lemmatized.
    """
    completions = _parse_completions(response, lexicon)
    graphs = completions[0] if len(completions) == 1 else [graphs[0] for graphs in completions if graphs]
    actions = []
    for graph in graphs:
        verb, noun = graph.verb_noun_pair
        if not graph.has_verb_triplet:
            verb, noun = lexicon.find_verb(verb) or verb, lexicon.find_noun(noun) or noun
        if verb or noun:
            actions.append((verb, noun))
    return actions


def _parse_completions(response: Any, lexicon: Lexicon) -> list[list[ParsedGraph]]:
    completions = unwrap_completions(response)
    if _is_single_guess(completions, lexicon):
        return [_convert_entries([tuple(completions)], lexicon, 0)]
    if all(len(SEPARATOR_PATTERN.findall(text)) == 2 and "\n" not in text for text in completions):
        graphs = find_triplet_graphs("\n".join(remove_markup(extract_answer(c)) for c in completions).lower())
        if graphs:  # The list has the triplets of one completion.
            return [graphs]
    return [_parse_completion(text, lexicon, 0) for text in completions]


def _is_single_guess(values: Any, lexicon: Lexicon) -> bool:
    """Return whether `values` are the labels of one action or triplet, such as ["cut", "leek"]."""
    return (
        isinstance(values, list)
        and all(isinstance(value, str) for value in values)
        and (is_triplet(tuple(values)) or (len(values) == 2 and is_verb_phrase(values[0].lower(), lexicon)))
    )


def _parse_completion(completion: str, lexicon: Lexicon, depth: int) -> list[ParsedGraph]:
    if depth > _MAX_NESTING_DEPTH:
        return []
    answer = extract_answer(completion)
    for text in select_answer_texts(remove_markup(answer).lower()):
        if graphs := _parse_answer_text(text, lexicon, depth):
            return graphs
    return []


def _parse_answer_text(text: str, lexicon: Lexicon, depth: int) -> list[ParsedGraph]:
    entries: list[Entry] = []
    for value, start, end in list(iter_json_values(text)):
        entries += _find_json_entries(value, lexicon)
        text = text[:start] + " " * (end - start) + text[end:]
    return (
        _convert_entries(entries, lexicon, depth)
        or _convert_entries(find_table_entries(text), lexicon, depth)
        or find_triplet_graphs(text)
        or _convert_entries(find_field_entries(text), lexicon, depth)
        or [graph for section in split_sections(text) for graph in extract_section_graphs(section, lexicon)]
    )


def _find_json_entries(value: Any, lexicon: Lexicon) -> list[Entry]:
    if _is_single_guess(value, lexicon):
        return [tuple(value)]
    entries = list(iter_value_entries(value))
    if not entries and any(map(is_wrapper, value if isinstance(value, list) else [value])):
        return list(unwrap_completions(value))
    return entries


def _convert_entries(entries: list[Entry], lexicon: Lexicon, depth: int) -> list[ParsedGraph]:
    graphs: list[ParsedGraph] = []
    for has_triplets, group in groupby(
        entries, lambda entry: _convert_to_triplet(entry, lexicon) is not None
    ):
        if has_triplets:
            graphs += group_triplets(filter(None, (_convert_to_triplet(entry, lexicon) for entry in group)))
        else:
            graphs += [graph for entry in group for graph in _convert_entry(entry, lexicon, depth)]
    return graphs


def _convert_to_triplet(entry: Entry, lexicon: Lexicon) -> tuple[str, str, str] | None:
    labels = tuple(SEPARATOR_PATTERN.split(entry)) if isinstance(entry, str) else entry
    if len(labels) != 3:
        return None
    # A relation outside the vocabulary is kept, so that the conversion can report it.
    has_unknown_relation = not isinstance(entry, str) and is_verb_phrase(labels[0].lower(), lexicon)
    return (labels[0], labels[1], labels[2]) if is_triplet(labels) or has_unknown_relation else None


def _convert_entry(entry: Entry, lexicon: Lexicon, depth: int) -> list[ParsedGraph]:
    if isinstance(entry, str):
        graphs = _parse_completion(entry, lexicon, depth + 1)
        return graphs or list(filter(None, [extract_first_graph(entry.lower(), lexicon)]))
    verb, noun = (clean_label(label.strip(" -<>")) for label in entry[:2])
    if verb in _PLACEHOLDERS or noun in _PLACEHOLDERS or ":" in noun:
        return []
    if not is_verb_phrase(verb, lexicon) and " " in verb:  # The strings are whole actions.
        graphs = [graph for text in entry if (graph := extract_first_graph(text.lower(), lexicon))]
        if graphs:
            return graphs
    return [ParsedGraph(lexicon.resolve_verb(verb), [(DIRECT_OBJECT, lexicon.resolve_noun(noun))])]
