"""Transition and co-occurrence counts of the verbs and nouns in the train split."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.actions import get_objects
from evaluation.datasets.ego4d_easg.annotations import Action, Clip

FloatArray = NDArray[np.float64]

SAME_NOUN, EARLIER_NOUN, NEW_NOUN = range(3)
"""Transition types: the next noun is that of the last action, of an earlier one in the window, or new."""

MIN_VIDEO_COUNT = 3


class LabelIndex:
    """Maps train labels to indices from 1. An unknown label maps to 0, whose counts are all zero."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names))
        self._index_by_name = {name: index for index, name in enumerate(self.names, 1)}

    def __len__(self) -> int:
        return len(self.names) + 1

    def __getitem__(self, name: str) -> int:
        return self._index_by_name.get(name, 0)

    def get_indices(self, names: Iterable[str]) -> NDArray[np.intp]:
        return np.array([self[name] for name in names], dtype=np.intp)


def build_frequent_label_index(
    clips: Sequence[Clip], get_labels: Callable[[Action], Iterable[str]]
) -> LabelIndex:
    """Return an index of the labels, from `get_labels`, that occur in MIN_VIDEO_COUNT or more videos of
    `clips`.

    Weights for a rarer label would overfit to its videos.
    """
    video_uids_by_label = defaultdict(set)
    for clip in clips:
        for action in clip.actions:
            for label in get_labels(action):
                video_uids_by_label[label].add(clip.video_uid)
    return LabelIndex(
        label for label, video_uids in video_uids_by_label.items() if len(video_uids) >= MIN_VIDEO_COUNT
    )


class CooccurrenceCounts:
    """Count tables. Each video adds the square root of its counts, so that no repetitive video dominates."""

    def __init__(self, clips: Sequence[Clip], window_length: int) -> None:
        actions = [action for clip in clips for action in clip.actions]
        self.verb_index = LabelIndex(action.verb for action in actions)
        self.noun_index = LabelIndex(name for action in actions for name in get_objects(action))
        self.window_length = window_length
        self._clips_by_video: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self._clips_by_video[clip.video_uid].append(clip)

        verb_count, noun_count = len(self.verb_index), len(self.noun_index)
        # [transition type, previous verb of the noun (for NEW_NOUN, of the last action), next verb]
        self.verb_transition_counts = np.zeros((3, verb_count, verb_count))
        self.noun_verb_counts = np.zeros((noun_count, verb_count))
        # Co-occurrence within a clip, which distinguishes narrator vocabularies: `pick` and `drop` versus
        # `take` and `put`.
        self.verb_cooccurrence_counts = np.zeros((verb_count, verb_count))
        self.noun_cooccurrence_counts = np.zeros((noun_count, noun_count))
        self.verb_totals, self.verb_cooccurrence_totals = np.zeros(verb_count), np.zeros(verb_count)
        for video_clips in self._clips_by_video.values():
            self._update_counts(video_clips, +1)

    def iter_leave_one_out_clips(self) -> Iterator[Clip]:
        """Yield each clip while the counts of its video are subtracted from the tables.

        This keeps a training example's target out of its features, as is the case on val.
        """
        for video_clips in self._clips_by_video.values():
            self._update_counts(video_clips, -1)
            try:
                yield from video_clips
            finally:
                self._update_counts(video_clips, +1)

    def _update_counts(self, video_clips: Sequence[Clip], sign: int) -> None:
        transitions, noun_verb_pairs, verb_pairs, noun_pairs = (Counter[tuple[int, ...]]() for _ in range(4))
        for clip in video_clips:
            verbs = [self.verb_index[action.verb] for action in clip.actions]
            nouns = [self.noun_index[action.noun] for action in clip.actions]
            clip_objects = {self.noun_index[name] for action in clip.actions for name in get_objects(action)}
            noun_verb_pairs.update(zip(nouns, verbs, strict=True))
            verb_pairs.update(
                (first, second) for first in set(verbs) for second in set(verbs) if first != second
            )
            noun_pairs.update(
                (first, second) for first in clip_objects for second in set(nouns) if first != second
            )
            last_step_by_noun: dict[int, int] = {}
            for step, (verb, noun) in enumerate(zip(verbs, nouns, strict=True)):
                if noun in last_step_by_noun and step - last_step_by_noun[noun] <= self.window_length:
                    transitions[
                        SAME_NOUN if last_step_by_noun[noun] == step - 1 else EARLIER_NOUN,
                        verbs[last_step_by_noun[noun]],
                        verb,
                    ] += 1
                elif step:
                    transitions[NEW_NOUN, verbs[step - 1], verb] += 1
                last_step_by_noun[noun] = step

        for table, counts in (
            (self.verb_transition_counts, transitions),
            (self.noun_verb_counts, noun_verb_pairs),
            (self.verb_cooccurrence_counts, verb_pairs),
            (self.noun_cooccurrence_counts, noun_pairs),
        ):
            for cell, count in counts.items():
                # Multiples of 1/1024 sum exactly, so subtracting a video leaves no rounding error.
                table[cell] += sign * round(1024 * count**0.5) / 1024
        self.verb_totals = self.noun_verb_counts.sum(axis=0)
        self.verb_cooccurrence_totals = self.verb_cooccurrence_counts.sum(axis=0)
