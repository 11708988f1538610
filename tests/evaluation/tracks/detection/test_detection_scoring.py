import io
import json
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.peers import plain_detection
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_master_file
from evaluation.hidden.splits import build_hidden_split
from evaluation.scoring import score_file, score_predictions
from evaluation.serialization import encode_inputs
from evaluation.task import Inputs, Labels, Task
from evaluation.tracks import build_task
from evaluation.tracks.detection.track import EASG_DET
from evaluation.tracks.detection.types import DetectionSample, DetectionTarget
from evaluation.vocabulary import Vocabulary
from tests.evaluation.tracks.detection.candidate_factories import (
    build_perfect_candidates,
    encode_candidates,
    generate_candidates,
    read_candidates,
)

SECRET = b"sixteen bytes at least"
ONION_BOX, SECOND_ONION_BOX, EMPTY_REGION = [0, 0, 0.5, 0.25], [0.5, 0.5, 0.25, 0.25], [0.9, 0, 0.1, 0.1]
ONION_TASK = Task(
    Inputs(
        "easg-det",
        "val",
        Vocabulary(("cut", "take"), ("leek", "onion"), ("dobj", "with")),
        (DetectionSample("graph"),),
    ),
    {
        "live": Labels(
            (0,), ("clip",), (DetectionTarget(0, (1,), ((0,),), ((),), ((ONION_BOX, SECOND_ONION_BOX),)),)
        )
    },
)


def build_candidate(**changes):
    return {"verb": "cut", "object": "onion", "relation": "dobj", "box": ONION_BOX} | changes


def score_candidates(candidates_by_id, task):
    return score_file(io.BytesIO(encode_candidates(candidates_by_id)), task, include_details=True)


@pytest.mark.parametrize("seed", range(3))
def test_metrics_match_the_reference_scorer(seed, sample_dataset):
    rng = np.random.default_rng(seed)

    def vary_boxes(slot):
        extra_boxes = [(*rng.uniform(0, 0.5, 2).tolist(), 0.3, 0.3) for _ in range(rng.integers(3))]
        boxes = () if rng.random() < 0.3 else (*extra_boxes, *slot.boxes.pnr)
        return replace(slot, boxes=replace(slot.boxes, pnr=boxes))

    clips = tuple(
        replace(
            clip,
            graphs=tuple(
                replace(graph, slots=tuple(map(vary_boxes, graph.slots))) for graph in clip.graphs[:12]
            ),
        )
        for clip in sample_dataset.clips
    )
    dataset = replace(sample_dataset, clips=clips)
    task, graphs = build_task(EASG_DET, dataset, "sample"), dataset.select_split("sample").graphs
    assert len(task.inputs.samples) < len(graphs)
    candidates = generate_candidates(rng, task, max_count=70)
    expected = plain_detection.compute_metrics(candidates, graphs, dataset.select_split("train").graphs)
    metrics = score_candidates(candidates, task).parts["live"].metrics
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)
    assert len({value for key, value in expected.items() if "_r" in key}) == 6


@pytest.mark.parametrize(
    ("candidates", "expected_recalls", "expected_outcome"),
    [
        ([build_candidate()], (100, 100), "Found"),
        ([build_candidate(box=SECOND_ONION_BOX)], (100, 100), "Found"),
        ([build_candidate(box=[0, 0, 0.25, 0.25])], (100, 100), "Found"),  # The IoU is exactly 0.5.
        ([build_candidate(box=[0, 0, 0.2499, 0.25])], (0, 0), "Right verb and object, wrong box"),
        ([build_candidate(box=[0, 0, 0, 0])], (0, 0), "Right verb and object, wrong box"),
        (
            [build_candidate(relation="with", box=SECOND_ONION_BOX), build_candidate()],
            (0, 100),
            "Located, with another relation first",
        ),
        ([build_candidate(relation="with", score=-2), build_candidate(score=-1)], (100, 100), "Found"),
        ([build_candidate(relation="with", verb="take"), build_candidate()], (100, 100), "Found"),
        ([build_candidate(box=EMPTY_REGION)] * 19 + [build_candidate()], (100, 100), "Found"),
        ([build_candidate(box=EMPTY_REGION)] * 20 + [build_candidate()], (0, 0), "Located after rank 20"),
        ([build_candidate(verb="take")], (0, 0), "Right box and object, wrong verb"),
        ([build_candidate(object="leek")], (0, 0), "Right box, wrong object"),
        ([], (0, 0), "Not detected"),
    ],
)
def test_worked_examples(candidates, expected_recalls, expected_outcome):
    report = score_candidates({"graph": candidates}, ONION_TASK)
    metrics = report.parts["live"].metrics
    assert (metrics["with_constraint_r20"], metrics["no_constraint_r20"]) == expected_recalls
    assert [row.label for row in report.details.breakdowns[0].rows if row.count] == [expected_outcome]


