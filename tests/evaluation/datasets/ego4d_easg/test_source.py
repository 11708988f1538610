import hashlib
import json
import os
import pickle
import shutil

import numpy as np
import pytest

from evaluation.datasets.ego4d_easg.source import (
    DOWNSTREAM_PATH,
    NARRATIONS_PATH,
    PICKLE_PATHS,
    SOURCE_FILE_PATHS,
    VOCABULARY_PATHS,
    clean_summary,
    read_source,
)
from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG
from evaluation.errors import DataError

BOX = (0.25, 0.25, 0.5, 0.5)


def build_row(label, relation="dobj", verb="cut", **frames):
    boxes = {
        frame: np.array(frame_boxes, "float32") for frame, frame_boxes in (frames or {"pnr": [BOX]}).items()
    }
    return {"verb": verb, "obj": label, "rel": relation, "bbox": boxes}


def build_action(pnr, triplets="Camera wearer - verb - cut; cut - direct object - leek", verb="cut"):
    return [pnr, pnr - 5, pnr + 5, [triplets, verb, "leek"]]


@pytest.fixture
def read_clip(tmp_path):
    """Reads one train clip from `{PNR frame: {annotation id: rows}}`. An annotation's narration is its id."""

    def write_and_read(annotations, actions=()):
        entries_by_key = {
            f"c_{pnr:06}": {
                "clip_frame_number": {"pre": pnr - 5, "pnr": pnr, "post": pnr + 5},
                "annotations": rows_by_id,
            }
            for pnr, rows_by_id in annotations.items()
        }
        narrations = [
            {name: {"narration_text": name}} for rows_by_id in annotations.values() for name in rows_by_id
        ]
        downstream = {"c": {"split": "train", "video_uid": "v", "summaries": [], "graphs": actions}}
        contents = (
            *(b"cut\nhold\n", b"leek\nknife\ntable\nTABLE\n", b"dobj\nwith\non\n"),
            *(pickle.dumps(entries_by_key, 4), pickle.dumps({}, 4)),
            *(json.dumps(downstream).encode(), json.dumps({"mappings": narrations}).encode()),
        )
        for name, content in zip(SOURCE_FILE_PATHS, contents, strict=True):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return read_source(tmp_path).clips[0]

    return write_and_read


@pytest.fixture
def source_copy(sample_source, tmp_path):
    return shutil.copytree(sample_source, tmp_path / "copy")


def test_rows_are_grouped_by_verb_then_by_object(read_clip):
    annotations = {
        "a": [build_row("leek"), build_row("table", "on")],
        "b": [build_row("knife", verb="hold")],
        "c": [build_row("table", "with", pnr=[BOX, (0, 0, 1, 1)]), build_row("TABLE", "on")],
    }
    cut, hold = read_clip({30: annotations}).graphs
    assert [(graph.id, graph.verb) for graph in (cut, hold)] == [("c_000030", "cut"), ("c_000030_2", "hold")]
    assert (cut.location.annotation_ids, hold.location.annotation_ids) == (("a", "c"), ("b",))
    slots = {slot.object: slot for slot in cut.slots}
    assert {label: slot.source_index for label, slot in slots.items()} == {"leek": 0, "table": 1, "TABLE": 2}
    assert slots["table"].relations == ("on", "with")
    assert (slots["table"].boxes.pre, slots["table"].boxes.pnr) == ((), ((0, 0, 1, 1), BOX))


def test_slots_are_sorted_by_exact_boxes_then_quantized(read_clip):
    rows = [
        build_row(
            "leek", pre=[(0.2504, 0.5, 0.5, 0.5)], pnr=[(-0.1, 0, 1.3, 0.334), (-0.1001, 0, 1.3, 0.333)]
        ),
        build_row("knife", "with", pre=[(0.2503, 0.5, 0.5, 0.5)], pnr=[(0.9, 0.9, 0.1, 0.1)]),
        build_row("table", "on", post=[(0.9, 0.9, 0.1, 0.1)]),
    ]
    table, knife, leek = read_clip({30: {"a": rows}}).graphs[0].slots
    assert (table.object, knife.object, leek.object) == ("table", "knife", "leek")
    assert knife.boxes.pre == leek.boxes.pre == ((0.25, 0.5, 0.5, 0.5),)
    assert leek.boxes.pnr == ((-0.1, 0, 1.3, 0.333333),)


