import numpy as np
import pytest

from evaluation.bootstrap import ClipStatistics, compute_point_estimates
from evaluation.scoring import score_predictions
from evaluation.tracks.summarization import graph_support
from evaluation.tracks.summarization.track import SUMMARIZATION
from evaluation.tracks.summarization.types import ClipSample
from evaluation.vocabulary import Vocabulary
from tests.baselines.clip_factories import parse_actions

SAMPLE = ClipSample(
    "clip",
    parse_actions(
        "pick-up knife, with left hand; cut tomato, with knife, on chopping board; take plate:1; "
        "wash paintbrush; dry berry"
    ),
)
VOCABULARY = Vocabulary(("paint", "stir"), ("paint", "wall"), ())


@pytest.mark.parametrize(
    ("summary", "expected_verbs", "expected_objects"),
    [
        ("Camera wearer was in a kitchen and cut tomatoes with knives.", (1, 1), (2, 2)),
        ("He picked up the knife, then repaired a spaceship.", (1, 2), (1, 2)),
        ("C takes plates and is washing a paint brush.", (2, 2), (2, 2)),
        ("She used a knife to cut a piece of tomato on the board", (1, 1), (3, 3)),
        ("Camera wearer painted the wall with a knife and paint.", (0, 1), (1, 3)),
        ("Camera wearer was in the room drying berries with his hands.", (1, 1), (2, 2)),
        ("He cut the tomato, cuts the tomato and stirred, stirring.", (1, 2), (1, 1)),
        ("THE CAMERA-WEARER CAREFULLY TOOK THE KNIFE", (1, 1), (1, 1)),
        ("Camera wearer was outdoors.", (0, 0), (0, 0)),
        ("", (0, 0), (0, 0)),
    ],
)
def test_supported_and_mentioned_counts(summary, expected_verbs, expected_objects):
    [counts] = graph_support.compute_sample_statistics([summary], [SAMPLE], VOCABULARY)
    assert (tuple(counts[::2]), tuple(counts[1::2])) == (expected_verbs, expected_objects)


def test_metric_pools_mentions_and_is_null_for_stored_scores_without_it(get_task):
    task = get_task("summarization")
    summaries = [
        f"He {sample.graphs[0].verb} the {sample.graphs[0].noun} and a comet."
        for sample in task.inputs.samples
    ]
    result = score_predictions(summaries, task).parts["live"]
    keys = ("graph_support", "verb_support", "object_support")
    assert [result.metrics[key] for key in keys] == pytest.approx([200 / 3, 100, 50])
    statistics = result.clip_statistics
    version_2_statistics = ClipStatistics(
        statistics.clip_ids, np.delete(statistics.per_clip_sums, slice(-6, -2), 1)
    )
    assert compute_point_estimates(SUMMARIZATION, version_2_statistics) == pytest.approx(
        result.metrics | dict.fromkeys(keys)
    )
