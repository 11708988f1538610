"""Builds one graph from a window, and the class labels of its next action."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from baselines.actions import HAND_LABELS, VerbNounPair, get_complements, get_verb_noun_pair
from baselines.anticipation.cooccurrence import FloatArray
from baselines.anticipation.windows import ArraysByName, pad_rows
from evaluation.datasets.ego4d_easg.annotations import Action

RECENT_ACTION_COUNT = 10
"""The number of latest distinct actions that have a class."""
RECENT_NOUN_COUNT = 3
"""The number of latest distinct nouns that have a class per verb."""
LABEL_HASH_BYTES = 3
MAX_EXTRA_OBJECT_NODES = 4
"""The number of object nodes allowed beyond the window length. The oldest objects are dropped."""


def build_window_graph(observed: Sequence[Action], window_length: int) -> ArraysByName:
    """Return the padded graph arrays of the last `window_length` actions of `observed`.

    Each action node is adjacent to the next action and to its object nodes, which actions share.
    """
    window = observed[::-1][:window_length]
    pair_counts, noun_counts = (
        Counter(map(get_verb_noun_pair, window)),
        Counter(action.noun for action in window),
    )
    objects_by_action = [[action.noun, *(name for _, name in get_complements(action))] for action in window]
    object_names = list(dict.fromkeys(name for objects in objects_by_action for name in objects))[
        : window_length + MAX_EXTRA_OBJECT_NODES
    ]
    incidence = np.array(
        [[name in objects for name in object_names] for objects in objects_by_action]
    )  # [actions, objects]

    def build_node_features(
        label: str, action: VerbNounPair | None, noun: str, age: int, count: int
    ) -> FloatArray:
        scalar_features = [action is not None, label in HAND_LABELS, 1 / (age + 1), np.log1p(count)]
        ranks = [
            np.equal(np.arange(RECENT_ACTION_COUNT), _get_recency_rank(action, pair_counts)),
            np.equal(np.arange(RECENT_NOUN_COUNT), _get_recency_rank(noun, noun_counts)),
        ]
        return np.concatenate([*ranks, scalar_features, _compute_hash_embedding(label)])

    nodes = [
        *(
            build_node_features(
                action.verb,
                get_verb_noun_pair(action),
                action.noun,
                age,
                pair_counts[get_verb_noun_pair(action)],
            )
            for age, action in enumerate(window)
        ),
        *(
            build_node_features(name, None, name, int(action_mask.argmax()), noun_counts[name])
            for name, action_mask in zip(object_names, incidence.T, strict=True)
        ),
    ]
    node_capacity = 2 * window_length + MAX_EXTRA_OBJECT_NODES
    node_features = pad_rows(np.array(nodes), node_capacity)
    edges = np.zeros((node_capacity, node_capacity), dtype=bool)
    edges[: len(window), : len(nodes)] = np.hstack([np.eye(len(window), k=1), incidence])
    return {
        "features": node_features,
        # [RECENT_ACTION_COUNT + RECENT_NOUN_COUNT, nodes]: the nodes of each recent action and noun.
        "group_membership": node_features[:, : RECENT_ACTION_COUNT + RECENT_NOUN_COUNT].T,
        "edges": edges | edges.T,
        "node_mask": np.arange(node_capacity) < len(nodes),
    }


def build_class_labels(observed: Sequence[Action], verbs: Sequence[str]) -> list[VerbNounPair | None]:
    """Return each class's (verb, noun): a recent action of `observed`, or one of `verbs` with a recent noun.

    An unused class is None. Classes are relative to the window because many val nouns are not in train.
    """
    recent_pairs = list(dict.fromkeys(map(get_verb_noun_pair, reversed(observed))))[:RECENT_ACTION_COUNT]
    nouns = list(dict.fromkeys(action.noun for action in reversed(observed)))[:RECENT_NOUN_COUNT]
    return [
        *recent_pairs,
        *[None] * (RECENT_ACTION_COUNT - len(recent_pairs)),
        *(None if (verb, noun) in recent_pairs else (verb, noun) for noun in nouns for verb in verbs),
        *[None] * ((RECENT_NOUN_COUNT - len(nouns)) * len(verbs)),
    ]


def _get_recency_rank(label: object, counts_by_recency: Counter[VerbNounPair] | Counter[str]) -> int:
    return next((rank for rank, other in enumerate(counts_by_recency) if other == label), -1)


@lru_cache(maxsize=4096)
def _compute_hash_embedding(label: str) -> FloatArray:
    """Return a fixed embedding of `label`. A learned reconstruction target could collapse to zero."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(label.encode()).digest(LABEL_HASH_BYTES), np.uint8))
    return (bits - 0.5) / 2
