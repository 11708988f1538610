"""Section 6.1 of the paper: the next action, from a window of graphs or of verb-noun pairs."""

from baselines.language.predictor import LanguageModelPredictor
from baselines.language.prompts import (
    Prompt,
    build_example_action,
    format_numbered_lines,
    format_triplets,
    format_verb_noun_pair,
)
from baselines.method import AnticipationPredictor, RunConfig
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.formats.responses.parser import parse_action_predictions
from evaluation.submission_metadata import Representation
from evaluation.tracks.anticipation.text_conversion import build_window_lexicon
from evaluation.tracks.anticipation.types import WindowSample

# One completion contains all five predictions, because servers reject or ignore the parameter `n`.
_INSTRUCTION_TEMPLATE = (
    "These are the latest actions of a person who wears a camera, oldest first, "
    "each written as {format_description}. "
    "Give five different guesses at the very next action, the likeliest first, one a line and in the same "
    "form. An action often repeats. Write nothing else."
)
_FORMATS_BY_REPRESENTATION = {
    Representation.EASG: ("Graph", format_triplets, "a graph of triplets"),
    Representation.VERB_NOUN: ("Action", format_verb_noun_pair, "a verb and a noun"),
}
_EXAMPLE_WINDOW = (
    build_example_action("take", "envelope", ("from", "drawer"), ("with", "left hand")),
    build_example_action("fold", "letter", ("with", "both hands")),
    build_example_action("insert", "letter", ("into", "envelope")),
    build_example_action("pick up", "stamp", ("with", "right hand")),
)
_EXAMPLE_PREDICTIONS = (
    build_example_action("stick", "stamp", ("on", "envelope")),
    build_example_action("pick up", "stamp"),
    build_example_action("seal", "envelope"),
    build_example_action("put down", "envelope", ("on", "desk")),
    build_example_action("fold", "letter"),
)


def fit(train: Dataset, run: RunConfig) -> AnticipationPredictor:
    """Return a predictor that queries the model of `run` and parses its text with the labels of `train`."""

    def parse_actions(text: str, sample: WindowSample) -> list[tuple[str, str]]:
        actions = parse_action_predictions(text, build_window_lexicon(train.vocabulary, sample))
        return list(dict.fromkeys(actions))  # A duplicate would occupy one of the five ranks.

    return LanguageModelPredictor(run, build_prompt, parse_actions)


def build_prompt(sample: WindowSample, run: RunConfig) -> Prompt:
    """Return the prompt for `sample` in the representation of `run`."""
    heading, format_action, format_description = _FORMATS_BY_REPRESENTATION[run.options["representation"]]
    example_input, sample_input = (
        f"{format_numbered_lines(heading, map(format_action, actions))}\n\nFive guesses at the next action:"
        for actions in (_EXAMPLE_WINDOW, sample.observed)
    )
    return Prompt(
        _INSTRUCTION_TEMPLATE.format(format_description=format_description),
        example_input,
        format_numbered_lines("Guess", map(format_action, _EXAMPLE_PREDICTIONS)),
        sample_input,
    )
