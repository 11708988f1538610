"""The influence between actions through shared objects, and the coherence of a chain of actions.

After Lu and Grauman, "Story-Driven Summarization for Egocentric Video", CVPR 2013.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linprog

from baselines.actions import get_objects, get_verb_noun_pair
from evaluation.datasets.ego4d_easg.annotations import Action

RESTART_PROBABILITY = 0.25
MAX_ACTIVE_OBJECTS_PER_LINK = 2
MAX_ACTIVE_OBJECTS_PER_CHAIN = 4


def count_objects(actions: Sequence[Action]) -> Counter[str]:
    """Return how many of `actions` have each object other than hands, in the order of first occurrence."""
    return Counter(name for action in actions for name in get_objects(action))


def compute_influence(actions: Sequence[Action]) -> NDArray[np.float64]:
    """Return [from, to, object] for `actions`: the decrease in visits to `to` when the object becomes a sink.

    The random walk restarts at `from`, and alternates between actions and their objects.
    """
    objects_by_action = [get_objects(action) for action in actions]
    object_names = count_objects(actions)
    incidence = np.array(
        [[name in objects for name in object_names] for objects in objects_by_action], dtype=float
    )  # [actions, objects]
    action_to_object = (1 - RESTART_PROBABILITY) * incidence / incidence.sum(axis=1, keepdims=True)
    object_to_action = (1 - RESTART_PROBABILITY) * (incidence / incidence.sum(axis=0)).T
    # Expected visits between two restarts. A sink removes exactly the visits that follow the first
    # arrival at it, so one inverse serves every object.
    expected_visits = np.linalg.inv(
        np.eye(len(object_names)) - object_to_action @ action_to_object
    )  # [objects, objects]
    hitting_probabilities = (
        action_to_object @ expected_visits / expected_visits.diagonal()
    )  # [actions, objects]
    subsequent_visits = (expected_visits @ object_to_action).T  # [actions, objects]
    influences: NDArray[np.float64] = (
        RESTART_PROBABILITY * hitting_probabilities[:, None, :] * subsequent_visits[None, :, :]
    )
    return influences


def rank_influential_objects(actions: Sequence[Action]) -> list[tuple[str, float]]:
    """Return the objects of `actions` by descending share of the influence of actions on later ones.

    A repeat of an action is no progress of the story, so its influence is not counted. Objects without
    influence are omitted.
    """
    if not actions:
        return []
    pair_ids = compute_pair_ids(actions)
    totals = compute_influence(actions)[np.triu(pair_ids[:, None] != pair_ids)].sum(axis=0)
    shares = zip(count_objects(actions), (totals / (totals.sum() or 1)).round(9).tolist(), strict=True)
    return sorted(((name, share) for name, share in shares if share > 0), key=lambda item: -item[1])


def compute_pair_ids(actions: Sequence[Action]) -> NDArray[np.intp]:
    """Return an id for each of `actions`, shared by those with the same verb and noun."""
    return np.unique([" ".join(get_verb_noun_pair(action)) for action in actions], return_inverse=True)[1]


def compute_link_bounds(influences: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return [from, to]: an upper bound on each link's strength, from its largest `influences`."""
    bounds: NDArray[np.float64] = np.sort(influences)[..., -MAX_ACTIVE_OBJECTS_PER_LINK:].sum(axis=-1)
    return bounds


def compute_story_coherence(links: NDArray[np.float64]) -> float:
    """Return the minimum link strength of the influences `links` [links, objects] under optimal activations.

    The number of active objects is limited per link and per chain, and each object is activated only once.
    """
    if not links.any(axis=1).all():
        return 0.0
    links = links[:, links.any(axis=0)]
    link_count, object_count = links.shape
    activation_count = links.size
    per_link = np.kron(np.eye(link_count), np.ones(object_count))
    per_object = np.kron(np.ones(link_count), np.eye(object_count))
    # Variables: activations [links × objects], switches [links × objects], minimum link strength.
    constraints: list[tuple[NDArray[np.floating], ArrayLike, int, int]] = [
        (-per_link * links.ravel(), 0, 1, 0),  # minimum ≤ each link's active influence
        (per_link, 0, 0, MAX_ACTIVE_OBJECTS_PER_LINK),
        (
            np.eye(activation_count) - np.eye(activation_count, k=-object_count),
            -np.eye(activation_count),
            0,
            0,
        ),  # activation increase ≤ switch
        (0 * per_object, per_object, 0, 1),
        (np.zeros((1, activation_count)), 1, 0, MAX_ACTIVE_OBJECTS_PER_CHAIN),
    ]
    matrix = np.block(
        [
            [
                activation_block,
                np.broadcast_to(switch_block, activation_block.shape),
                np.full((len(activation_block), 1), min_link_coefficient),
            ]
            for activation_block, switch_block, min_link_coefficient, _ in constraints
        ]
    )
    limits = np.concatenate(
        [np.full(len(activation_block), limit) for activation_block, _, _, limit in constraints]
    )
    bounds = [(0, 1)] * (2 * activation_count) + [(0, None)]
    return float(-linprog(np.append(np.zeros(2 * activation_count), -1), matrix, limits, bounds=bounds).fun)
