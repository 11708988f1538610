"""Fills one fixed sentence template for every clip."""

from collections.abc import Iterable, Sequence

from baselines.actions import get_verb_noun_pair
from baselines.method import RunConfig, SummarizationPredictor
from baselines.summarization.salience import select_salient_actions
from baselines.summarization.surface_realization import (
    DEFAULT_OPENING_CLAUSE,
    format_clause,
    format_complement,
    format_sentence,
)
from evaluation.datasets.ego4d_easg.annotations import Action, Dataset


def fit(train: Dataset, run: RunConfig) -> SummarizationPredictor:
    """Return a predictor that renders a clip's two most salient actions. It ignores `train` and `run`."""
    return lambda sample: render_template(sample.graphs, select_salient_actions(sample.graphs, 2))


def render_template(actions: Sequence[Action], selected_indices: Iterable[int]) -> str:
    """Return the template filled with the distinct `actions` at `selected_indices`, in temporal order."""
    actions_by_pair = {
        get_verb_noun_pair(actions[index]): actions[index] for index in sorted(selected_indices)
    }
    return format_sentence(
        DEFAULT_OPENING_CLAUSE,
        [format_clause(action) + format_complement(action, actions) for action in actions_by_pair.values()],
    )
