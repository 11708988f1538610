"""Each rule that the protocol sets for a hidden split."""

import json
import re
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_master_file
from evaluation.errors import DataError
from evaluation.hidden.splits import build_hidden_split
from evaluation.serialization import encode_inputs
from tests.ego4d_tracks import EGO4D_TRACKS

SECRET = b"sixteen bytes at least"
GENERATION_TRACKS = ("edge-cls", "sg-cls", "easg-cls")
ANTICIPATION_TRACKS = ("anticipation-t5", "anticipation-t20")


@pytest.fixture(scope="module")
def master_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("hidden") / "master.json"
    write_synthetic_master_file(path, clip_count=132)
    return path


@pytest.fixture(scope="module")
def hidden_split(master_path, sample_dataset):
    return build_hidden_split(master_path, "test", list(EGO4D_TRACKS), sample_dataset, SECRET)


@pytest.fixture
def clips(tmp_path):
    """Mutable master file content with enough clips for one part."""
    write_synthetic_master_file(tmp_path / "new.json", clip_count=24)
    return json.loads((tmp_path / "new.json").read_bytes())


@pytest.fixture
def build_split(tmp_path, sample_dataset):
    def build_split(clips, *tracks, split="test", secret=SECRET, **options):
        (tmp_path / "new.json").write_text(json.dumps(clips))
        return build_hidden_split(tmp_path / "new.json", split, tracks, sample_dataset, secret, **options)

    return build_split


def get_first_clip(clips):
    return next(iter(clips.values()))


def get_observed_and_target_uids(split, clips):
    """Return the uids of the graphs in any window of `split`, and those of the windows' targets."""
    graph_uids_by_clip = {
        uid: [graph["graph_uid"] for graph in clip["graphs"]] for uid, clip in clips.items()
    }
    rows = [row for row in split.key_rows if row.track in ANTICIPATION_TRACKS]
    targets = {
        graph_uids_by_clip[row.clip_uid][graph_uids_by_clip[row.clip_uid].index(row.graph_uids[-1]) + 1]
        for row in rows
    }
    return {uid for row in rows for uid in row.graph_uids}, targets


def test_only_anticipation_tracks_share_videos(hidden_split):
    for a, b in combinations(EGO4D_TRACKS, 2):
        videos = [{row.video_uid for row in hidden_split.key_rows if row.track == track} for track in (a, b)]
        assert videos[0] == videos[1] if (a, b) == ANTICIPATION_TRACKS else not videos[0] & videos[1]
    assert hidden_split.tasks["anticipation-t5"].labels == hidden_split.tasks["anticipation-t20"].labels
    assert {len(set(task.labels["final"].clip_ids)) for task in hidden_split.tasks.values()} <= {21, 22, 23}


def test_no_window_contains_a_target(hidden_split, master_path):
    observed_uids, targets = get_observed_and_target_uids(hidden_split, json.loads(master_path.read_bytes()))
    assert len(targets) > len(set(hidden_split.tasks["anticipation-t5"].labels["final"].clip_ids))
    assert not observed_uids & targets


def test_window_is_the_graphs_before_its_target(hidden_split, master_path):
    clips = json.loads(master_path.read_bytes())
    for track, size in zip(ANTICIPATION_TRACKS, (5, 20), strict=True):
        task, rows = hidden_split.tasks[track], [row for row in hidden_split.key_rows if row.track == track]
        for row, window, target in zip(rows, task.inputs.samples, task.labels["final"].targets, strict=True):
            graphs = clips[row.clip_uid]["graphs"]
            end = next(
                index for index, graph in enumerate(graphs) if graph["pre"] == row.observe_until_frame + 1
            )
            verbs = [
                triplet[2]
                for graph in graphs[end - size : end + 1]
                for triplet in graph["triplets"]
                if triplet[0] == "CW"
            ]
            assert [action.verb for action in (*window.observed, target)] == verbs
            assert row.id == window.id


def test_frame_observed_in_another_clip_is_not_a_target(clips, build_split):
    clips["overlap"] = get_first_clip(clips) | {"graphs": get_first_clip(clips)["graphs"][1:]}
    split = build_split(clips, "anticipation-t5")
    assert split.skip_reason_counts["anticipation-t5: targets that a published window shows"] >= 1
    observed_uids, targets = get_observed_and_target_uids(split, clips)
    assert not observed_uids & targets


