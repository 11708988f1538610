"""Converts responses in free text to ranked actions."""

from collections.abc import Sequence
from typing import Any

from ...formats.limits import MAX_ACTION_PREDICTIONS
from ...formats.responses.lexicon import Lexicon
from ...formats.responses.parser import parse_action_predictions
from ...task import Inputs
from ...vocabulary import Vocabulary
from ..response_conversion import ConversionStatistics
from .types import ActionPredictions, WindowSample


def convert_to_actions(
    responses: Sequence[Any], inputs: Inputs[WindowSample], statistics: ConversionStatistics
) -> ActionPredictions:
    """Return the actions in `responses`, one per sample of `inputs`, and record them in `statistics`."""
    predictions = [
        parse_action_predictions(response, build_window_lexicon(inputs.vocabulary, sample))[
            :MAX_ACTION_PREDICTIONS
        ]
        for response, sample in zip(responses, inputs.samples, strict=True)
    ]
    statistics.record_parsed_responses(inputs, responses, predictions)
    return predictions


def build_window_lexicon(vocabulary: Vocabulary, sample: WindowSample) -> Lexicon:
    """Return the labels of `vocabulary` and of the actions of `sample`, which can be outside it."""
    return Lexicon(
        (*vocabulary.verbs, *(action.verb for action in sample.observed)),
        (*vocabulary.objects, *(action.noun for action in sample.observed)),
    )
