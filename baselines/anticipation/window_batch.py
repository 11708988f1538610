"""Several windows as arrays of label codes, so that array operations process them together."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baselines.actions import get_indirect_objects, get_objects
from baselines.anticipation.cooccurrence import CooccurrenceCounts
from evaluation.datasets.ego4d_easg.annotations import Action

IndexArray = NDArray[np.intp]
MaskArray = NDArray[np.bool_]


class WindowBatch:
    """The last `train_counts.window_length` actions of each of `windows`. Step 0 is the latest action.

    A label's code is its index in `verb_names` or `noun_names`, where the labels of train come first.
    """

    def __init__(self, windows: Sequence[Sequence[Action]], train_counts: CooccurrenceCounts) -> None:
        step_count = train_counts.window_length
        index_by_action: dict[Action, int] = {}
        action_indices = [
            [index_by_action.setdefault(action, len(index_by_action)) for action in window[::-1][:step_count]]
            for window in windows
        ]
        self._actions = list(index_by_action)
        self._action_indices, self.step_mask = pad_index_lists(action_indices, step_count)

        objects = list(map(get_objects, self._actions))
        verb_codes = _assign_codes(train_counts.verb_index.names, (action.verb for action in self._actions))
        noun_codes = _assign_codes(train_counts.noun_index.names, (name for row in objects for name in row))
        self.verb_names, self.noun_names = list(verb_codes), list(noun_codes)
        self.verbs = self.map_steps(lambda action: verb_codes[action.verb])
        self.nouns = self.map_steps(lambda action: noun_codes[action.noun])
        # [windows, objects]: each window's distinct objects, latest first.
        self.objects, self.object_mask = pad_index_lists(
            [
                list(dict.fromkeys([noun_codes[name] for index in indices for name in objects[index]]))
                for indices in action_indices
            ]
        )
        self._is_indirect_object = np.zeros((len(self._actions), len(noun_codes)), bool)
        for row, action in zip(self._is_indirect_object, self._actions, strict=True):
            row[[noun_codes[name] for name in get_indirect_objects(action)]] = True

    def map_steps(self, get_value: Callable[[Action], Any]) -> NDArray[Any]:
        """Return [windows, steps, ...]: `get_value` of each action. Padding has arbitrary values."""
        return np.array([get_value(action) for action in self._actions])[self._action_indices]

    def match_steps(self, codes: IndexArray, step_codes: IndexArray) -> MaskArray:
        """Return [windows, n, steps]: where `codes` [windows, n] equal `step_codes` [windows, steps]."""
        matches: MaskArray = (codes[:, :, None] == step_codes[:, None]) & self.step_mask[:, None]
        return matches

    def match_indirect_objects(self, nouns: IndexArray) -> MaskArray:
        """Return [windows, n, steps]: where `nouns` [windows, n] are indirect objects."""
        is_indirect = self._is_indirect_object[self._action_indices[:, None], nouns[:, :, None]]
        return is_indirect & self.step_mask[:, None]


def pad_index_lists(rows: Sequence[list[int]], min_width: int = 0) -> tuple[IndexArray, MaskArray]:
    """Return `rows` as a zero-padded matrix of at least `min_width` columns, and the mask of their values."""
    lengths = np.array(list(map(len, rows)))
    mask = np.arange(max(min_width, int(lengths.max()))) < lengths[:, None]
    indices = np.zeros(mask.shape, np.intp)
    indices[mask] = [index for row in rows for index in row]
    return indices, mask


def get_preceding_steps[ArrayT: NDArray[Any]](values: ArrayT, distance: int = 1) -> ArrayT:
    """Return `values` [..., steps] of the actions `distance` steps earlier, and 0 beyond the oldest step."""
    shifted_values: ArrayT = np.zeros_like(values)
    shifted_values[..., :-distance] = values[..., distance:]
    return shifted_values


def _assign_codes(train_names: list[str], names: Iterable[str]) -> dict[str, int]:
    return {name: code for code, name in enumerate(dict.fromkeys([*train_names, *sorted(set(names))]))}
