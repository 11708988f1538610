"""The template, filled by story-driven selection or by one of its comparison methods."""

from baselines.method import RunConfig, SummarizationPredictor
from baselines.summarization.selection import SELECTION_STRATEGIES
from baselines.summarization.template import render_template
from evaluation.datasets.ego4d_easg.annotations import Dataset


def fit(train: Dataset, run: RunConfig) -> SummarizationPredictor:
    """Return a template predictor with the action selection of `run`. It does not use `train`."""
    select_actions = SELECTION_STRATEGIES[run.options["selection"]]
    return lambda sample: render_template(
        sample.graphs, select_actions(sample.graphs, run.options["actions"])
    )