@pytest.mark.parametrize("track", EGO4D_TRACKS)
def test_inputs_do_not_identify_their_source(hidden_split, track):
    task = hidden_split.tasks[track]
    published = encode_inputs(task.inputs).decode()
    assert task.hidden
    assert not re.search(
        r'made-up|_uid|observe_until|"(pre|pnr|post)":\d|"(location|narration)":[^n]', published
    )
    ids = [sample.id for sample in task.inputs.samples]
    assert ids == sorted(set(ids))
    sources = [(row.clip_uid, row.graph_uids) for row in hidden_split.key_rows if row.track == track]
    assert sources != sorted(sources)


def test_ids_and_tie_breaks_depend_on_the_secret(clips, build_split):
    box = {"left": 1, "top": 1, "width": 99, "height": 99}
    for graph in (graph for clip in clips.values() for graph in clip["graphs"]):
        graph["triplets"] = [["CW", "verb", "cut"], ["cut", "dobj", "leek"], ["cut", "with", "knife"]]
        graph["groundings"] = {"pnr": {"leek": box, "knife": box}}

    def compute_is_leek_first(split):
        pairs = zip(split.key_rows, split.tasks["edge-cls"].inputs.samples, strict=True)
        return np.array(
            [
                sample.slots[0].object == "leek"
                for _, sample in sorted(pairs, key=lambda pair: pair[0].graph_uids)
            ]
        )

    split_a, split_a_rebuilt, split_b = (
        build_split(clips, "edge-cls", secret=secret) for secret in (SECRET, SECRET, SECRET[::-1])
    )
    assert split_a == split_a_rebuilt
    assert not {row.id for row in split_a.key_rows} & {row.id for row in split_b.key_rows}
    assert 0.4 < compute_is_leek_first(split_a).mean() < 0.6
    assert 0.4 < (compute_is_leek_first(split_a) == compute_is_leek_first(split_b)).mean() < 0.6


@pytest.mark.parametrize("track", GENERATION_TRACKS)
def test_boxes_are_quantized_and_vocabulary_is_from_train(hidden_split, sample_dataset, track):
    inputs = hidden_split.tasks[track].inputs
    cells = np.array(
        [box for sample in inputs.samples for slot in sample.slots for box in slot.boxes.pre]
    ) * (
        400,
        300,
        400,
        300,
    )
    assert np.abs(cells - cells.round()).max() < 1e-3
    assert inputs.vocabulary == sample_dataset.vocabulary
    assert hidden_split.skip_reason_counts[f"{track}: graphs with a label outside train's vocabulary"] > 0
    assert list(hidden_split.unknown_label_counts) == ["verb juggle"]


def test_slots_are_built_from_edges_with_boxes(clips, build_split, sample_dataset):
    box = {"left": 192, "top": 108, "width": 192, "height": 108}
    graph, unboxed = get_first_clip(clips)["graphs"][:2]
    unboxed["groundings"] = {}
    graph["triplets"] = [
        ["pick up", "dobj", "leek"],
        ["pick up", "with", "leek:1"],
        ["leek", "on", "Chopping-Board"],
        ["pick up", "with", "unheard-of and unboxed"],
        ["CW", "verb", "pick up"],
    ]
    graph["groundings"] = {
        "pre": {"leek": box, "leek:1": box | {"left": 0}, "chopping board": box, "mug": box}
    }
    split, vocabulary = build_split(clips, "edge-cls"), sample_dataset.vocabulary
    row = [row.graph_uids for row in split.key_rows].index((graph["graph_uid"],))
    sample, target = (
        split.tasks["edge-cls"].inputs.samples[row],
        split.tasks["edge-cls"].labels["final"].targets[row],
    )
    assert sample.verb == "pick-up"
    assert [(slot.object, len(slot.boxes.pre)) for slot in sample.slots] == [
        ("leek", 2),
        ("chopping board", 1),
    ]
    assert [[vocabulary.relations[relation] for relation in slot] for slot in target.relations] == [
        ["dobj", "with"],
        ["on"],
    ]
    assert split.skip_reason_counts["edge-cls: graphs without a box"] == 1


def test_classes_with_equal_normalized_labels_keep_separate_boxes(clips, build_split):
    box, graph = {"left": 0, "top": 0, "width": 192, "height": 108}, get_first_clip(clips)["graphs"][0]
    graph["triplets"] = [["CW", "verb", "move"], ["move", "dobj", "TABLE"], ["move", "on", "table"]]
    graph["groundings"] = {"pre": {"TABLE": box, "table": box | {"left": 960}}}
    split = build_split(clips, "edge-cls")
    row = [row.graph_uids for row in split.key_rows].index((graph["graph_uid"],))
    slots = split.tasks["edge-cls"].inputs.samples[row].slots
    assert [(slot.object, [box[0] for box in slot.boxes.pre]) for slot in slots] == [
        ("TABLE", [0]),
        ("table", [0.5]),
    ]


