from collections import Counter, defaultdict

from evaluation.datasets.ego4d_easg.master_file import read_master_file
from evaluation.datasets.ego4d_easg.source import SOURCE_FILE_PATHS, read_source
from evaluation.datasets.ego4d_easg.synthetic import (
    REAL_DATASET_SCALE,
    write_synthetic_dataset,
    write_synthetic_master_file,
)
from evaluation.datasets.ego4d_easg.synthetic.source_writer import build_synthetic_vocabulary
from tests.ego4d_tracks import EGO4D_TRACKS


def read_source_files(directory):
    return [(directory / name).read_bytes() for name in SOURCE_FILE_PATHS]


def test_seed_determines_the_files(sample_source, tmp_path):
    write_synthetic_dataset(tmp_path / "same")
    write_synthetic_dataset(tmp_path / "other", seed=1)
    assert (
        read_source_files(tmp_path / "same")
        == read_source_files(sample_source)
        != read_source_files(tmp_path / "other")
    )


def test_dataset_is_marked_synthetic_and_has_samples_for_every_track(sample_dataset, get_task):
    assert sample_dataset.is_synthetic
    assert {clip.split for clip in sample_dataset.clips} == {"train", "sample"}
    assert all(clip.uid.startswith("made-up") for clip in sample_dataset.clips)
    assert all(len(get_task(name).inputs.samples) >= 10 for name in EGO4D_TRACKS)


def test_scale_multiplies_the_clip_count(sample_dataset, tmp_path):
    write_synthetic_dataset(tmp_path, scale=2)
    assert len(read_source(tmp_path).clips) == 2 * len(sample_dataset.clips)
    assert [len(labels) for labels in build_synthetic_vocabulary(REAL_DATASET_SCALE)] == [198, 391, 13]


def test_dataset_has_the_irregularities_of_the_real_files(sample_dataset):
    slots = [slot for graph in sample_dataset.graphs for slot in graph.slots]
    assert any(graph.id.endswith("_2") for graph in sample_dataset.graphs)
    assert any(len(slot.relations) > 1 for slot in slots)
    assert {len(slot.boxes.pnr) for slot in slots} == {0, 1, 2}
    assert any(not clip.summaries for clip in sample_dataset.clips)
    assert all(action.narration for clip in sample_dataset.clips for action in clip.actions)


def test_train_bigrams_predict_the_next_verb(sample_dataset):
    def list_action_pairs(split):
        return [
            pair
            for clip in sample_dataset.select_split(split).clips
            for pair in zip(clip.actions, clip.actions[1:], strict=False)
        ]

    next_verb_counts = defaultdict(Counter)
    for previous_action, next_action in list_action_pairs("train"):
        next_verb_counts[previous_action.verb][next_action.verb] += 1
    bigram_hit_count = sum(
        [next_action.verb] == [verb for verb, _ in next_verb_counts[previous_action.verb].most_common(1)]
        for previous_action, next_action in list_action_pairs("sample")
    )
    ((_, majority_hit_count),) = Counter(
        next_action.verb for _, next_action in list_action_pairs("sample")
    ).most_common(1)
    assert bigram_hit_count > 2 * majority_hit_count


def test_master_files_of_two_seeds_share_no_video(tmp_path):
    videos = []
    for seed in (0, 1):
        write_synthetic_master_file(tmp_path / "master.json", seed, 8)
        videos.append({clip.video_uid for clip in read_master_file(tmp_path / "master.json").values()})
    assert len(videos[0]) == len(videos[1]) == 6
    assert not videos[0] & videos[1]
