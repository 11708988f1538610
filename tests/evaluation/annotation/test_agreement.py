from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.annotation.agreement import (
    DecisionAgreement,
    GraphAgreement,
    compare_answers_with_majority,
    compare_graphs,
    compare_links,
    compute_annotator_agreement,
)
from tests.evaluation.annotation.graph_factories import PROPERTY_SETTINGS, create_graph, generate_graphs


def test_graph_agreement_has_the_expected_rates():
    first = create_graph(
        "with left hand", "from table", boxes={"bowl": (0, 0, 20, 10), "table": (0, 0, 9, 9)}
    )
    agreement = compare_graphs(first, create_graph("with left hand", boxes={"bowl": (10, 0, 20, 10)}))
    assert (agreement.action_rate, agreement.graph_rate) == (1, 0)
    assert (agreement.edge_f1, agreement.mean_iou) == pytest.approx((2 / 3, 1 / 3))


def test_rates_without_observations_are_none():
    empty = GraphAgreement()
    assert {empty.action_rate, empty.graph_rate, empty.edge_f1, empty.mean_iou, DecisionAgreement().rate} == {
        None
    }


def test_an_annotator_who_differs_has_the_lowest_agreement():
    total, by_annotator = compute_annotator_agreement(
        [{1: create_graph(), 2: create_graph(), 3: create_graph(verb="put")}, {1: create_graph()}]
    )
    assert total.action_rate == pytest.approx(1 / 3)
    assert {key: value.action_rate for key, value in by_annotator.items()} == {1: 0.5, 2: 0.5, 3: 0}


def test_only_questions_with_a_majority_count_for_a_validator():
    graphs = [
        create_graph("with left hand", "on table"),
        create_graph("with right hand", "on table"),
        create_graph("with both hands", verb="put"),
    ]
    answers = {"action": 0, "hand-1": 0, "spatial-1": 0}
    assert compare_answers_with_majority(graphs, answers) == DecisionAgreement(1, 2)
    assert compare_answers_with_majority(graphs, answers | {"action": 1}) == DecisionAgreement(2, 2)


@PROPERTY_SETTINGS
@given(generate_graphs(), generate_graphs())
def test_graph_agreement_is_symmetric(first, second):
    assert compare_graphs(first, second) == compare_graphs(second, first)


@PROPERTY_SETTINGS
@given(
    st.lists(st.tuples(st.sampled_from(["cup", "bowl"]), st.integers(0, 2), st.integers(0, 2)), max_size=8)
)
def test_link_agreement_equals_a_count_of_all_pairs(objects):
    first, second = ({str(i): {item[0]: item[side]} for i, item in enumerate(objects)} for side in (1, 2))
    matches = [(a[1] == b[1]) == (a[2] == b[2]) for a, b in combinations(objects, 2) if a[0] == b[0]]
    assert compare_links(first, second) == DecisionAgreement(sum(matches), len(matches))
