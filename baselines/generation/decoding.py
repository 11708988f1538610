"""Decodes the network's output distributions to submission scores."""

from dataclasses import dataclass, replace

import numpy as np

from baselines.generation.timeline import FloatArray, IndexArray
from evaluation.tracks.generation.types import GraphScores

LOG_PROBABILITY_RANGE = 25
"""Probabilities down to exp(-25) keep their order in [0, 1]."""
MIN_CANDIDATE_PROBABILITY = 0.01
"""The approximate probability that the 20th ranked candidate is correct."""


@dataclass(frozen=True)
class SlotDistributions:
    direct_relation_index: int
    direct_probabilities: FloatArray  # [slots], the probability of being the direct object
    relation_logits: FloatArray  # [slots, relations], given that the slot is an indirect object
    object_relation_logits: FloatArray  # [objects, relations], a bias per object class
    input_objects: IndexArray | None  # [slots]
    object_probabilities: FloatArray | None  # [slots, (indirect, direct), objects]
    verb_probabilities: FloatArray | None  # [graphs, verbs]

    def compute_joint_probabilities(self, slots: slice = slice(None)) -> FloatArray:
        """Return P(object, relation) [slots, objects, relations] for `slots`.

        The object axis has length 1 if the track provides the objects.
        """
        direct_probabilities = self.direct_probabilities[slots, None]
        if self.object_probabilities is None:
            object_bias, indirect_object_probabilities, direct_object_probabilities = (
                self.object_relation_logits[self.input_objects][slots, None],
                1 - direct_probabilities,
                direct_probabilities,
            )
        else:
            object_bias = self.object_relation_logits
            indirect_object_probabilities, direct_object_probabilities = (
                (1 - direct_probabilities) * self.object_probabilities[slots, 0],
                direct_probabilities * self.object_probabilities[slots, 1],
            )
        # The exponential of a sum is a product, which saves one exponential per object and relation.
        odds_against = np.exp(-self.relation_logits[slots, None]) * np.exp(-object_bias)
        joint: FloatArray = indirect_object_probabilities[..., None] / (1 + odds_against)
        joint[..., self.direct_relation_index] = direct_object_probabilities
        return joint


def compute_marginal_scores(distributions: SlotDistributions) -> GraphScores:
    """Return the marginal verb, object and relation probabilities of `distributions`."""
    objects = None
    if distributions.object_probabilities is not None:
        objects = (
            (
                distributions.object_probabilities
                * np.stack([1 - distributions.direct_probabilities, distributions.direct_probabilities], 1)[
                    ..., None
                ]
            )
            .sum(1)
            .clip(0, 1)
        )
    return GraphScores(
        distributions.verb_probabilities,
        objects,
        distributions.compute_joint_probabilities().sum(1).clip(0, 1),
    )


def debias_relations(
    distributions: SlotDistributions, counterfactual: SlotDistributions, weight: float
) -> SlotDistributions:
    """Return the total direct effect: `distributions` minus `weight` times the `counterfactual` relation
    logits.

    The direct-object probability is unchanged: every graph has one, so its frequency is not a bias.
    """
    return replace(
        distributions,
        relation_logits=distributions.relation_logits - weight * counterfactual.relation_logits,
        object_relation_logits=(1 - weight) * distributions.object_relation_logits,
    )


def compute_ranking_scores(distributions: SlotDistributions, slot_counts: IndexArray) -> GraphScores:
    """Return scores whose sums rank the triplets of `distributions` by probability, given each graph's
    `slot_counts`.

    The benchmark adds scores, so they are scaled log-probabilities. With Constraint allows one relation per
    slot, so the relation is selected first and the objects are scored jointly with it.
    """
    if distributions.object_probabilities is None:
        return compute_marginal_scores(distributions)
    objects, relations = [], []
    for stop, slot_count in zip(np.cumsum(slot_counts), slot_counts, strict=True):
        joint = distributions.compute_joint_probabilities(slice(stop - slot_count, stop))
        selected_relations, probabilities = _select_relations(joint, distributions.direct_relation_index)
        marginal = joint.sum(1)
        relative_probabilities = (
            marginal / marginal[np.arange(slot_count), selected_relations][:, None].clip(1e-9)
        ).clip(max=0.9)
        relative_probabilities[np.arange(slot_count), selected_relations] = 1
        objects.append(probabilities)
        relations.append(relative_probabilities)
    verbs = (
        None
        if distributions.verb_probabilities is None
        else _scale_log_probabilities(distributions.verb_probabilities)
    )
    return GraphScores(
        verbs,
        _scale_log_probabilities(np.concatenate(objects)),
        _scale_log_probabilities(np.concatenate(relations)),
    )


def _select_relations(joint: FloatArray, direct_relation_index: int) -> tuple[IndexArray, FloatArray]:
    """Return each slot's relation, and [slots, objects] the probability of each object with that relation."""
    slot_count = len(joint)
    selected_relations = np.full(slot_count, -1)
    selected_relations[joint[..., direct_relation_index].sum(1).argmax()] = direct_relation_index
    gains = (joint - MIN_CANDIDATE_PROBABILITY).clip(0).sum(1) + 1e-3 * joint.sum(1)
    gains[:, direct_relation_index] = -1
    selected_relations = np.where(selected_relations < 0, gains.argmax(1), selected_relations)
    slot_probabilities, probabilities = (
        joint[np.arange(slot_count), :, selected_relations],
        joint.sum(0)[:, selected_relations].T,
    )
    # Slots with the same relation would yield duplicate triplets, so only the most probable slot keeps each.
    max_slot_probabilities = np.where(
        (selected_relations[:, None] == selected_relations)[..., None], slot_probabilities, 0
    ).max(1)
    return selected_relations, np.where(
        slot_probabilities >= max_slot_probabilities, probabilities, slot_probabilities * 1e-3
    )


def _scale_log_probabilities(probabilities: FloatArray) -> FloatArray:
    scores: FloatArray = (
        (1 + np.log(probabilities.clip(1e-30)) / LOG_PROBABILITY_RANGE).clip(0, 1).astype(np.float32)
    )
    return scores
