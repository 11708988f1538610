"""Scores the importance of each action within its clip."""

from collections import Counter
from collections.abc import Sequence

from baselines.actions import get_verb_noun_pair
from evaluation.datasets.ego4d_easg.annotations import Action

GENERIC_VERBS = frozenset(
    {"adjust", "bring", "carry", "drop", "grab", "hold", "keep", "lift", "move", "pass", "pick", "place"}
    | {"pull", "push", "put", "raise", "release", "remove", "take", "touch", "turn"}
)
"""Verbs that occur in every activity and so describe none."""

GENERIC_VERB_WEIGHT = 0.3


def has_generic_verb(action: Action) -> bool:
    """Return whether the verb of `action`, without its particle, is in GENERIC_VERBS."""
    return action.verb.partition(" ")[0] in GENERIC_VERBS


def compute_importance(actions: Sequence[Action]) -> list[float]:
    """Return a score in (0, 1] for each of `actions`: high for specific verbs and frequent labels."""
    pair_counts, noun_counts = (
        Counter(map(get_verb_noun_pair, actions)),
        Counter(action.noun for action in actions),
    )
    scores = [
        (pair_counts[get_verb_noun_pair(action)] * noun_counts[action.noun]) ** 0.5
        * (GENERIC_VERB_WEIGHT if has_generic_verb(action) else 1)
        for action in actions
    ]
    max_score = max(scores, default=1)
    return [score / max_score for score in scores]


def select_salient_actions(actions: Sequence[Action], k: int) -> list[int]:
    """Return the first indices of the `k` most important distinct `actions`, in descending importance."""
    scores = compute_importance(actions)
    first_index_by_pair = {
        get_verb_noun_pair(action): index for index, action in reversed(list(enumerate(actions)))
    }
    return sorted(first_index_by_pair.values(), key=lambda index: (-scores[index], index))[:k]
