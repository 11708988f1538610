"""Recall@K: the fraction of a graph's true triplets among its top K candidates.

A candidate's score is the float32 sum of its verb, object and relation scores. Its rank is the number of
candidates before it, and is computed only for candidates that match a true triplet. Joint recall ranks
the same candidates by the float64 product of the three scores.
"""

from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import unseen_videos
from ..averaging import compute_mean
from ..scoring_cache import cache_during_scoring
from .ground_truth import GraphGroup, GroundTruthGraphs, IndexArray, TripletArrays
from .ranking import TopKScores, compute_ranks
from .types import GraphScores

CONSTRAINT_MODES = ("with_constraint", "no_constraint")
K_VALUES = (10, 20, 50)
MODE_K_PAIRS = tuple(product(CONSTRAINT_MODES, K_VALUES))
NOT_RETRIEVED_RANK = max(K_VALUES)
"""The rank of a triplet that is outside the top K for every K."""
UNSEEN_VIDEO_METRIC = "with_constraint_r20"
SUBSET_VARIANTS = ("r", "gr", "zr")
"""The recall variant of each triplet subset that precedes the relations' subsets."""


class Hits(NamedTuple):
    """Whether each true triplet is in the top K, as [modes, Ks, triplets]."""

    ungrounded: NDArray[np.bool_]
    """Accepts a candidate from any slot."""
    grounded: NDArray[np.bool_]
    """Requires the triplet's own slot."""
    joint: NDArray[np.bool_]
    """Requires the triplet's own slot, and ranks candidates by the product of their scores."""


def get_top_k_sizes(scores: GraphScores, slot_count: int, mode: str) -> tuple[int, int, int]:
    """Return how many verbs per graph, and objects and relations per slot, form candidates.

    They depend on the constraint `mode`, the graph's `slot_count` and the fields that `scores` has.
    """
    verb_count = 1 if scores.verbs is None else 5
    if scores.objects is None:
        return verb_count, 1, 1 if mode == "with_constraint" else ceil(max(K_VALUES) / slot_count)
    relation_count = 1 if mode == "with_constraint" else 5
    return verb_count, ceil(max(K_VALUES) / (verb_count * relation_count * slot_count)), relation_count


@cache_during_scoring
def compute_hits(scores: GraphScores, ground_truth: GroundTruthGraphs) -> Hits:
    """Return whether `scores` rank each triplet of `ground_truth` in the top K."""
    ranks = np.empty((len(Hits._fields), len(CONSTRAINT_MODES), len(ground_truth.triplets.graph)), np.intp)
    for group in ground_truth.groups:
        ranks_by_slot, joint_ranks = _compute_triplet_ranks(scores, group)
        grounded_ranks = ranks_by_slot[:, group.triplets.slot, np.arange(len(group.triplet_indices))]
        ranks[..., group.triplet_indices] = ranks_by_slot.min(axis=1), grounded_ranks, joint_ranks
    return Hits(*(ranks[:, :, None] < np.array(K_VALUES)[:, None]))