def test_equal_boxes_are_ordered_by_hash(read_clip):
    rows = [build_row("leek"), build_row("knife", "with"), build_row("table", "on")]
    graphs = read_clip({pnr: {str(pnr): rows} for pnr in range(10, 30)}).graphs
    for graph in graphs:
        hashes = [hashlib.sha256(f"{graph.id}/{slot.object}".encode()).hexdigest() for slot in graph.slots]
        assert hashes == sorted(hashes)
    assert len({graph.slots[0].object for graph in graphs}) == 3


def test_actions_are_normalized_and_blank_ones_dropped(read_clip):
    text = "Camera wearer - verb - put down; put down - with - left_hand; Put-Down - with - left  hand"
    (action,) = read_clip(
        {30: {"a": [build_row("leek")]}}, [[9, 8, 10, ["", "", ""]], build_action(30, text, "put-down")]
    ).actions
    assert action.verb == "put down"
    assert action.triplets == (("camera wearer", "verb", "put down"), ("put down", "with", "left hand"))


def test_narrations_join_by_frame_after_offset_removal(read_clip):
    names = {
        10: "first",
        11: "next",
        50: "exact",
        99: "earlier",
        101: "later",
        201: "only later",
        400: "last",
    }
    annotations = {
        pnr: {name: [build_row("leek")], f"{name} again": [build_row("leek")]} for pnr, name in names.items()
    }
    actions = read_clip(
        annotations, [build_action(7000 + pnr) for pnr in (10, 11, 50, 100, 200, 300, 400)]
    ).actions
    assert [action.narration for action in actions] == [
        "first",
        "next",
        "exact",
        "earlier",
        "only later",
        None,
        "last",
    ]
    assert (actions[0].location.pre, actions[0].location.pnr, actions[0].location.post) == (5, 10, 15)


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("#Summary #Camera wearer c sang", "Camera wearer sang"),
        ("#Summary Camera wearer sang #UNSURE to#a bird", "Camera wearer sang to a bird"),
        ("#Summary cats sang c", "cats sang c"),
        ("sang.Then hummed ,twice,in 2.5 s.A.B", "sang. Then hummed , twice, in 2.5 s. A.B"),
        (" sang \n\t on #Summary ", "sang on Summary"),
    ],
)
def test_summaries_are_cleaned(raw, cleaned):
    assert clean_summary(raw) == cleaned


def test_pickle_cannot_execute_code(source_copy, tmp_path):
    class DirectoryCreatingPayload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (source_copy / PICKLE_PATHS["val"]).write_bytes(pickle.dumps(DirectoryCreatingPayload()))
    with pytest.raises(DataError, match=r"easg_val\.pkl: it needs \w+\.mkdir"):
        read_source(source_copy)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", [*PICKLE_PATHS.values(), DOWNSTREAM_PATH, NARRATIONS_PATH])
@pytest.mark.parametrize("content", [None, b"", b"<!DOCTYPE html>", b"[]", pickle.dumps([1])])
def test_corrupt_file_error_names_the_path(source_copy, name, content):
    (source_copy / name).write_bytes((source_copy / name).read_bytes()[:5000] if content is None else content)
    with pytest.raises(DataError, match=rf"(?s)Cannot read .*{name}: \S.*Restore"):
        read_source(source_copy)


def test_missing_file_error_names_the_path(source_copy):
    (source_copy / NARRATIONS_PATH).unlink()
    with pytest.raises(DataError, match=rf"lacks {NARRATIONS_PATH} \(1 of 7"):
        EGO4D_EASG.read_source(source_copy)


