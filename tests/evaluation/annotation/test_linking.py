import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.annotation.agreement import compare_graphs
from evaluation.annotation.graphs import InvalidAnnotationError
from evaluation.annotation.linking import apply_link_corrections, link_graphs, suggest_links
from tests.evaluation.annotation.graph_factories import PROPERTY_SETTINGS, create_graph, generate_graphs

LEFT_BOX, RIGHT_BOX = (0, 0, 50, 50), (300, 100, 50, 50)
GRAPHS = {
    "a": create_graph(boxes={"bowl": LEFT_BOX}),
    "b": create_graph("from bowl:1", boxes={"bowl": RIGHT_BOX, "bowl:1": LEFT_BOX}),
    "c": create_graph("on table", boxes={"bowl": RIGHT_BOX}),
}


def test_suggestions_follow_the_boxes():
    assert suggest_links(GRAPHS) == {
        "a": {"bowl": 0},
        "b": {"bowl": 1, "bowl:1": 0},
        "c": {"bowl": 1, "table": 0},
    }


def test_a_single_object_that_moved_stays_one_instance():
    assert suggest_links({uid: GRAPHS[uid] for uid in "ac"})["c"]["bowl"] == 0


def test_empty_corrections_accept_the_suggestions():
    assert apply_link_corrections(suggest_links(GRAPHS), {}) == suggest_links(GRAPHS)


def test_corrections_rename_objects_and_their_boxes_by_first_occurrence():
    suggestions = suggest_links(GRAPHS)
    links = apply_link_corrections(suggestions, {"instances": {"c": {"bowl": 7}}})
    assert suggestions == suggest_links(GRAPHS)
    assert link_graphs(GRAPHS, links) == {
        "a": GRAPHS["a"],
        "b": create_graph("from bowl", noun="bowl:1", boxes={"bowl:1": RIGHT_BOX, "bowl": LEFT_BOX}),
        "c": create_graph("on table", noun="bowl:2", boxes={"bowl:2": RIGHT_BOX}),
    }


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        (None, "Expected `object`"),
        ({"links": {}}, "unknown field `links`"),
        ({"instances": {"z": {}}}, 'no graph "z"'),
        ({"instances": {"a": {"cup": 0}}}, 'no object "cup"'),
        ({"instances": {"a": {"bowl": -1}}}, ">= 0"),
        ({"instances": {"b": {"bowl": 0}}}, "different instance numbers"),
    ],
)
def test_invalid_corrections_are_refused(corrections, message):
    with pytest.raises(InvalidAnnotationError, match=message):
        apply_link_corrections(suggest_links(GRAPHS), corrections)


@PROPERTY_SETTINGS
@given(st.lists(generate_graphs(), max_size=4))
def test_linking_changes_only_instance_numbers(graph_list):
    graphs = {str(index): graph for index, graph in enumerate(graph_list)}
    for uid, linked in link_graphs(graphs, suggest_links(graphs)).items():
        assert len(linked.object_names) == len(graphs[uid].object_names)
        agreement = compare_graphs(linked, graphs[uid])
        assert agreement.graph_rate == 1
        assert agreement.mean_iou in (1, None)
