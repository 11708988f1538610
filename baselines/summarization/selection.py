"""The selection methods with which Lu and Grauman (CVPR 2013) compare story-driven selection."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from baselines.actions import get_complements, get_indirect_objects, get_objects, get_verb_noun_pair
from baselines.summarization.story import compute_label_distances, select_story_actions
from evaluation.datasets.ego4d_easg.annotations import Action

TIE_BREAK_WEIGHT = 1e-6
"""Among equally short paths, it selects the most evenly spaced one."""
DIRECT_OBJECT_WEIGHT, TOOL_WEIGHT, OTHER_OBJECT_WEIGHT = 1.0, 0.5, 0.25


def select_uniform_actions(actions: Sequence[Action], k: int) -> list[int]:
    """Return the centre indices of `k` equal segments of `actions`."""
    k = min(k, len(actions))
    return [(2 * segment_index + 1) * len(actions) // (2 * k) for segment_index in range(k)]


def select_shortest_path_actions(actions: Sequence[Action], k: int) -> list[int]:
    """Return the indices of the shortest path of `k` `actions` from the first to the last, in time order.

    An edge's length is the Jaccard distance of its actions' labels.
    """
    if k <= 1 or len(actions) <= k:
        return list(range(min(k, len(actions))))
    indices = np.arange(len(actions))
    gaps = (indices - indices[:, None]) / len(actions)
    lengths = np.where(gaps > 0, compute_label_distances(actions) + TIE_BREAK_WEIGHT * gaps**2, np.inf)
    path_lengths, predecessors = lengths[0], []
    for _ in range(k - 2):
        extended_lengths = path_lengths[:, None] + lengths
        predecessors.append(extended_lengths.argmin(axis=0))
        path_lengths = extended_lengths.min(axis=0)
    path = [len(actions) - 1]
    for step_predecessors in reversed(predecessors):
        path.append(int(step_predecessors[path[-1]]))
    return [0, *reversed(path)]


def select_object_driven_actions(actions: Sequence[Action], k: int) -> list[int]:
    """Return the ascending indices of `k` `actions` that show the most important objects, after Lee et al.

    Each step takes the action whose objects that are not yet shown are the most important. Ties go to an
    action that is not yet selected, then to the most frequent one.
    """
    importance = _compute_object_importance(actions)
    pairs = list(map(get_verb_noun_pair, actions))
    pair_counts, objects_by_action = Counter(pairs), list(map(get_objects, actions))
    remaining_indices, selected_indices = list(range(len(actions))), []
    for _ in range(min(k, len(actions))):
        index = max(
            remaining_indices,
            key=lambda index: (
                sum(importance[name] for name in objects_by_action[index]),
                pair_counts[pairs[index]],
            ),
        )
        remaining_indices.remove(index)
        selected_indices.append(index)
        importance.update(dict.fromkeys(objects_by_action[index], 0.0))
        pair_counts[pairs[index]] = 0
    return sorted(selected_indices)


def _compute_object_importance(actions: Sequence[Action]) -> dict[str, float]:
    """An object's frequency is weighted by its role, which replaces the paper's distance to the hands."""
    importance: dict[str, float] = defaultdict(float)
    for action in actions:
        importance[action.noun] += DIRECT_OBJECT_WEIGHT
        for name in get_indirect_objects(action):
            is_tool = ("with", name) in get_complements(action)
            importance[name] += TOOL_WEIGHT if is_tool else OTHER_OBJECT_WEIGHT
    return importance


SELECTION_STRATEGIES = {
    "story": select_story_actions,
    "uniform": select_uniform_actions,
    "shortest-path": select_shortest_path_actions,
    "object-driven": select_object_driven_actions,
}
