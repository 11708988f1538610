"""Prompt construction and completion parsing."""

import pytest
from msgspec import structs

from baselines.actions import get_verb_noun_pair
from baselines.method import MethodError
from baselines.registry import METHODS
from baselines.runner import compute_predictions
from baselines.summarization.selection import SELECTION_STRATEGIES
from evaluation.formats.responses.lexicon import Lexicon
from evaluation.formats.responses.parser import parse_action_predictions
from tests.baselines.language.chat_server import build_completion_response


@pytest.mark.parametrize("representation", ["easg", "verb-noun"])
@pytest.mark.parametrize(("track", "window_length"), [("anticipation-t5", 5), ("anticipation-t20", 20)])
def test_prompt_has_four_parts_and_contains_only_its_window(
    track, window_length, representation, run_llm_method, chat_server
):
    samples, predictions = run_llm_method(track, representation=representation, concurrency=1)
    assert predictions == [[get_verb_noun_pair(sample.observed[-1])] for sample in samples]
    instruction, example_output, sample_input = (
        message["content"] for message in chat_server.requests[0]["messages"]
    )
    assert "next action" in instruction
    assert "envelope" in instruction
    assert len(set(parse_action_predictions(example_output, Lexicon()))) == 5
    window_text = sample_input.rpartition("\n\n")[0]
    assert len(window_text.splitlines()) == window_length
    assert ("direct object" in window_text) == (representation == "easg")
    assert parse_action_predictions(window_text, Lexicon(action.verb for action in samples[0].observed)) == [
        get_verb_noun_pair(action) for action in samples[0].observed
    ]


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (
            "Graph 22: Camera wearer - verb - Pick-Up, pick-up - direct_object - Drill.",
            [("pick up", "drill")],
        ),
        ("Guess 1: take cup\nGuess 2: Take cup.\nGuess 3: wash pan", [("take", "cup"), ("wash", "pan")]),
        ([{"type": "thinking"}, {"type": "text", "text": "take cup"}], [("take", "cup")]),
        ("1 - dobj - cup", [("", "cup")]),
        ("Sorry, I cannot help with that.", []),
        (None, []),
    ],
)
def test_completions_are_parsed(completion, expected, run_llm_method, chat_server):
    chat_server.build_response = lambda request: build_completion_response(completion)
    assert run_llm_method("anticipation-t5")[1] == [expected] * 6


def test_summarization_prompt_uses_requested_representation(run_llm_method):
    samples, sentences = run_llm_method("summarization")
    pairs = run_llm_method("summarization", representation="verb-noun")[1]
    narrations = run_llm_method("summarization", representation="narrations")[1]
    for sample, sentence, pair_text, narration in zip(samples, sentences, pairs, narrations, strict=True):
        last_action = sample.graphs[-1]
        assert pair_text == f"{last_action.verb} {last_action.noun}"
        assert sentence.startswith(f"Camera wearer {pair_text}")
        assert all(target in sentence for _, _, target in last_action.triplets)
        assert narration == last_action.narration.replace("CameraWearer", "Camera wearer")


@pytest.mark.parametrize("selection", SELECTION_STRATEGIES)
def test_prompt_contains_only_selected_actions(selection, run_llm_method, chat_server):
    samples, _ = run_llm_method(
        "summarization", representation="verb-noun", selection=selection, actions=3, concurrency=1
    )
    selected_actions = [
        samples[0].graphs[index] for index in SELECTION_STRATEGIES[selection](samples[0].graphs, 3)
    ]
    assert chat_server.requests[0]["messages"][-1]["content"].splitlines()[:-2] == [
        f"Action {number}: {action.verb} {action.noun}" for number, action in enumerate(selected_actions, 1)
    ]


def test_missing_narrations_are_reported(chat_server, sample_dataset, get_task):
    inputs = get_task("summarization").inputs
    graphs = tuple(structs.replace(action, narration=None) for action in inputs.samples[0].graphs)
    inputs = structs.replace(inputs, samples=(structs.replace(inputs.samples[0], graphs=graphs),))
    with pytest.raises(MethodError, match="no narrations"):
        compute_predictions(
            METHODS["llm-summarization"],
            sample_dataset,
            inputs,
            {"model": "a", "representation": "narrations"},
        )
    assert chat_server.requests == []
