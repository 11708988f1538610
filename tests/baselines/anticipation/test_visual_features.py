"""copy-or-compose with `--features`, on generated features that encode the next action's noun."""

from functools import cache
from zlib import crc32

import numpy as np
import pytest

from baselines.generation.features import format_action_feature_id
from baselines.method import MethodError
from evaluation.tracks import TRACKS

TRACK = TRACKS["anticipation-t5"]


def write_features(path, dataset, width):
    get_vector = cache(lambda noun: np.random.default_rng(crc32(noun.encode())).normal(size=width))
    vectors_by_id = {}
    for clip in dataset.clips:
        samples = TRACK.build_training_samples(dataset.select_clips({clip.uid}))
        for index, sample in enumerate(samples, 1):
            file_names = TRACK.locate_frames(sample).list_file_names()
            for action, names in zip(clip.actions[index::-1], file_names[::-1], strict=False):
                vectors_by_id[format_action_feature_id(names)] = get_vector(action.noun)
    np.savez(path, ids=[*vectors_by_id], clips=[*vectors_by_id.values()], made_up=True)
    return path


@pytest.mark.parametrize("width", [24, 300])
def test_informative_features_of_any_width_raise_accuracy(
    width, torch, sample_dataset, compute_action_top5, tmp_path
):
    path = write_features(tmp_path / "features.npz", sample_dataset, width)
    baseline_score = compute_action_top5("copy-or-compose", TRACK.name, members=1)
    assert compute_action_top5("copy-or-compose", TRACK.name, members=1, features=path) > baseline_score + 3


def test_missing_features_of_the_split_are_reported(torch, sample_dataset, compute_action_top5, tmp_path):
    path = write_features(tmp_path / "features.npz", sample_dataset.select_split("train"), 8)
    with pytest.raises(MethodError, match=r"observed actions, such as .*\.jpg.*easg features"):
        compute_action_top5("copy-or-compose", TRACK.name, members=1, epochs=1, features=path)
