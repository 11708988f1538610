"""Consensus retrieval: selects the train summary with the highest CIDEr against those of similar clips."""

from heapq import nlargest
from operator import itemgetter

from baselines.method import RunConfig, SummarizationPredictor
from baselines.summarization.expected_cider import ExpectedCiderScorer
from baselines.summarization.neighbours import NearestNeighbourIndex
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.summarization.types import ClipSample

SIMILARITY_EXPONENT = 2
NEAREST_SUMMARY_COUNT = 30
"""The number of nearest summaries, which are both the candidates and the references."""


def fit(train: Dataset, run: RunConfig) -> SummarizationPredictor:
    """Index the summaries of `train` and return the predictor. It uses no option of `run`."""
    neighbours = NearestNeighbourIndex(train)

    def predict_summary(sample: ClipSample) -> str:
        nearest_summaries = nlargest(
            NEAREST_SUMMARY_COUNT,
            neighbours.get_weighted_references(sample.graphs, SIMILARITY_EXPONENT),
            key=itemgetter(1),
        )
        return max(
            (summary for summary, _ in nearest_summaries),
            key=ExpectedCiderScorer(nearest_summaries, neighbours.squared_idf),
        )

    return predict_summary
