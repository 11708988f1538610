from collections import Counter
from statistics import fmean

import msgspec
import numpy as np
import pytest

from evaluation.error_analysis import NO_PREDICTION_LABEL, Confusion, Content, compute_frequency_band_rows
from evaluation.scoring import score_predictions
from evaluation.tracks.generation.types import ABSENT_SCORE, GraphScores
from tests.evaluation.tracks.generation import reference_recall
from tests.evaluation.tracks.generation.graph_factories import (
    GENERATION_TRACKS,
    build_graph_target,
    build_graph_task,
    generate_random_scores,
)


def compute_weighted_mean(rows, column):
    return np.average([row.values[column] for row in rows], weights=[row.count for row in rows])


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_generation_breakdowns_average_to_the_metrics(track, get_task):
    task = get_task(track)
    scores = generate_random_scores(np.random.default_rng(0), task)
    report = score_predictions(scores, task, include_details=True)
    metrics, tables = (
        report.parts["live"].metrics,
        {table.title: table.rows for table in report.details.breakdowns},
    )
    assert fmean(row.values[0] for row in tables["By relation"]) == pytest.approx(
        metrics["with_constraint_mr20"]
    )
    assert fmean(row.values[3] for row in tables["By relation"]) == pytest.approx(
        metrics["no_constraint_mr20"]
    )
    assert compute_weighted_mean(tables["By clip"], 0) == pytest.approx(metrics["with_constraint_r20"])
    assert compute_weighted_mean(tables["By clip"], 1) == pytest.approx(metrics["with_constraint_jr20"])

    triplet_counts = [sum(map(len, target.relations)) for target in task.labels["live"].targets]
    recalls = [
        100 * graph["with_constraint_r20"] for graph in reference_recall.compute_graph_recalls(scores, task)
    ]
    for title in ("By verb frequency", "By object frequency"):
        assert compute_weighted_mean(tables[title], 0) == pytest.approx(
            np.average(recalls, weights=triplet_counts)
        )
    assert [sample.score for sample in report.details.worst_samples] == pytest.approx(sorted(recalls)[:10])


def test_public_breakdowns_name_no_clip_verb_or_object(get_task):
    task = get_task("easg-cls")
    details = score_predictions(
        generate_random_scores(np.random.default_rng(0), task), task, include_details=True
    ).details
    public_json, vocabulary = msgspec.json.encode(details.breakdowns).decode(), task.inputs.vocabulary
    assert not [clip for clip in details.clips if clip in public_json]
    assert not {row.label for table in details.breakdowns for row in table.rows} & {
        *vocabulary.verbs,
        *vocabulary.objects,
    }


def test_confusions_and_worst_samples_use_top1_labels():
    targets = [build_graph_target(0, [0, 1], [(0, 1), (2,)])] * 2 + [build_graph_target(1, [2], [(0,)])]
    verbs, objects, relations = (
        np.eye(3, dtype=np.float32)[rows] for rows in ([2, 2, 1], [0, 1, 0, 1, 2], [1, 0, 1, 2, 0])
    )
    objects[4] = ABSENT_SCORE
    task = build_graph_task("easg-cls", targets, (3, 3, 3))
    details = score_predictions(GraphScores(verbs, objects, relations), task, include_details=True).details
    assert details.confusions == (
        Confusion("verb", "v0", "v2", 2),
        Confusion("object", "o2", NO_PREDICTION_LABEL, 1),
        Confusion("relation", "r2", "r0", 1),  # Either relation of a first slot is correct.
    )
    worst_sample = details.worst_samples[0]
    assert (worst_sample.id, worst_sample.score) == ("graph2", 0)
    assert worst_sample.predicted.triplets == (
        ("camera wearer", "verb", "v1"),
        ("v1", "r0", NO_PREDICTION_LABEL),
    )
    assert worst_sample.target.triplets == (("camera wearer", "verb", "v1"), ("v1", "r0", "o2"))


def test_anticipation_details_list_confusions_and_worst_samples(get_task):
    task = get_task("anticipation-t5")
    targets = task.labels["live"].targets
    predicted_actions = [[("juggle", ""), (target.verb, "moon")] for target in targets]
    details = score_predictions(predicted_actions, task, include_details=True).details
    verbs, nouns = (Counter(getattr(target, kind) for target in targets) for kind in ("verb", "noun"))
    for kind, counts, predicted in (("verb", verbs, "juggle"), ("noun", nouns, NO_PREDICTION_LABEL)):
        confusions = [confusion for confusion in details.confusions if confusion.kind == kind]
        assert [confusion.count for confusion in confusions] == [count for _, count in counts.most_common(10)]
        assert all(
            (counts[confusion.true_label], predicted) == (confusion.count, confusion.predicted)
            for confusion in confusions
        )
    assert {row.values for row in details.breakdowns[0].rows} == {(0, 100, 0)}
    assert details.worst_samples[0].predicted == Content(actions=tuple(predicted_actions[0]))
    # All tie at zero, and one clip must not fill the list.
    assert len({sample.clip for sample in details.worst_samples}) == min(10, len(details.clips))


def test_equally_frequent_classes_share_a_band():
    classes = np.repeat(list("abcde"), [10, 4, 4, 1, 1])
    rows = compute_frequency_band_rows(classes, (classes == "b")[:, None].astype(float))
    assert [(row.label, row.count, row.values) for row in rows] == [
        ("Frequent (1 class)", 10, (0,)),
        ("Common (2 classes)", 8, (50,)),
        ("Rare (2 classes)", 2, (0,)),
    ]