def test_inconsistent_files_are_rejected(source_copy):
    shutil.copy(source_copy / PICKLE_PATHS["train"], source_copy / PICKLE_PATHS["val"])
    with pytest.raises(DataError, match="has no val clip made-up-train"):
        read_source(source_copy)
    (source_copy / VOCABULARY_PATHS[0]).write_text("cut\n")
    with pytest.raises(DataError, match="which the vocabulary files beside it do not allow"):
        read_source(source_copy)
    (source_copy / VOCABULARY_PATHS[0]).write_text("cut\ncut\n")
    with pytest.raises(DataError, match="lists 'cut' twice"):
        read_source(source_copy)


def test_malformed_triplets_are_quoted_in_the_error(read_clip):
    with pytest.raises(DataError, match="clip c has 'cut - leek' where triplets"):
        read_clip({}, [build_action(30, "cut - leek")])


def test_non_finite_box_is_rejected(read_clip):
    with pytest.raises(DataError, match=r"easg_train\.pkl"):
        read_clip({30: {"a": [build_row("leek", pnr=[(np.inf, 0, 1, 1)])]}})


def test_bom_and_crlf_do_not_change_the_dataset(source_copy, sample_dataset):
    for name in (*VOCABULARY_PATHS, DOWNSTREAM_PATH, NARRATIONS_PATH):
        (source_copy / name).write_bytes(
            b"\xef\xbb\xbf" + (source_copy / name).read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
        )
    assert read_source(source_copy) == sample_dataset


@pytest.mark.parametrize(
    ("split", "counts"), [("train", (129, 3822, 8297, 8485)), ("val", (92, 2382, 5133, 5299))]
)
def test_real_counts(real_dataset, split, counts):
    split_dataset = real_dataset.select_split(split)
    slots = [slot for graph in split_dataset.graphs for slot in graph.slots]
    assert (
        len(split_dataset.clips),
        len(split_dataset.graphs),
        len(slots),
        sum(len(slot.relations) for slot in slots),
    ) == counts


def test_real_vocabulary_videos_and_second_verbs(real_dataset):
    vocabulary = real_dataset.vocabulary
    assert (len(vocabulary.verbs), len(vocabulary.objects), len(vocabulary.relations)) == (198, 391, 13)
    train, val = (
        {clip.video_uid for clip in real_dataset.select_split(name).clips} for name in ("train", "val")
    )
    assert len(train & val) == 14
    assert [
        clip.split for clip in real_dataset.clips for graph in clip.graphs if graph.id.endswith("_2")
    ] == ["train"] * 3


def test_real_actions_all_join_a_narration(real_dataset):
    actions = [action for clip in real_dataset.clips for action in clip.actions]
    assert len(actions) == 6232
    assert all(action.narration and action.location.annotation_ids for action in actions)


def test_real_offsets_and_references(real_dataset, real_source):
    downstream = json.loads((real_source / DOWNSTREAM_PATH).read_bytes())
    first_pnr_by_clip = {
        uid: next((row[0] for row in clip["graphs"] if row[3][0]), None) for uid, clip in downstream.items()
    }
    assert (
        sum(
            clip.actions[0].location.pnr != first_pnr_by_clip[clip.uid]
            for clip in real_dataset.clips
            if clip.actions
        )
        == 110
    )
    assert sum(len(clip.summaries) for clip in real_dataset.clips if len(clip.actions) >= 5) == 280


def test_real_slot_order_does_not_reveal_the_direct_object(real_dataset):
    graphs = [graph for graph in real_dataset.graphs if len(graph.slots) > 1]
    first_source_slots = [min(graph.slots, key=lambda slot: slot.source_index) for graph in graphs]
    assert np.mean(["dobj" in slot.relations for slot in first_source_slots]) > 0.99
    assert np.mean(["dobj" in graph.slots[0].relations for graph in graphs]) < 0.7
    boxes = [box for graph in graphs for slot in graph.slots for box in slot.boxes.pnr]
    cells = np.array(boxes) * (400, 300, 400, 300)
    assert np.abs(cells - cells.round()).max() < 1e-3