def test_confusions_name_the_first_overlapping_candidate():
    candidates = [build_candidate(verb="take", object="leek"), build_candidate(relation="with")]
    confusions = score_candidates({"graph": candidates}, ONION_TASK).details.confusions
    assert [(item.true_label, item.predicted) for item in confusions] == [
        ("cut", "take"),
        ("onion", "leek"),
        ("dobj", "with"),
    ]


def test_illustration_does_not_show_a_wrong_box_as_a_hit():
    detections = read_candidates({"graph": [build_candidate(box=[0, 0, 0.2499, 0.25])]}, ONION_TASK)
    illustration = EASG_DET.illustrate_sample(detections, ONION_TASK.inputs, ONION_TASK.labels["live"], 0)
    assert illustration.predicted.triplets == (("cut", "dobj", "onion (IoU 0.49)"),)
    assert illustration.predicted_boxes == (("onion", (0, 0, 0.2499, 0.25)),)
    assert len(illustration.labelled_boxes) == 2


def test_transposed_boxes_get_a_warning(get_task):
    task = get_task("easg-det")
    candidates = build_perfect_candidates(task)
    assert score_candidates(candidates, task).warnings == []
    for candidate in (item for items in candidates.values() for item in items):
        x, y, width, height = candidate["box"]
        candidate["box"] = [y, x, height, width]
    [warning] = score_candidates(candidates, task).warnings
    assert "transposed (y, x, height, width). They cover 100%" in warning


@pytest.fixture(scope="module")
def master_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("hidden") / "master.json"
    write_synthetic_master_file(path, clip_count=70)
    return path


def test_hidden_parts_are_scored_on_their_own_samples(master_path, sample_dataset):
    task = build_hidden_split(master_path, "test", ["easg-det"], sample_dataset, SECRET, 0.5).tasks[
        "easg-det"
    ]
    assert {tuple(sample) for sample in json.loads(encode_inputs(task.inputs))["samples"]} == {("id",)}
    labels = task.labels["final"]
    final_samples = tuple(task.inputs.samples[index] for index in labels.sample_indices)
    candidates = {sample.id: [] for sample in task.inputs.samples} | build_perfect_candidates(
        Task(replace(task.inputs, samples=final_samples), {"live": labels})
    )
    parts = score_predictions(read_candidates(candidates, task), task).parts
    assert [parts[part].metrics["no_constraint_r20"] for part in ("live", "final")] == pytest.approx([0, 100])


def test_adding_the_track_to_a_hidden_split_takes_only_new_videos(master_path, sample_dataset, tmp_path):
    clips, first_path = json.loads(master_path.read_text()), tmp_path / "first.json"
    first_path.write_text(json.dumps(dict(list(clips.items())[:30])))
    first = build_hidden_split(first_path, "test", ["edge-cls"], sample_dataset, SECRET)
    second = build_hidden_split(
        master_path,
        "test",
        ["edge-cls", "easg-det"],
        sample_dataset,
        SECRET,
        previous_key_rows=first.key_rows,
    )
    assert set(first.key_rows) <= set(second.key_rows)
    assert set(second.video_uids_by_track["easg-det"]).isdisjoint(second.video_uids_by_track["edge-cls"])
    assert max(Counter(row.id for row in second.key_rows).values()) == 1


def test_perfect_prediction_on_val(real_dataset):
    task = build_task(EASG_DET, real_dataset, "val")
    candidates = build_perfect_candidates(task)
    assert (len(candidates), sum(map(len, candidates.values()))) == (2377, 5198)
    metrics = score_candidates(candidates, task).parts["live"].metrics
    assert (round(metrics["with_constraint_r20"], 2), round(metrics["no_constraint_r20"], 6)) == (97.8, 100)


def test_scored_case_on_val(real_dataset, real_cases_directory):
    directory, name = real_cases_directory.with_name("cases-additions"), "detection-val.json.gz"
    expected = json.loads((directory / "expected.json").read_text())[name]["easg-det/val"]
    with (directory / name).open("rb") as file:
        report = score_file(file, build_task(EASG_DET, real_dataset, "val"))
    assert {key: report.parts["live"].metrics[key] for key in expected} == pytest.approx(expected, abs=0.001)
    assert report.warnings == []
