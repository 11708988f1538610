"""No method's predictions depend on a label that its track does not provide as input."""

import random

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.tracks import TRACKS, build_task
from evaluation.tracks.detection.types import Detections
from evaluation.tracks.generation.types import GraphScores
from tests.ego4d_tracks import EGO4D_TRACKS

MINIMAL_OPTIONS = {"epochs": 1, "members": 1}
UNCHANGED_ACTION_COUNT = 22
"""A window contains earlier targets, so only the actions after this many can be randomized."""


@pytest.fixture(scope="module")
def small_dataset(sample_dataset):
    longest_clips = sorted(sample_dataset.select_split("sample").clips, key=lambda clip: -len(clip.actions))
    return sample_dataset.select_clips(
        {clip.uid for clip in (*sample_dataset.select_split("train").clips[:8], *longest_clips[:3])}
    )


def randomize_labels(dataset, track):
    """Return `dataset` with the target labels of `track` resampled outside the train split."""
    generator, vocabulary = random.Random(0), dataset.vocabulary
    actions = [action for clip in dataset.select_split("train").clips for action in clip.actions]

    def randomize_graph(graph):
        labels = generator.sample(vocabulary.objects, len(graph.slots))
        slots = tuple(
            replace(
                slot,
                object=slot.object if getattr(track, "has_object_input", False) else label,
                relations=(generator.choice(vocabulary.relations),),
                source_index=len(graph.slots) - 1 - slot.source_index,
            )
            for slot, label in zip(graph.slots, labels, strict=True)
        )
        verb = graph.verb if getattr(track, "has_verb_input", False) else generator.choice(vocabulary.verbs)
        return replace(graph, verb=verb, slots=slots)

    def randomize_clip(clip):
        unchanged_count = {
            "generation": 0,
            "anticipation": UNCHANGED_ACTION_COUNT,
            "summarization": len(clip.actions),
        }[track.family]
        random_actions = (
            replace(generator.choice(actions), location=action.location)
            for action in clip.actions[unchanged_count:]
        )
        return replace(
            clip,
            graphs=tuple(map(randomize_graph, clip.graphs)),
            actions=(*clip.actions[:unchanged_count], *random_actions),
            summaries=tuple(" ".join(generator.sample(vocabulary.objects, 8)) for _ in clip.summaries),
        )

    return replace(
        dataset,
        clips=tuple(clip if clip.split == "train" else randomize_clip(clip) for clip in dataset.clips),
    )


@pytest.fixture(scope="module")
def detector_options(small_dataset, tmp_path_factory):
    from tests.baselines.detection.detector_factories import write_detector, write_frames

    directory = tmp_path_factory.mktemp("detector")
    frames, model = write_frames(small_dataset, directory / "frames"), write_detector(directory / "model")
    return {"frames": frames, "model": model, "image_size": 32, "key_frames": "pnr"}


def build_options(method, request):
    for module in method.required_modules:
        pytest.importorskip(module, reason="needs the baselines extra")
    if "torch" in method.required_modules:
        request.getfixturevalue("torch")
    options = {
        option.name: MINIMAL_OPTIONS[option.name]
        for option in method.options
        if option.name in MINIMAL_OPTIONS
    }
    if method.name == "detector":
        return options | request.getfixturevalue("detector_options")
    # Each required option has a fixture of the same name.
    return options | {
        option.name: request.getfixturevalue(option.name) for option in method.options if option.required
    }


@pytest.mark.parametrize(
    ("name", "track"),
    [(name, track) for name in METHODS for track in METHODS[name].tracks if track in EGO4D_TRACKS],
)
def test_randomized_targets_do_not_change_predictions(name, track, small_dataset, request):
    method, options = METHODS[name], build_options(METHODS[name], request)
    datasets = (small_dataset, randomize_labels(small_dataset, TRACKS[track]))
    tasks = [build_task(TRACKS[track], dataset, "sample") for dataset in datasets]
    unchanged_indices = [
        index
        for index, (original, randomized) in enumerate(
            zip(*(task.inputs.samples for task in tasks), strict=True)
        )
        if original == randomized
    ]
    targets = [[task.labels["live"].targets[index] for index in unchanged_indices] for task in tasks]
    assert unchanged_indices
    assert msgspec.to_builtins(targets[0]) != msgspec.to_builtins(targets[1])

    # Each run receives the whole labelled dataset and all samples.
    before, after = (
        compute_predictions(method, dataset, task.inputs, options)
        for dataset, task in zip(datasets, tasks, strict=True)
    )

    if isinstance(before, GraphScores):
        assert len(unchanged_indices) == len(tasks[0].inputs.samples)
        np.testing.assert_equal(vars(before), vars(after))
    elif isinstance(before, Detections):
        np.testing.assert_equal(before, after)
    else:
        assert [before[index] for index in unchanged_indices] == [after[index] for index in unchanged_indices]
