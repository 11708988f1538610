"""Alignment, the validation questions and merging."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.annotation.alignment import align_instances
from evaluation.annotation.graph_parsing import parse_graph
from evaluation.annotation.graphs import Grounding, InvalidAnnotationError
from evaluation.annotation.merging import merge_graphs
from evaluation.annotation.questions import build_questions, find_disagreements
from tests.evaluation.annotation.graph_factories import (
    FRAME_SIZE,
    PROPERTY_SETTINGS,
    create_graph,
    generate_graphs,
)

LEFT_BOX, RIGHT_BOX = (0, 0, 50, 50), (300, 100, 50, 50)
GRAPH_TRIPLES = st.lists(generate_graphs(), min_size=3, max_size=3)


def merge_by_option_texts(graphs, *texts, seeded_pair=None):
    questions = build_questions(graphs, seeded_pair)
    answers = {
        question.id: question.options.index(text) for question, text in zip(questions, texts, strict=True)
    }
    return merge_graphs(graphs, answers, seeded_pair)


def test_agreeing_graphs_need_no_question_and_get_coordinate_wise_medians():
    boxes = [(10, 90, 30, 5), (20, 10, 99, 6), (90, 20, 10, 70)]
    graphs = [create_graph("with left hand", boxes={"bowl": box}) for box in boxes]
    assert build_questions(graphs, ("take", "bowl")) == []
    assert merge_graphs(graphs, {}) == create_graph("with left hand", boxes={"bowl": (20, 20, 30, 6)})


def test_a_median_uses_only_the_annotators_who_drew_the_box():
    graphs = [create_graph(boxes={"bowl": (left, 0, 10, 10)}) for left in (10, 20)] + [create_graph()]
    assert merge_graphs(graphs, {}).groundings["pre"] == {"bowl": Grounding(15, 0, 10, 10)}


@pytest.mark.parametrize(
    ("minority", "majority", "kind", "text", "options"),
    [
        (
            create_graph(verb="press", noun="dough"),
            create_graph(),
            "action",
            "Does the camera wearer press dough or take bowl?",
            ("press dough", "take bowl"),
        ),
        (
            create_graph("on left hand"),
            create_graph("with left hand"),
            "preposition",
            "Does the camera wearer take bowl on left hand or with left hand?",
            ("on left hand", "with left hand", "None of these"),
        ),
        (
            create_graph("with left hand"),
            create_graph("with right hand"),
            "hand",
            "Does the camera wearer take bowl with left hand, with right hand or with both hands?",
            ("with left hand", "with right hand", "with both hands", "None of these"),
        ),
        (
            create_graph(("bowl", "with", "flour")),
            create_graph(),
            "spatial",
            "Is the bowl with flour?",
            ("Yes", "No"),
        ),
    ],
)
def test_each_question_of_the_paper_can_overrule_the_majority(minority, majority, kind, text, options):
    graphs = [majority, minority, majority]
    [question] = build_questions(graphs)
    assert (question.kind, question.text, question.options) == (kind, text, options)
    assert build_questions([minority, majority, minority]) == [question]
    assert merge_graphs(graphs, {question.id: 0}) == minority


def test_both_hands_get_the_box_around_the_single_hands():
    graphs = [
        create_graph("with left hand", boxes={"left hand": LEFT_BOX}),
        create_graph("with right hand", boxes={"right hand": RIGHT_BOX}),
    ]
    expected = create_graph("with both hands", boxes={"both hands": (0, 0, 350, 150)})
    assert merge_by_option_texts(graphs, "with both hands") == expected


def test_two_prepositions_of_one_annotator_can_both_be_kept():
    graphs = [create_graph("from cup", "in cup"), create_graph()]
    assert merge_by_option_texts(graphs, "from cup and in cup") == graphs[0]


def test_an_edge_in_two_questions_needs_both_answers():
    graphs = [create_graph("with left hand"), create_graph("in left hand"), create_graph("with right hand")]
    assert merge_by_option_texts(graphs, "with left hand", "with left hand") == graphs[0]
    assert merge_by_option_texts(graphs, "with left hand", "with right hand") == graphs[2]


def test_rejecting_an_object_removes_its_edges():
    graphs = [create_graph("from cup", ("cup", "on", "table")), create_graph()]
    assert merge_by_option_texts(graphs, "No", "Yes") == create_graph()


def test_a_unanimous_correction_is_reviewed():
    graphs = [create_graph()] * 3
    assert merge_by_option_texts(graphs, "take bowl", seeded_pair=["put", "cup"]) == graphs[0]
    assert merge_by_option_texts(graphs, "put cup", seeded_pair=["put", "cup"]) is None


def test_instances_are_matched_by_their_boxes():
    first = create_graph("from cup", "into cup:1", boxes={"cup": LEFT_BOX, "cup:1": RIGHT_BOX})
    second = create_graph("from cup:1", "into cup", boxes={"cup:1": LEFT_BOX, "cup": RIGHT_BOX})
    assert build_questions([first, second]) == []
    assert merge_graphs([first, second], {}) in (first, second)


def test_instances_without_boxes_are_matched_by_their_relations():
    graphs = [create_graph("from cup", "into cup:1"), create_graph("from cup:1", "into cup")]
    assert build_questions(graphs) == []


def test_the_direct_object_gets_the_first_instance_number():
    graph = create_graph("into bowl", noun="bowl:3", boxes={"bowl:3": LEFT_BOX})
    assert align_instances([graph]) == [create_graph("into bowl:1", boxes={"bowl": LEFT_BOX})]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([0], "answers is a list of 1 item"),
        ({}, '"spatial-1" has no answer'),
        ({"spatial-1": 0, "hand-1": 0}, 'no question "hand-1"'),
        ({"spatial-1": 2}, "from 0 to 1"),
        ({"spatial-1": -1}, "the number -1"),
        ({"spatial-1": True}, "is true"),
        ({"spatial-1": "Yes"}, 'the text "Yes"'),
    ],
)
def test_invalid_answers_are_refused(answers, message):
    with pytest.raises(InvalidAnnotationError, match=message):
        merge_graphs([create_graph("on table"), create_graph()], answers)


@PROPERTY_SETTINGS
@given(GRAPH_TRIPLES, st.data())
def test_any_answers_give_a_valid_graph_whatever_the_order(graphs, data):
    questions = build_questions(graphs)
    answers = {item.id: data.draw(st.integers(0, len(item.options) - 1)) for item in questions}
    merged = merge_graphs(graphs, answers)
    assert parse_graph(msgspec.to_builtins(merged), FRAME_SIZE) == merged
    shuffled_graphs = data.draw(st.permutations(graphs))
    assert build_questions(shuffled_graphs) == questions
    assert merge_graphs(shuffled_graphs, answers) == merged


@PROPERTY_SETTINGS
@given(GRAPH_TRIPLES)
def test_a_validator_can_select_each_annotators_graph(graphs):
    disagreements = find_disagreements(graphs)
    for graph in disagreements.graphs:
        answers = {
            item.question.id: item.edge_options.index(graph.edges & item.edges)
            for item in disagreements.edge_questions
        }
        if len(disagreements.pairs) > 1:
            answers["action"] = disagreements.pairs.index((graph.verb, graph.noun))
        assert merge_graphs(graphs, answers).triplets == graph.triplets


@PROPERTY_SETTINGS
@given(generate_graphs())
def test_identical_graphs_merge_to_themselves(graph):
    assert [merge_graphs([graph] * 3, {})] == align_instances([graph])
