"""Random scores, sampled as in the authors' evaluator."""

from collections.abc import Sequence

import numpy as np

from baselines.method import GenerationPredictor, RunConfig
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.generation.types import GraphSample, GraphScores


def fit(train: Dataset, run: RunConfig) -> GenerationPredictor:
    """Return a predictor of random scores over the vocabulary of `train`, seeded by `run.seed`."""
    vocabulary = train.vocabulary

    def predict_scores(samples: Sequence[GraphSample]) -> GraphScores:
        generator = np.random.default_rng(run.seed)
        slots = [slot for sample in samples for slot in sample.slots]
        relations = generator.random((len(slots), len(vocabulary.relations)), np.float32)
        verbs = objects = None
        if slots[0].object is None:
            objects = generator.random((len(slots), len(vocabulary.objects)), np.float32)
            objects /= objects.sum(1, keepdims=True)
        if samples[0].verb is None:
            verbs = generator.random((len(samples), len(vocabulary.verbs)), np.float32)
            verbs /= verbs.sum(1, keepdims=True)
        return GraphScores(verbs, objects, relations)

    return predict_scores