def test_short_and_unsummarized_clips_are_reported(clips, build_split):
    short_clip, unsummarized_clip, *_ = clips.values()
    del short_clip["graphs"][4:], unsummarized_clip["summaries"]
    assert build_split(clips, "summarization").skip_reason_counts == {
        "summarization: clips of under 5 graphs": 1,
        "summarization: clips without a summary": 1,
    }


def test_parts_are_split_by_video(master_path, sample_dataset):
    split = build_hidden_split(master_path, "test", ["summarization"], sample_dataset, SECRET, 0.3)
    parts, labels = defaultdict(set), split.tasks["summarization"].labels
    for row in split.key_rows:
        parts[row.video_uid].add(row.part)
    assert all(len(video_parts) == 1 for video_parts in parts.values())
    assert (len(labels["live"].sample_indices), len(labels["final"].sample_indices)) == (40, 92)
    assert all(split.key_rows[row].part == part for part in labels for row in labels[part].sample_indices)


def test_part_needs_twenty_clips(clips, build_split):
    assert build_split(dict(list(clips.items())[:20]), "summarization").tasks
    with pytest.raises(DataError, match="final part of summarization would have 19 clips"):
        build_split(dict(list(clips.items())[:19]), "summarization")
    with pytest.raises(DataError, match="live part of summarization would have 2 clips"):
        build_split(clips, "summarization", live_share=0.1)


def test_videos_in_use_are_rejected(clips, build_split, sample_dataset):
    with pytest.raises(DataError, match=r"1 of the file's videos .* \(another hidden split\)"):
        build_split(clips, "edge-cls", reserved_video_uids={get_first_clip(clips)["video_uid"]})
    public_clip = sample_dataset.select_split("train").clips[0]
    with pytest.raises(DataError, match="the train split"):
        build_split(clips | {public_clip.uid: get_first_clip(clips)}, "edge-cls")
    get_first_clip(clips)["video_uid"] = public_clip.video_uid.upper()
    with pytest.raises(DataError, match="the train split"):
        build_split(clips, "edge-cls")


@pytest.mark.parametrize(
    ("tracks", "options", "message"),
    [
        ([], {}, "Choose one or more"),
        (["edge"], {}, "Choose one or more"),
        (["edge-cls"], {"split": "Val"}, "names a public split"),
        (["edge-cls"], {"live_share": 1}, "live share"),
        (["edge-cls"], {"secret": b"short"}, "secret"),
    ],
)
def test_invalid_arguments_are_rejected(build_split, tracks, options, message):
    with pytest.raises(DataError, match=message):
        build_split({}, *tracks, **options)


def test_reimport_keeps_the_track_and_part_of_each_video(master_path, sample_dataset, build_split):
    clips = json.loads(master_path.read_bytes())
    previous_split = build_split(dict(list(clips.items())[:44]), "summarization", live_share=0.5)
    extended_split = build_split(
        clips, "summarization", live_share=0.3, previous_key_rows=previous_split.key_rows
    )
    assert set(previous_split.key_rows) < set(extended_split.key_rows)
    other_track_split = build_split(clips, "anticipation-t5", previous_key_rows=previous_split.key_rows)
    assert not {row.video_uid for row in other_track_split.key_rows} & {
        row.video_uid for row in previous_split.key_rows
    }
    assert other_track_split.skip_reason_counts["videos that an earlier import gave to another track"] == 33


@pytest.mark.parametrize("is_insertion", [True, False])
def test_corrections_put_no_target_of_any_version_in_a_window(clips, build_split, is_insertion):
    previous_split = build_split(clips, "anticipation-t5")
    previous_observed_uids, previous_targets = get_observed_and_target_uids(previous_split, clips)
    for clip in sorted(clips.values(), key=lambda clip: -len(clip["graphs"]))[: None if is_insertion else 3]:
        graph = clip["graphs"][0]
        clip["graphs"][:1] = (
            [graph | {"graph_uid": f"{graph['graph_uid']}-new"}, graph] if is_insertion else []
        )
    corrected_split = build_split(clips, "anticipation-t20", previous_key_rows=previous_split.key_rows)
    observed_uids, targets = get_observed_and_target_uids(corrected_split, clips)
    assert not (observed_uids | previous_observed_uids) & (targets | previous_targets)
    assert len(previous_targets - targets) == (0 if is_insertion else 3)
