"""Story-driven selection: the chain of a clip's actions that is coherent, important and diverse."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from baselines.actions import get_objects
from baselines.summarization.influence import (
    compute_influence,
    compute_link_bounds,
    compute_pair_ids,
    compute_story_coherence,
)
from baselines.summarization.salience import compute_importance
from evaluation.datasets.ego4d_easg.annotations import Action

STORY_WEIGHT = 0.25
IMPORTANCE_WEIGHT = 1.0
DIVERSITY_WEIGHT = 0.5
REPETITION_PENALTY = 2.0
"""The penalty for selecting an action twice. It exceeds the maximum gain of a step."""

BEAM_WIDTH = 24
"""The number of chains of each length that the search extends."""
MAX_OCCURRENCES_PER_ACTION = 2
"""The limit per distinct action among a chain's successors, so that repeats do not fill the beam."""
MAX_LINEAR_PROGRAMS = 4
"""The number of complete chains whose linear program is solved."""


class _Chain(NamedTuple):
    priority: float
    """The negated upper bound on the objective of any completion."""
    action_indices: tuple[int, ...]
    partial_score: float
    """The importance and diversity terms of the partial chain."""
    min_link_bound: float
    """An upper bound on the coherence of the partial chain."""


def select_story_actions(actions: Sequence[Action], k: int) -> list[int]:
    """Return the ascending indices of the `k` `actions` with the best coherence, importance and diversity."""
    if k <= 0 or len(actions) <= k:
        return list(range(min(k, len(actions))))
    importance = IMPORTANCE_WEIGHT * np.array(compute_importance(actions)) / k
    if k == 1:
        return [int(importance.argmax())]

    is_later = np.triu(np.ones((len(actions),) * 2, dtype=bool), 1)
    gains = np.where(
        is_later, importance + DIVERSITY_WEIGHT * _compute_diversity(actions, k) / (k - 1), -np.inf
    )
    influences = compute_influence(actions)
    link_bounds = np.where(is_later, compute_link_bounds(influences), 0)
    # Per number of remaining links and start action: the maximum gain, and the maximum minimum link.
    max_remaining_gains, max_remaining_links = [np.zeros(len(actions))], [np.full(len(actions), np.inf)]
    for _ in range(k - 1):
        max_remaining_gains.append((gains + max_remaining_gains[-1]).max(axis=1))
        max_remaining_links.append(np.minimum(link_bounds, max_remaining_links[-1]).max(axis=1))
    # Influence decreases with clip length, so coherence is normalized by its upper bound for this clip.
    scale = STORY_WEIGHT / (max_remaining_links[-1].max() or 1)
    pair_ids = compute_pair_ids(actions)

    queue: list[_Chain] = []

    def push_successors(
        indices: tuple[int, ...], gain: NDArray[np.float64], min_link_bound: NDArray[np.float64]
    ) -> None:
        remaining_link_count = k - 1 - len(indices)
        gain = gain - REPETITION_PENALTY * (pair_ids[:, None] == pair_ids[list(indices)]).any(axis=1)
        bounds = (
            gain
            + max_remaining_gains[remaining_link_count]
            + scale * np.minimum(min_link_bound, max_remaining_links[remaining_link_count])
        )
        successor_counts: Counter[int] = Counter()
        for next_index in np.argsort(-bounds, kind="stable").tolist():
            if bounds[next_index] == -np.inf or successor_counts.total() == BEAM_WIDTH:
                break
            if successor_counts[pair_ids[next_index]] < MAX_OCCURRENCES_PER_ACTION:
                successor_counts[pair_ids[next_index]] += 1
                heapq.heappush(
                    queue,
                    _Chain(
                        -bounds[next_index],
                        (*indices, next_index),
                        gain[next_index],
                        min_link_bound[next_index],
                    ),
                )

    push_successors((), importance, max_remaining_links[0])
    extension_counts: Counter[int] = Counter()
    objective_by_chain: dict[tuple[int, ...], float] = {}
    while (
        queue
        and len(objective_by_chain) < MAX_LINEAR_PROGRAMS
        and -queue[0].priority > max(objective_by_chain.values(), default=-np.inf)
    ):
        _, indices, gain, min_link_bound = heapq.heappop(queue)
        if len(indices) == k:
            objective_by_chain[indices] = gain + compute_story_coherence(
                scale * influences[indices[:-1], indices[1:]]
            )
        elif extension_counts[len(indices)] < BEAM_WIDTH:
            extension_counts[len(indices)] += 1
            push_successors(
                indices, gain + gains[indices[-1]], np.minimum(min_link_bound, link_bounds[indices[-1]])
            )
    return list(max(objective_by_chain, key=objective_by_chain.__getitem__))


def compute_label_distances(actions: Sequence[Action]) -> NDArray[np.float64]:
    """Return [from, to]: the Jaccard distance between the verbs and objects of `actions`."""
    labels = [{action.verb, *get_objects(action)} for action in actions]
    names = sorted(set().union(*labels))
    incidence = np.array([[name in action_labels for name in names] for action_labels in labels], dtype=float)
    intersection_sizes, sizes = incidence @ incidence.T, incidence.sum(axis=1)
    distances: NDArray[np.float64] = 1 - intersection_sizes / (sizes[:, None] + sizes - intersection_sizes)
    return distances


def _compute_diversity(actions: Sequence[Action], k: int) -> NDArray[np.float64]:
    """Return [from, to] in [0, 1]: the mean of the Jaccard distance of labels and the temporal distance.

    The temporal distance saturates at 1/`k` of the clip.
    """
    indices = np.arange(len(actions))
    temporal_distance = np.minimum(1, abs(indices[:, None] - indices) * k / len(actions))
    diversity: NDArray[np.float64] = (compute_label_distances(actions) + temporal_distance) / 2
    return diversity
