import io

import numpy as np
import pytest

from evaluation.errors import DataError
from evaluation.scoring import prepare_scoring, score_file
from evaluation.tracks import TRACKS, build_task


@pytest.mark.parametrize("name", TRACKS)
def test_example_file_scores_in_every_column(name, get_task):
    track, task = TRACKS[name], get_task(name)
    prepare_scoring(task)
    report = score_file(
        io.BytesIO(track.submission_format.build_example_file(task.inputs).content),
        task,
        include_details=True,
    )
    keys = [column.key for column in track.columns]
    assert list(report.parts["live"].metrics) == list(report.parts["live"].intervals) == keys
    assert {track.ranking_metric, track.secondary_metric} - {None} <= {
        column.key for column in track.columns if column.is_visible_by_default
    }
    assert len({column.title for column in track.columns}) == len(keys)
    clip_statistics = report.parts["live"].clip_statistics
    ranking = track.compute_ranking_metric(
        np.ones(len(clip_statistics.clip_ids)), clip_statistics.per_clip_sums
    )
    assert ranking == pytest.approx(report.parts["live"].metrics[track.ranking_metric])
    assert sum(row.count for row in report.details.breakdowns[-1].rows) == len(task.inputs.samples)


@pytest.mark.parametrize(
    ("name", "has_verb_input", "has_object_input"),
    [("edge-cls", True, True), ("sg-cls", True, False), ("easg-cls", False, False)],
)
def test_generation_samples_have_only_the_input_fields(name, has_verb_input, has_object_input, get_task):
    samples = get_task(name).inputs.samples
    assert {sample.verb is not None for sample in samples} == {has_verb_input}
    assert {slot.object is not None for sample in samples for slot in sample.slots} == {has_object_input}


def test_zero_shot_triplets_are_absent_from_train(sample_dataset, get_task):
    def get_triplets(graph):
        return {(graph.verb, slot.object, relation) for slot in graph.slots for relation in slot.relations}

    train_triplets = set().union(*map(get_triplets, sample_dataset.select_split("train").graphs))
    expected = [
        len(get_triplets(graph) - train_triplets) for graph in sample_dataset.select_split("sample").graphs
    ]
    assert any(expected)
    assert [
        sum(map(len, target.zero_shot_relations)) for target in get_task("sg-cls").labels["live"].targets
    ] == expected


@pytest.mark.parametrize("window_size", [5, 20])
def test_window_ends_just_before_its_target(window_size, sample_dataset, get_task):
    task, clips = get_task(f"anticipation-t{window_size}"), sample_dataset.select_split("sample").clips
    target_locations = [(clip, index) for clip in clips for index in range(20, len(clip.actions))]
    for (clip, index), sample, target in zip(
        target_locations, task.inputs.samples, task.labels["live"].targets, strict=True
    ):
        target_action = clip.actions[index]
        assert sample.id == f"{clip.uid}_{index:03}"
        assert [action.location for action in sample.observed] == [
            action.location for action in clip.actions[index - window_size : index]
        ]
        assert sample.observe_until_frame == target_action.location.pre - 1
        assert (target.verb, target.noun) == (target_action.verb, target_action.noun)


def test_split_without_samples_is_rejected(sample_dataset):
    with pytest.raises(DataError, match="no samples for edge-cls in the split “val”"):
        build_task(TRACKS["edge-cls"], sample_dataset, "val")
