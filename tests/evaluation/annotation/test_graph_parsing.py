import msgspec
import pytest
from hypothesis import given

from evaluation.annotation.graph_parsing import parse_graph
from evaluation.annotation.graphs import Grounding, InvalidAnnotationError, find_unknown_labels
from evaluation.vocabulary import Vocabulary
from tests.evaluation.annotation.graph_factories import (
    FRAME_SIZE,
    PROPERTY_SETTINGS,
    create_graph,
    generate_graphs,
)

TRIPLETS = [["CW", "verb", "take"], ["take", "dobj", "bowl"]]


def build_body(*triplets, **box):
    groundings = {"pnr": {"bowl": {"left": 10, "top": 20, "width": 30, "height": 40} | box}}
    return {"triplets": [*TRIPLETS, *triplets], "groundings": groundings}


def test_spelling_order_and_duplicates_do_not_change_the_graph():
    triplets = [
        ["Pick_up", "WITH", "right_hand"],
        ["pick up", "with", " Right Hand "],
        ["pick up", "direct object", "bowl:0"],
        ["Bowl", "in", "bowl: 01"],
        ["Camera wearer", "verb", "pick-up"],
    ]
    expected = create_graph("with right hand", ("bowl", "in", "bowl:1"), verb="pick up")
    assert parse_graph({"triplets": triplets}, FRAME_SIZE) == expected


def test_an_object_can_have_the_label_of_the_verb():
    triplets = [["CW", "verb", "iron"], ["iron", "dobj", "shirt"], ["iron", "with", "iron"]]
    assert parse_graph({"triplets": triplets}, FRAME_SIZE) == create_graph(
        "with iron", verb="iron", noun="shirt"
    )


def test_a_box_is_clipped_to_the_frame():
    graph = parse_graph(build_body(left=-5, top=470), FRAME_SIZE)
    assert graph.get_boxes("bowl") == {"pnr": Grounding(0, 470, 25, 10)}


def test_a_box_without_a_triplet_is_ignored():
    body = build_body()
    body["groundings"] |= {"pre": {"cup": body["groundings"]["pnr"]["bowl"]}, "post": None}
    assert parse_graph(body, FRAME_SIZE) == parse_graph(build_body(), FRAME_SIZE)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([], "Expected `object`, got `array`"),
        ({}, "missing required field `triplets`"),
        ({"triplets": [["take", "dobj"]]}, "length 3"),
        ({"triplets": TRIPLETS * 26}, "length <= 50"),
        ({"triplets": TRIPLETS[1:]}, "VERB]; this one has none"),
        ({"triplets": TRIPLETS[:1]}, "NOUN]; this one has none"),
        ({"triplets": [TRIPLETS[0], ["put", "dobj", "bowl"]]}, 'starts at "put"; expected "take"'),
        (build_body(["CW", "verb", "put"]), 'has "put", "take"'),
        (build_body(["take", "dobj", "cup"]), 'has "bowl", "cup"'),
        (build_body(["cup", "on", "table"]), 'starts at "cup"'),
        (build_body(["bowl", "in", "bowl"]), "to itself"),
        (build_body(["take", " ", "cup"]), "has 0 characters"),
        (build_body(["take", "in", "x" * 61]), "has 61 characters"),
        (build_body(["take", "in", "a:b"]), "colon"),
        (build_body(["take", "in", "a\0"]), "control character"),
        (build_body(["take", "in", "\ud800"]), "control character"),
        (build_body(width=0), "PNR frame has width 0"),
        (build_body(left=640), "outside the frame of 640 by 480"),
        (build_body(left=float("nan")), "left"),
        (build_body(left="1"), "Expected `float`"),
        (build_body(left=0.1, top=0.1, width=0.5, height=0.5), "not fractions"),
        ({"triplets": TRIPLETS, "groundings": {"middle": {}}}, "'middle'"),
    ],
)
def test_an_invalid_graph_is_refused_with_its_cause(body, message):
    with pytest.raises(InvalidAnnotationError) as error:
        parse_graph(body, FRAME_SIZE)
    assert message in str(error.value)


def test_two_boxes_of_one_object_are_refused():
    body = build_body()
    body["groundings"]["pnr"]["Bowl"] = body["groundings"]["pnr"]["bowl"]
    with pytest.raises(InvalidAnnotationError, match="given twice"):
        parse_graph(body, FRAME_SIZE)


@PROPERTY_SETTINGS
@given(generate_graphs())
def test_a_canonical_graph_parses_to_itself(graph):
    assert parse_graph(msgspec.to_builtins(graph), FRAME_SIZE) == graph


def test_unknown_labels_are_found_per_class():
    vocabulary = Vocabulary(("pick-up",), ("bowl", "right_hand"), ("dobj", "with"))
    known_graph = create_graph("with right hand", "with bowl:1", verb="pick up")
    assert find_unknown_labels(known_graph, vocabulary) == []
    assert find_unknown_labels(create_graph("near cup", verb="bowl"), vocabulary) == ["bowl", "cup", "near"]
