"""Parses a corpus of model-written responses, with model-written expected actions, on the sample vocabulary.

The kind `SmolLM2-135M-Instruct` is that model's unedited output. The kind `blind` was written without access
to the parser.
"""

import json
from pathlib import Path

import pytest

from evaluation.formats.responses.lexicon import Lexicon
from evaluation.formats.responses.parser import parse_action_predictions, parse_graphs
from evaluation.formats.responses.summaries import parse_summary
from evaluation.formats.responses.triplets import ParsedGraph
from evaluation.formats.special_tokens import find_special_token

CORPUS_PATH = Path(__file__).parent / "response_corpus" / "anticipation.jsonl"
SUMMARY = "Camera wearer sliced a leek in a kitchen."


def iter_corpus_parameters():
    for line_number, line in enumerate(CORPUS_PATH.read_bytes().splitlines(), 1):
        case = json.loads(line)
        yield pytest.param(case["reply"], case["expected"], id=f"{case['kind']}-{line_number}")


@pytest.fixture
def lexicon(sample_dataset):
    return Lexicon(sample_dataset.vocabulary.verbs, sample_dataset.vocabulary.objects)


@pytest.mark.parametrize(("response", "expected"), list(iter_corpus_parameters()))
def test_corpus_response_has_expected_actions(response, expected, lexicon):
    assert [list(action) for action in parse_action_predictions(response, lexicon)] == expected


def test_graph_in_paper_notation_is_not_lemmatized(lexicon):
    response = " 35: Camera wearer - verb - tightening; tightening - direct object - screws"
    assert parse_action_predictions(response, lexicon) == [("tightening", "screws")]


def test_known_noun_can_contain_a_preposition():
    lexicon = Lexicon(["fold"], ["cloth", "piece of cloth"])
    assert parse_action_predictions("C folds the piece of cloth.", lexicon) == [("fold", "piece of cloth")]


def test_sentence_complements_become_edges(lexicon):
    assert parse_graphs("C is slicing the leeks on the chopping board with both hands.", lexicon) == [
        ParsedGraph("slice", [("direct object", "leek"), ("on", "chopping board"), ("with", "both hands")])
    ]


@pytest.mark.parametrize(
    "response",
    [
        f'```json\n{{"summary": "{SUMMARY}"}}\n```',
        f'{{"actions": ["slice leek"], "summary": "{SUMMARY}"}}',
        f"{SUMMARY}<|im_end|>",
        f"<pad> {SUMMARY}</s>",
        f"<think>Hmm.</think><answer>{SUMMARY}</answer>",
        f"<thought>Hmm.</thought>{SUMMARY}",
        f"<summary>{SUMMARY}</summary>",
        [{"generated_text": SUMMARY}],
        str([{"summary_text": SUMMARY}]),
        {"response": {"body": {"choices": [{"message": {"content": SUMMARY}}]}}, "error": None},
        f"Sure. Here's a summary:\n{SUMMARY}",
        f"Certainly! Here is one sentence:\n\n> {SUMMARY}\n\nLet me know if you need more.",
        f"## Overview\n{SUMMARY} I hope this helps!",
        [SUMMARY, "Camera wearer cooked."],
    ],
)
def test_summary_is_extracted(response):
    assert parse_summary(response) == SUMMARY


@pytest.mark.parametrize(
    "response", ["I'm sorry, I can't see the video.", "<think>They slice", {"error": "x"}]
)
def test_response_without_summary_is_unreadable(response):
    assert parse_summary(response) == ""


@pytest.mark.parametrize("token", ["</s>", "<|im_end|>", "<think>", "[THINK]", "</answer>", "[SEP]", "<pad>"])
def test_special_token_is_found(token):
    assert find_special_token(f"C cooked.{token} C ate.") == token


def test_ordinary_brackets_are_not_special_tokens():
    assert find_special_token("C cut a [pad] of <5 cm, then <b>ate</b>.") is None