def _compute_triplet_ranks(scores: GraphScores, group: GraphGroup) -> tuple[IndexArray, IndexArray]:
    """Return the ranks of the candidates that have a true triplet's classes.

    The first array, [modes, slots, triplets], ranks by the sum. The second, [modes, triplets], ranks by the
    product and has only the triplet's own slot.
    """
    triplets, (slot_count, graph_count) = group.triplets, group.slot_rows.shape
    top_k_sizes = [get_top_k_sizes(scores, slot_count, mode_index) for mode_index in CONSTRAINT_MODES]
    max_verb_count, max_object_count, max_relation_count = map(max, *top_k_sizes)
    verbs = TopKScores.build_from_scores(scores.verbs, group.graph_rows, max_verb_count)
    objects = TopKScores.build_from_scores(scores.objects, group.slot_rows, max_object_count)
    relations = TopKScores.build_from_scores(scores.relations, group.slot_rows, max_relation_count)

    # The (slot, triplet) pairs for which the triplet's object can be in the slot's top k.
    if scores.objects is None:
        slot, triplet = triplets.slot, np.arange(len(triplets.slot))
    else:
        target_scores = scores.objects[group.slot_rows[:, triplets.graph], triplets.object]
        slot, triplet = np.nonzero(
            (target_scores >= objects.values[-1][:, triplets.graph]) & (target_scores >= 0)
        )
    graph = triplets.graph[triplet]
    verb_rank = verbs.compute_label_ranks(0, graph, triplets.verb[triplet])
    object_rank = objects.compute_label_ranks(slot, graph, triplets.object[triplet])
    relation_rank = relations.compute_label_ranks(slot, graph, triplets.relation[triplet])

    triplet_ranks = np.full((len(CONSTRAINT_MODES), slot_count, len(triplets.graph)), NOT_RETRIEVED_RANK)
    joint_ranks = triplet_ranks[:, 0].copy()
    is_own_slot = slot == triplets.slot[triplet]
    for mode_index, (verb_count, object_count, relation_count) in enumerate(top_k_sizes):
        # [verb rank, slot, object rank, relation rank, graph], which is also the order of ties
        pair_scores = (
            verbs.values[:verb_count, :, None, None]
            + objects.values[:object_count].swapaxes(0, 1)[:, :, None]
        )
        candidate_scores = pair_scores + relations.values[:relation_count].swapaxes(0, 1)[:, None]
        matches = np.flatnonzero(
            (verb_rank < verb_count) & (object_rank < object_count) & (relation_rank < relation_count)
        )
        ranks = verb_rank[matches], slot[matches], object_rank[matches], relation_rank[matches]
        graph_candidate_scores = candidate_scores.reshape(-1, graph_count).take(graph[matches], axis=1)
        candidate_indices = np.ravel_multi_index(ranks, candidate_scores.shape[:-1])
        sum_ranks = compute_ranks(graph_candidate_scores, candidate_indices)
        triplet_ranks[mode_index, slot[matches], triplet[matches]] = sum_ranks
        if scores.verbs is None and scores.objects is None:  # The sum and the product are the relation score.
            joint_ranks[mode_index, triplet[matches]] = sum_ranks
            continue

        is_grounded = is_own_slot[matches]
        grounded_graph = graph[matches[is_grounded]]
        products = objects.get_factors(object_count, grounded_graph).swapaxes(0, 1)[None, :, :, None]
        if scores.verbs is not None:
            products = verbs.get_factors(verb_count, grounded_graph)[:, :, None, None] * products
        products = products * relations.get_factors(relation_count, grounded_graph).swapaxes(0, 1)[:, None]
        joint_ranks[mode_index, triplet[matches[is_grounded]]] = compute_ranks(
            products.reshape(len(graph_candidate_scores), -1), candidate_indices[is_grounded]
        )
    return triplet_ranks, joint_ranks


def compute_sample_statistics(scores: GraphScores, ground_truth: GroundTruthGraphs) -> NDArray[np.float64]:
    """Return [graphs, statistics] for `scores` on `ground_truth`."""
    return aggregate_hits(
        compute_hits(scores, ground_truth),
        ground_truth.triplets,
        len(ground_truth.graph_rows),
        ground_truth.relation_count,
    )


def aggregate_hits(
    triplet_hits: Hits, triplets: TripletArrays, graph_count: int, relation_count: int
) -> NDArray[np.float64]:
    """Return [graph_count, statistics] from the `triplet_hits` of `triplets`, for `relation_count` classes.

    For each subset of a graph's triplets (all, all with grounding, zero-shot, each relation's), the
    statistics are whether it is non-empty, then hits / subset size for each mode and K. Joint recall for
    each mode and K follows.
    """
    subset_count = 3 + relation_count
    ungrounded_hits, grounded_hits, joint_hits = (
        hits.reshape(-1, len(triplets.graph)) for hits in triplet_hits
    )
    cell_indices = np.concatenate(
        [
            triplets.graph,
            graph_count + triplets.graph,
            2 * graph_count + triplets.graph[triplets.is_unseen],
            (3 + triplets.relation) * graph_count + triplets.graph,
        ]
    )
    triplet_weights = 1 / np.bincount(cell_indices)[cell_indices]
    hits = np.hstack(
        [ungrounded_hits, grounded_hits, ungrounded_hits[:, triplets.is_unseen], ungrounded_hits]
    )
    statistics = np.zeros(((1 + len(hits)) * subset_count + len(joint_hits), graph_count))
    subset_statistics = statistics[: -len(joint_hits)].reshape(1 + len(hits), -1)
    subset_statistics[0, cell_indices] = 1
    for row, hit in zip(subset_statistics[1:], hits, strict=True):
        np.add.at(row, cell_indices, hit * triplet_weights)
    for row, hit in zip(statistics[-len(joint_hits) :], joint_hits, strict=True):
        np.add.at(row, triplets.graph, hit * triplet_weights[: len(hit)])
    return statistics.T


