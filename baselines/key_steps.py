"""Selects the key actions and key objects that the site's clip explorer lists for a clip."""

from functools import lru_cache
from typing import Any, NamedTuple

from baselines.actions import get_objects
from evaluation.datasets.ego4d_easg.annotations import Action
from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG

KEY_STEP_COUNT = KEY_OBJECT_COUNT = 5


class KeyObject(NamedTuple):
    name: str
    value: float
    """Its percentage of the clip's influence, or its number of actions."""
    first_step_index: int


class KeyObjects(NamedTuple):
    most_influential: list[KeyObject]
    most_frequent: list[KeyObject]


def select_key_steps(dataset_name: str, clip: Any) -> list[int]:
    """Return the indices of the key steps of `clip`, or none if the dataset `dataset_name` has no method."""
    return _select_story_steps(clip.actions) if dataset_name == EGO4D_EASG.name and clip.actions else []


def rank_key_objects(dataset_name: str, clip: Any) -> KeyObjects | None:
    """Return the top objects of `clip`, or None if the dataset `dataset_name` has no method."""
    return _rank_objects(clip.actions) if dataset_name == EGO4D_EASG.name and clip.actions else None


@lru_cache(maxsize=512)
def _rank_objects(actions: tuple[Action, ...]) -> KeyObjects:
    from baselines.summarization.influence import count_objects, rank_influential_objects

    def build_key_object(name: str, value: float) -> KeyObject:
        first_index = next(index for index, action in enumerate(actions) if name in get_objects(action))
        return KeyObject(name, value, first_index)

    shares = rank_influential_objects(actions)[:KEY_OBJECT_COUNT]
    return KeyObjects(
        [build_key_object(name, 100 * share) for name, share in shares],
        [build_key_object(*item) for item in count_objects(actions).most_common(KEY_OBJECT_COUNT)],
    )


@lru_cache(maxsize=512)
def _select_story_steps(actions: tuple[Action, ...]) -> list[int]:
    # This import loads scipy, which no other page needs.
    from baselines.summarization.story import select_story_actions

    return select_story_actions(actions, KEY_STEP_COUNT)
