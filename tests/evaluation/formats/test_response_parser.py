import random

import pytest

from evaluation.formats.responses.lexicon import Lexicon
from evaluation.formats.responses.parser import parse_action_predictions, parse_graphs
from evaluation.formats.responses.summaries import parse_summary
from evaluation.formats.responses.triplets import ParsedGraph

EMPTY_LEXICON = Lexicon()
GRAPH = ParsedGraph("pick up", [("direct object", "drill bit"), ("with", "right hand")])


@pytest.mark.parametrize(
    "response",
    [
        "Camera wearer - verb - pick up; pick up - direct object - drill bit; pick up - with - right hand",
        "Graph 22: Camera wearer - verb - pick-up; pick-up - direct_object - drill_bit; "
        "pick-up - with - right_hand.",
        "Prediction:\nGraph 6: CW - Verb - Pick-Up, Pick-Up - Direct Object - Drill Bit, "
        "Pick-Up - with - Right Hand",
        "CW - verb - pick-up\r\npick-up - dobj - drill bit\r\npick-up - with - right hand\r\n",
        "Here is the graph:\n\n1. **pick-up** - dobj - drill bit.\n"
        "2. **pick-up** - with - right hand.\nI hope it helps!",
        "- pick up → direct object → the drill bit\n- pick up -> with -> right hand",
        "pick-up - dobj - drill bit; pick-up - with - right hand; CW - verb - pick-up",
        "(CW, verb, pick-up), (pick-up, dobj, drill bit), (pick-up, with, right hand)",
        "[(CW - verb - pick-up), (pick-up - dobj - drill bit), (pick-up - with - right hand)]",
        '```json\n[\n  [\n    "pick-up",\n    "dobj",\n    "drill bit"\n  ],\n'
        '  ["pick-up", "with", "right hand"]\n]\n```',
        '[{"subject": "pick-up", "relation": "dobj", "object": "drill bit"},\n'
        ' {"object": "right hand", "relation": "with", "subject": "pick-up"}]',
        "\x1b[32mpick-up - dobj - drill bit; pick-up - with - right hand\x1b[0m\0",
        "| Subject | Relation | Object |\n|---|:-:|---|\n| pick-up | dobj | drill bit |\r\n"
        "| pick-up | with | right hand |",
        "pick up, direct object, drill bit; pick up, with, right hand",
        "CW-verb-pick-up; pick-up-dobj-drill bit; pick-up-with-right hand",
        "Camera wearer - pick up - drill bit; pick up - with - right hand",
        "CW - verb - pick-up - direct object - drill bit; pick-up - with - right hand:1",
        "<think>take - dobj - cup?</think>pick-up - dobj - drill bit (likely); pick-up - with - right hand",
        "CW - verb - pick-up; pick-up - dobj - drill bit; pick-up - with - right hand; pick-up - fr",
    ],
)
def test_graph_is_parsed_from_each_notation(response):
    assert parse_graphs(response, EMPTY_LEXICON) == [GRAPH]


@pytest.mark.parametrize(
    "response",
    [
        "Action 6: pick-up drill bit\nAction 7: turn screw",
        "Action 6: pick up drill bit Action 7: Turn screw.",
        "1. Pick up the drill bit with the right hand.\n2) The camera wearer turn a screw",
        "pick-up, drill bit\nturn, screw",
        "pick up, drill bit; turn, screw",
        "pick up drill bit, turn screw",
        "Next:\r\n| Verb | Noun |\r\n| --- | --- |\r\n| pick up | drill bit |\r\n| turn | screw |\r\n",
        " - Verb: Pick-up\nDirect Object: Drill bit\nUsing: Right Hand\n\nverb: turn, noun: screw",
        "pick_up - drill_bit, turn - screw",
        "(pick up, drill bit), (turn, screw)",
        '{"guesses": [{"verb": "pick-up", "noun": "drill bit"}, {"noun": "screw", "verb": "turn"}]}',
        "Sure! Here are the next actions:\n* pick up drill bit\n* turn screw",
        "Graph 1: CW - verb - pick-up; pick-up - dobj - drill bit "
        "Graph 2: CW - verb - turn; turn - dobj - screw",
        "pick-up - dobj - drill bit; drill bit - on - table; turn - dobj - screw",
        "pick-up - dobj - drill bit\nturn - with - right hand; turn - dobj - screw",
    ],
)
def test_actions_are_parsed_in_order(response):
    assert parse_action_predictions(response, EMPTY_LEXICON) == [("pick up", "drill bit"), ("turn", "screw")]


def test_object_to_object_edge_stays_in_its_graph():
    (graph,) = parse_graphs(
        "CW - verb - add; add - dobj - flour; add - to - bowl; bowl - with - dough", EMPTY_LEXICON
    )
    assert graph.edges == [("direct object", "flour"), ("to", "bowl"), ("with", "dough")]


def test_one_verb_can_have_several_actions():
    assert parse_action_predictions("take - dobj - cup\ntake - dobj - pan", EMPTY_LEXICON) == [
        ("take", "cup"),
        ("take", "pan"),
    ]


def test_known_verbs_determine_the_verb_boundary():
    assert parse_action_predictions("let go drill", EMPTY_LEXICON) == []
    assert parse_action_predictions("let go drill", Lexicon(["let-go"])) == [("let go", "drill")]


@pytest.mark.parametrize(
    "response", ["", "...", "Sorry, I cannot help with that.", "Graph 22:", "<think>take cup"]
)
def test_unparsable_response_has_no_actions(response):
    assert parse_action_predictions(response, EMPTY_LEXICON) == []


@pytest.mark.parametrize(
    "response",
    [
        "C cut an onion.",
        "Summary: C cut an\nonion.",
        '**Summary:** "C cut an onion."',
        "Here is a summary of the clip:\n\nC cut an onion.",
        "#Summary C cut an onion.",
    ],
)
def test_summary_heading_is_removed(response):
    assert parse_summary(response) == "C cut an onion."


def test_trailing_heading_does_not_remove_the_summary():
    assert parse_summary("C cut an onion\n\nSummary in one sentence:") == "C cut an onion"


def test_long_summary_is_truncated_at_a_word():
    assert parse_summary("onions " * 500) == " ".join(["onions"] * 143)
    assert len(parse_summary("x" * 5000)) == 1000


def test_random_responses_yield_storable_labels():
    rng = random.Random(0)
    fragments = [*"()[]{},;:.-\n\"'\0\ud800 ", " - ", "verb", "dobj", "take", "cup", "Graph 1:", "CW", "with"]
    predicted_actions = [
        parse_action_predictions("".join(rng.choices(fragments, k=30)), EMPTY_LEXICON) for _ in range(1000)
    ]
    assert any(predicted_actions)
    assert (
        b"\0"
        not in "".join(verb + noun for response in predicted_actions for verb, noun in response).encode()
    )
