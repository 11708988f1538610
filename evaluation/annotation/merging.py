"""Merges the annotations of one action by a validator's answers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..formats.message_formatting import describe_json_value, format_quoted_list, quote_text
from .boxes import compute_enclosing_box, compute_median_box
from .graphs import (
    BOTH_HANDS,
    KEY_FRAME_NAMES,
    LEFT_HAND,
    RIGHT_HAND,
    Edge,
    GraphAnnotation,
    Grounding,
    Groundings,
    InvalidAnnotationError,
    build_graph,
    select_connected_edges,
)
from .questions import ACTION_QUESTION_ID, Question, VerbNounPair, find_disagreements


def parse_answers(value: Any, questions: Sequence[Question]) -> dict[str, int]:
    """Return the decoded JSON `value`, an option index for each question. Raises InvalidAnnotationError."""
    if not isinstance(value, Mapping):
        raise InvalidAnnotationError(
            f"answers is {describe_json_value(value)}; expected an option index by question id."
        )
    question_ids = [question.id for question in questions]
    if unknown_ids := [str(key) for key in value if key not in question_ids]:
        raise InvalidAnnotationError(
            f"There is no question {quote_text(unknown_ids[0])}; expected {format_quoted_list(question_ids)}."
        )
    for question in questions:
        if question.id not in value:
            raise InvalidAnnotationError(f"The question {quote_text(question.id)} has no answer.")
        answer = value[question.id]
        if type(answer) is not int or not 0 <= answer < len(question.options):
            raise InvalidAnnotationError(
                f"The answer to {quote_text(question.id)} is {describe_json_value(answer)}; "
                f"expected an option index from 0 to {len(question.options) - 1}."
            )
    return dict(value)


def merge_graphs(
    graphs: Iterable[GraphAnnotation], answers: Mapping[str, int], seeded_pair: VerbNounPair | None = None
) -> GraphAnnotation | None:
    """Return the graph that `answers` to `build_questions(graphs, seeded_pair)` select from `graphs`.

    It has the unanimous edges and those that every question about them accepts, with median boxes.
    Returns None if `answers` select `seeded_pair` and no graph has it: the action needs new annotations.
    Raises InvalidAnnotationError for invalid `answers`.
    """
    disagreements = find_disagreements(graphs, seeded_pair)
    answers = parse_answers(answers, disagreements.questions)
    verb, noun = disagreements.pairs[answers.get(ACTION_QUESTION_ID, 0)]
    if not any((graph.verb, graph.noun) == (verb, noun) for graph in disagreements.graphs):
        return None
    edges = set(disagreements.unanimous_edges)
    rejected_edges: set[Edge] = set()
    for edge_question in disagreements.edge_questions:
        accepted_edges = edge_question.edge_options[answers[edge_question.question.id]]
        edges |= accepted_edges
        rejected_edges |= edge_question.edges - accepted_edges
    edges = select_connected_edges(noun, edges - rejected_edges)

    # An edge to the noun from a graph with another direct object describes a different action.
    noun_edges = {edge for graph in disagreements.graphs if graph.noun == noun for edge in graph.edges}
    edges = {edge for edge in edges if edge.target != noun or edge in noun_edges}
    return build_graph(verb, noun, edges, merge_groundings(disagreements.graphs))


def merge_groundings(graphs: Sequence[GraphAnnotation]) -> Groundings:
    """Return each object's median box per key frame, over those of the aligned `graphs` that have one.

    If no graph has the object `both hands`, its box encloses those of the single hands.
    """
    has_both_hands = any(BOTH_HANDS in graph.object_names for graph in graphs)
    groundings: Groundings = {}
    for frame_name in KEY_FRAME_NAMES:
        boxes_by_name: dict[str, list[Grounding]] = {}
        for graph in graphs:
            for name, box in graph.groundings[frame_name].items():
                boxes_by_name.setdefault(name, []).append(box)
        medians = {name: compute_median_box(boxes) for name, boxes in boxes_by_name.items()}
        hand_boxes = [medians[hand] for hand in (LEFT_HAND, RIGHT_HAND) if hand in medians]
        if hand_boxes and not has_both_hands:
            medians[BOTH_HANDS] = compute_enclosing_box(hand_boxes)
        groundings[frame_name] = medians
    return groundings
