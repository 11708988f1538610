"""The validation questions of the EASG paper's Table 1, for what several annotations disagree on."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from .alignment import align_instances
from .graphs import BOTH_HANDS, HANDS, LEFT_HAND, RIGHT_HAND, VERB_NODE, Edge, GraphAnnotation

QuestionKind = Literal["action", "preposition", "hand", "spatial"]
VerbNounPair = tuple[str, str]

ACTION_QUESTION_ID = "action"
_NO_EDGE_OPTION = "None of these"


class Question(Struct, frozen=True):
    """What a validator sees. The options are sorted, so that their order does not reveal the votes."""

    id: str
    kind: QuestionKind
    text: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class EdgeQuestion:
    """A question, and the edges that each of its options accepts. An option rejects the other `edges`."""

    question: Question
    edge_options: tuple[frozenset[Edge], ...]

    @property
    def edges(self) -> frozenset[Edge]:
        return frozenset().union(*self.edge_options)


@dataclass(frozen=True)
class Disagreements:
    """The comparison of one action's annotations."""

    graphs: Sequence[GraphAnnotation]
    """With aligned instances."""
    pairs: Sequence[VerbNounPair]
    """The options of the action question, which is asked if there are several."""
    unanimous_edges: frozenset[Edge]
    edge_questions: Sequence[EdgeQuestion]

    @property
    def questions(self) -> list[Question]:
        questions = [edge_question.question for edge_question in self.edge_questions]
        if len(self.pairs) > 1:
            options = tuple(map(" ".join, self.pairs))
            text = f"Does the camera wearer {_join_alternatives(options)}?"
            questions.insert(0, Question(ACTION_QUESTION_ID, "action", text, options))
        return questions


def build_questions(
    graphs: Iterable[GraphAnnotation], seeded_pair: VerbNounPair | None = None
) -> list[Question]:
    """Return the questions on which `graphs` disagree, whatever their order.

    `seeded_pair` is the normalized (verb, noun) that the annotators were shown. A correction of it is asked
    about even if it is unanimous.
    """
    return find_disagreements(graphs, seeded_pair).questions


def find_disagreements(
    graphs: Iterable[GraphAnnotation], seeded_pair: VerbNounPair | None = None
) -> Disagreements:
    """Compare at least one graph. Each edge that is not in all `graphs` is in one or two questions."""
    aligned_graphs = align_instances(graphs)
    pairs = {(graph.verb, graph.noun) for graph in aligned_graphs}
    if seeded_pair and all(seeded_pair):
        pairs.add((seeded_pair[0], seeded_pair[1]))  # Decoded JSON has a list.
    edge_sets = [graph.edges for graph in aligned_graphs]
    unanimous_edges = frozenset.intersection(*edge_sets)
    disputed_edges = frozenset.union(*edge_sets) - unanimous_edges
    action_text = " ".join(min(pairs)) if len(pairs) == 1 else "do this"

    edge_questions: list[EdgeQuestion] = []
    kind_counts: Counter[str] = Counter()

    def add_question(kind: QuestionKind, text: str, options: dict[frozenset[Edge], str]) -> None:
        kind_counts[kind] += 1
        question = Question(f"{kind}-{kind_counts[kind]}", kind, text, tuple(options.values()))
        edge_questions.append(EdgeQuestion(question, tuple(options)))

    def format_subject(edge: Edge) -> str:
        if edge.source == VERB_NODE:
            return f"Does the camera wearer {action_text}"
        return f"Is the {edge.source}"

    for edges in _group_alternatives(disputed_edges, lambda edge: (edge.source, edge.target)):
        alternatives = _join_alternatives([_format_edges([edge]) for edge in edges])
        text = f"{format_subject(edges[0])} {alternatives}?"
        add_question("preposition", text, _build_options(edges, edge_sets))

    hand_edges = (edge for edge in disputed_edges if edge.target in HANDS)
    for edges in _group_alternatives(hand_edges, lambda edge: (edge.source, edge.relation)):
        both_hands_edge = edges[0]._replace(target=BOTH_HANDS)
        has_single_hands = [edge.target for edge in edges] == [LEFT_HAND, RIGHT_HAND]
        if has_single_hands and both_hands_edge not in unanimous_edges:
            edges.append(both_hands_edge)
        edges.sort(key=lambda edge: HANDS.index(edge.target))
        alternatives = _join_alternatives([_format_edges([edge]) for edge in edges])
        add_question("hand", f"{format_subject(edges[0])} {alternatives}?", _build_options(edges, edge_sets))

    for edge in sorted(disputed_edges.difference(*(question.edges for question in edge_questions))):
        text = f"{format_subject(edge)} {_format_edges([edge])}?"
        add_question("spatial", text, {frozenset([edge]): "Yes", frozenset(): "No"})
    return Disagreements(aligned_graphs, sorted(pairs), unanimous_edges, edge_questions)


def _group_alternatives(edges: Iterable[Edge], key: Callable[[Edge], tuple[str, str]]) -> list[list[Edge]]:
    """Return the sorted groups of at least two `edges` with the same `key`."""
    groups: dict[tuple[str, str], list[Edge]] = {}
    for edge in sorted(edges):
        groups.setdefault(key(edge), []).append(edge)
    return [group for group in groups.values() if len(group) > 1]


def _build_options(edges: Sequence[Edge], edge_sets: Sequence[frozenset[Edge]]) -> dict[frozenset[Edge], str]:
    """Return option texts for each of `edges`, for each combination in `edge_sets`, and for no edge."""
    combinations = sorted(sorted(edge_set.intersection(edges)) for edge_set in edge_sets)
    options = [*([edge] for edge in edges), *filter(None, combinations)]
    return {frozenset(option): _format_edges(option) for option in options} | {frozenset(): _NO_EDGE_OPTION}


def _format_edges(edges: Iterable[Edge]) -> str:
    return " and ".join(f"{edge.relation} {edge.target}" for edge in edges)


def _join_alternatives(texts: Sequence[str]) -> str:
    return f"{', '.join(texts[:-1])} or {texts[-1]}"
