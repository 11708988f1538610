import numpy as np
import pytest
from msgspec import structs

from evaluation.scoring import score_predictions
from evaluation.tracks.generation.types import GraphScores
from tests.evaluation.tracks.generation.graph_factories import GENERATION_TRACKS, generate_random_scores


def convert_to_source_order(scores, task):
    targets, rows = task.labels["live"].targets, []
    for target in targets:
        rows += [len(rows) + slot for slot in np.argsort(target.source_indices)]
    return GraphScores(
        scores.verbs, None if scores.objects is None else scores.objects[rows], scores.relations[rows]
    )


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_source_order_causes_a_warning_that_names_the_command(track, get_task):
    task = get_task(track)
    scores = generate_random_scores(np.random.default_rng(0), task, true_label_boost=1)
    published_order_report, source_order_report = (
        score_predictions(scores, task),
        score_predictions(convert_to_source_order(scores, task), task),
    )
    assert published_order_report.warnings == []
    (warning,) = source_order_report.warnings
    assert "`easg convert authors FILE`" in warning
    published_order_recall, source_order_recall = (
        report.parts["live"].metrics["with_constraint_gr20"]
        for report in (published_order_report, source_order_report)
    )
    assert f"would be {published_order_recall:.1f}, not {source_order_recall:.1f}" in warning


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_random_scores_cause_no_warning(track, get_task):
    task, rng = get_task(track), np.random.default_rng(0)
    assert not any(
        score_predictions(generate_random_scores(rng, task, true_label_boost=0), task).warnings
        for _ in range(20)
    )


def test_hidden_split_has_no_warnings_or_details(get_task):
    task = get_task("edge-cls")
    scores = convert_to_source_order(
        generate_random_scores(np.random.default_rng(0), task, true_label_boost=1), task
    )
    report = score_predictions(scores, structs.replace(task, hidden=True), include_details=True)
    assert (report.warnings, report.details) == ([], None)
