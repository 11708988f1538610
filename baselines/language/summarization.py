"""Section 6.2 of the paper: one sentence, from a clip's graphs, verb-noun pairs or narrations."""

import re

from baselines.language.predictor import LanguageModelPredictor
from baselines.language.prompts import (
    Prompt,
    build_example_action,
    format_action_sentence,
    format_numbered_lines,
    format_verb_noun_pair,
)
from baselines.method import MethodError, RunConfig, SummarizationPredictor
from baselines.summarization.selection import SELECTION_STRATEGIES
from evaluation.datasets.ego4d_easg.annotations import Action, Dataset
from evaluation.formats.responses.summaries import parse_summary
from evaluation.submission_metadata import Representation
from evaluation.tracks.summarization.types import ClipSample

_INSTRUCTION = (
    "These are the actions of a person who wears a camera, in order. Say in one short sentence what the "
    'person did overall, and where. Start with "Camera wearer", and do not list the single actions.'
)
_EXAMPLE_ACTIONS = (
    build_example_action(
        "take", "envelope", ("from", "drawer"), narration="C takes an envelope from the drawer"
    ),
    build_example_action(
        "fold", "letter", ("with", "both hands"), narration="C folds a letter with both hands"
    ),
    build_example_action(
        "insert", "letter", ("into", "envelope"), narration="C inserts the letter into the envelope"
    ),
    build_example_action("pick up", "stamp", ("from", "desk"), narration="C picks up a stamp from the desk"),
    build_example_action(
        "stick", "stamp", ("on", "envelope"), narration="C sticks the stamp on the envelope"
    ),
    build_example_action("fold", "letter", narration="C folds another letter"),
)
_EXAMPLE_SUMMARY = "Camera wearer folded letters and stamped envelopes in an office."


def fit(train: Dataset, run: RunConfig) -> SummarizationPredictor:
    """Return a predictor that queries the model of `run`. It does not use `train`."""
    return LanguageModelPredictor(run, build_prompt, lambda text, _: parse_summary(text))


def build_prompt(sample: ClipSample, run: RunConfig) -> Prompt:
    """Return the prompt for `sample` with the representation and action selection of `run`."""
    format_action = {
        Representation.EASG: format_action_sentence,
        Representation.VERB_NOUN: format_verb_noun_pair,
        Representation.NARRATIONS: _format_narration,
    }[run.options["representation"]]
    selected_actions = sample.graphs
    if select_actions := SELECTION_STRATEGIES.get(run.options["selection"]):
        selected_actions = tuple(
            selected_actions[index] for index in select_actions(selected_actions, run.options["actions"])
        )
    example_input, sample_input = (
        f"{format_numbered_lines('Action', map(format_action, actions))}\n\nSummary in one sentence:"
        for actions in (_EXAMPLE_ACTIONS, selected_actions)
    )
    return Prompt(_INSTRUCTION, example_input, _EXAMPLE_SUMMARY, sample_input)


def _format_narration(action: Action) -> str:
    """Return the narration of `action` without `#` tags, with `C` or `CameraWearer` as `Camera wearer`."""
    if action.narration is None:
        raise MethodError("This board's inputs have no narrations. Choose another --representation.")
    return re.sub(
        r"\b(?:C|CameraWearer)\b", "Camera wearer", " ".join(re.sub(r"#\w*", " ", action.narration).split())
    )
