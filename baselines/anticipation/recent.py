"""Predicts the most recent actions of the window, because actions often repeat."""

from baselines.actions import VerbNounPair, get_verb_noun_pair
from baselines.method import AnticipationPredictor, RunConfig
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.anticipation.types import WindowSample


def fit(train: Dataset, run: RunConfig) -> AnticipationPredictor:
    """Return `predict_recent_actions`, which uses neither `train` nor `run`."""
    return predict_recent_actions


def predict_recent_actions(sample: WindowSample) -> list[VerbNounPair]:
    """Return the five latest distinct (verb, noun) pairs of `sample`, latest first."""
    return list(dict.fromkeys(map(get_verb_noun_pair, reversed(sample.observed))))[:5]
