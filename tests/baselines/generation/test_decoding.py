import numpy as np
import pytest
from scipy.special import logit

from baselines.generation.decoding import (
    SlotDistributions,
    compute_marginal_scores,
    compute_ranking_scores,
    debias_relations,
)

DOBJ, WITH, ON = range(3)


def build_distributions(direct_probabilities, indirect_objects, direct_objects, prepositions):
    logits = logit(np.array([[0.5, *row] for row in prepositions], np.float32))
    objects = np.stack([indirect_objects, direct_objects], 1).astype(np.float32)
    return SlotDistributions(
        DOBJ, np.float32(direct_probabilities), logits, np.zeros((3, 3), np.float32), None, objects, None
    )


TWO_SLOT_DISTRIBUTIONS = build_distributions(
    [0.6, 0.4], [[0.9, 0.05, 0.05]] * 2, [[0.01, 0.7, 0.29]] * 2, [[0.6, 0.3]] * 2
)


def test_plain_scores_are_the_marginals():
    scores = compute_marginal_scores(TWO_SLOT_DISTRIBUTIONS)
    assert scores.objects[0] == pytest.approx([0.366, 0.44, 0.194])
    assert scores.relations[1] == pytest.approx([0.4, 0.36, 0.18])


def test_ranking_scores_select_one_direct_object_and_sum_in_probability_order():
    assert compute_marginal_scores(TWO_SLOT_DISTRIBUTIONS).relations.argmax(1).tolist() == [DOBJ, DOBJ]
    scores = compute_ranking_scores(TWO_SLOT_DISTRIBUTIONS, np.array([2]))
    assert scores.relations.argmax(1).tolist() == [DOBJ, WITH]
    sums = scores.objects + scores.relations.max(1, keepdims=True)
    probabilities = np.array([[0.01, 0.7, 0.29], [0.54, 0.03, 0.03]])
    assert (-sums).argsort(None, kind="stable").tolist() == (-probabilities).argsort(
        None, kind="stable"
    ).tolist()


def test_slots_with_same_relation_predict_different_objects():
    distributions = build_distributions(
        [0, 0, 1], [[0.5, 0.4, 0.1], [0.45, 0.5, 0.05], [1, 0, 0]], [[0, 0, 1]] * 3, [[0.9, 0.1]] * 3
    )
    objects = compute_ranking_scores(distributions, np.array([3])).objects
    assert objects.argmax(1).tolist() == [0, 1, 2]
    assert objects[1, 0] < objects[0, 2]


def test_debiasing_subtracts_counterfactual_logits():
    counterfactual = build_distributions(
        [0.5, 0.5],
        TWO_SLOT_DISTRIBUTIONS.object_probabilities[:, 0],
        TWO_SLOT_DISTRIBUTIONS.object_probabilities[:, 1],
        [[0.7, 0.1]] * 2,
    )
    debiased = debias_relations(TWO_SLOT_DISTRIBUTIONS, counterfactual, 1)
    assert debiased.relation_logits[0] == pytest.approx([0, logit(0.6) - logit(0.7), logit(0.3) - logit(0.1)])
    assert compute_ranking_scores(debiased, np.array([2])).relations.argmax(1).tolist() == [DOBJ, ON]
