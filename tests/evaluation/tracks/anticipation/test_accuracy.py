import pytest

from evaluation.tracks.anticipation import accuracy
from evaluation.tracks.anticipation.types import WindowTarget


def compute_metrics(*samples):
    predicted_actions, targets = zip(*samples, strict=True)
    return accuracy.compute_metrics(
        accuracy.compute_sample_statistics(predicted_actions, targets).sum(axis=0)
    )


def test_action_hit_needs_verb_and_noun_in_one_prediction():
    metrics = compute_metrics(([("cut", "rope"), ("take", "onion")], WindowTarget("cut", "onion", True)))
    assert [metrics[key] for key in ("verb_top1", "noun_top1", "noun_top5", "action_top5")] == [
        100,
        0,
        100,
        0,
    ]


@pytest.mark.parametrize(("repeat_count", "expected"), [(4, 100), (5, 0)])
def test_duplicate_predictions_each_occupy_a_rank(repeat_count, expected):
    predicted_actions = [("take", "rope")] * repeat_count + [("cut", "onion")]
    assert compute_metrics((predicted_actions, WindowTarget("cut", "onion", True)))["action_top5"] == expected


def test_empty_label_is_a_miss():
    assert compute_metrics(([("", "")], WindowTarget("", "", True)))["action_top5"] == 0


def test_changed_metrics_count_only_action_changes():
    correct, incorrect = [("cut", "onion")], [("take", "rope")]
    unchanged_target, changed_target = (
        WindowTarget("cut", "onion", is_change) for is_change in (False, True)
    )
    metrics = compute_metrics(
        (correct, unchanged_target),
        (correct, unchanged_target),
        (correct, changed_target),
        (incorrect, changed_target),
    )
    assert (metrics["action_top1"], metrics["changed_action_top1"]) == (75, 50)