def compute_metrics(totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Return R@K, jR@K, gR@K, zR@K, mR@K and R@20 on unseen videos by key, from `totals` [..., statistics].

    R@K = 100 × mean over graphs of (true triplets in the top K / true triplets). gR@K counts only hits from
    the triplet's slot. jR@K is gR@K with candidates ranked by verb × object × relation. zR@K uses only
    triplets absent from train, and the graphs that have one. mR@K is the mean, over the relations that occur,
    of R@K restricted to that relation.
    """
    totals, joint_sums, unseen_video_totals = _split_totals(totals)
    recalls = 100 * compute_mean(totals[..., 1:, :], totals[..., :1, :])  # [..., modes × Ks, subsets]
    has_relation = totals[..., :1, 3:] > 0
    mean_recall = compute_mean(
        np.where(has_relation, recalls[..., 3:], 0).sum(axis=-1), has_relation.sum(axis=-1)
    )
    values_by_variant = {variant: recalls[..., index] for index, variant in enumerate(SUBSET_VARIANTS)}
    values_by_variant |= {"mr": mean_recall, "jr": 100 * compute_mean(joint_sums, totals[..., :1, 0])}
    return {
        f"{mode}_{variant}{k}": values[..., column]
        for column, (mode, k) in enumerate(MODE_K_PAIRS)
        for variant, values in values_by_variant.items()
    } | unseen_videos.compute_metric(UNSEEN_VIDEO_METRIC, unseen_video_totals)


def get_recall_sum_and_count(totals: NDArray[np.float64], key: str) -> NDArray[np.float64] | None:
    """Return [..., 2] from `totals`: the sum of the metric `key` over graphs, and the graph count.

    Returns None for mean recall, which is not a mean over graphs, and for the unseen-video metric.
    """
    totals, joint_sums, _ = _split_totals(totals)
    for column, (mode, k) in enumerate(MODE_K_PAIRS):
        variant = key.removeprefix(f"{mode}_").removesuffix(str(k))
        if variant == "jr":
            return np.stack([joint_sums[..., column], totals[..., 0, 0]], axis=-1)
        if variant in SUBSET_VARIANTS:
            return totals[..., (1 + column, 0), SUBSET_VARIANTS.index(variant)]
    return None


def _split_totals(totals: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Return the totals [..., 1 + modes × Ks, subsets], the joint recall sums and the unseen-video totals.

    Statistics version 1 has only the first block, and its joint recall is NaN. That block's size is a
    multiple of `row_count` for any vocabulary, so the remainder identifies the blocks that follow it.
    """
    joint_count, statistic_count = len(MODE_K_PAIRS), totals.shape[-1]
    row_count = 1 + joint_count
    end = next(
        statistic_count - added_count
        for added_count in (0, joint_count, joint_count + unseen_videos.STATISTIC_COUNT)
        if (statistic_count - added_count) % row_count == 0
    )
    subset_totals, joint_sums, unseen_video_totals = np.split(totals, (end, end + joint_count), axis=-1)
    if end == statistic_count:
        joint_sums = np.full((*totals.shape[:-1], joint_count), np.nan)
    return subset_totals.reshape(*totals.shape[:-1], row_count, -1), joint_sums, unseen_video_totals
