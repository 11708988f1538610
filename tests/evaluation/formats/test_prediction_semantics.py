"""The semantics of each prediction notation, and serialization round trips."""

import io
import json

import numpy as np
import pytest

from evaluation.formats.label_index import LabelIndex
from evaluation.submission_reader import inspect_submission
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import ABSENT_SCORE, GraphScores
from tests.ego4d_tracks import EGO4D_TRACKS
from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import encode_json, encode_npz


def encode_with_first_graph(task, verb, relation, **metadata):
    graphs = submission_files.build_graph_predictions(task)
    graph = next(iter(graphs.values()))
    graph["verb"], graph["slots"][0]["relation"] = verb, relation
    return encode_json(graphs, **metadata)


def test_label_map_lists_candidates_and_single_label_scores_one(generation_task, read_content):
    vocabulary = generation_task.inputs.vocabulary
    scores, _ = read_content(
        encode_with_first_graph(
            generation_task, {vocabulary.verbs[2]: 0, vocabulary.verbs[0]: 0.5}, vocabulary.relations[1]
        ),
        generation_task,
    )
    assert scores.verbs[0].tolist() == [0.5, ABSENT_SCORE, 0, *[ABSENT_SCORE] * (len(vocabulary.verbs) - 3)]
    assert scores.relations[0].tolist() == [
        ABSENT_SCORE,
        1,
        *[ABSENT_SCORE] * (len(vocabulary.relations) - 2),
    ]


@pytest.mark.parametrize("logits", [False, True])
def test_empty_map_has_no_candidates(logits, generation_task, read_content):
    scores, _ = read_content(encode_with_first_graph(generation_task, {}, {}, logits=logits), generation_task)
    assert {*scores.verbs[0], *scores.relations[0]} == {ABSENT_SCORE}


def test_softmax_covers_only_present_labels(generation_task, read_content):
    vocabulary = generation_task.inputs.vocabulary
    verb = {vocabulary.verbs[0]: 1000, vocabulary.verbs[1]: 1000 + np.log(3)}
    relation = {vocabulary.relations[0]: -1000, vocabulary.relations[1]: np.log(3)}
    scores, _ = read_content(
        encode_with_first_graph(generation_task, verb, relation, logits=True), generation_task
    )
    assert scores.verbs[0, :3].tolist() == [0.25, 0.75, ABSENT_SCORE]
    assert scores.relations[0, :3].tolist() == [0, 0.75, ABSENT_SCORE]


def test_single_label_scores_one_with_logits(generation_task, read_content):
    vocabulary = generation_task.inputs.vocabulary
    scores, _ = read_content(
        encode_with_first_graph(generation_task, vocabulary.verbs[0], vocabulary.relations[0], logits=True),
        generation_task,
    )
    assert scores.verbs[0, 0] == scores.relations[0, 0] == 1


def test_npz_logits_are_converted_in_float64(generation_task, read_content):
    arrays = submission_files.build_score_arrays(generation_task)
    logits = {name: arrays[name] * 30 - 10 for name in ("verbs", "objects", "relations")}
    scores, _ = read_content(encode_npz(arrays | logits | {"logits": True}), generation_task)
    weights = np.exp(logits["objects"].astype(np.float64))
    assert np.array_equal(scores.objects, np.float32(weights / weights.sum(axis=1, keepdims=True)))
    assert np.array_equal(scores.relations, np.float32(1 / (1 + np.exp(-np.float64(logits["relations"])))))


def test_exact_label_match_precedes_lower_case_match():
    label_index = LabelIndex(["TABLE", "pick-up", "table", "dobj"])
    labels = ["TABLE", "TABLE ", "table", "Table", "Pick  Up", "direct_object", "chair"]
    assert [label_index.find_column(label) for label in labels] == [0, 0, 2, 2, 1, 3, None]


def test_input_fields_in_a_submission_are_ignored(get_task, read_content):
    task = submission_files.subsample_task(get_task("edge-cls"), 5)
    graphs = submission_files.build_graph_predictions(task)
    for graph in graphs.values():
        graph["verb"], graph["slots"][0]["object"] = "no such verb", None
    arrays = submission_files.build_score_arrays(task) | {"verbs": np.array([None]), "objects": np.nan}
    for content in (encode_json(graphs), encode_npz(arrays)):
        scores, _ = read_content(content, task)
        assert (scores.verbs, scores.objects) == (None, None)
        assert np.array_equal(scores.relations, arrays["relations"])


def test_actions_after_the_fifth_are_ignored_with_a_warning(anticipation_task, read_content):
    predicted_actions = submission_files.build_action_predictions(anticipation_task)
    truncated_actions, warnings = read_content(
        encode_json({key: [*pairs, ["a", "b"]] for key, pairs in predicted_actions.items()}),
        anticipation_task,
    )
    assert truncated_actions == read_content(encode_json(predicted_actions), anticipation_task)[0]
    assert "after the fifth are ignored, in 30 samples" in warnings[0]


def test_empty_summary_causes_a_warning(summarization_task, read_content):
    first_id = summarization_task.inputs.samples[0].id
    summaries, (warning,) = read_content(
        encode_json(submission_files.build_summary_predictions(summarization_task) | {first_id: " \n"}),
        summarization_task,
    )
    assert summaries[0] == ""
    assert "scores zero" in warning
    assert first_id in warning


def test_text_is_sanitized(summarization_task, anticipation_task, read_content):
    unstorable_text = "a\0b\ud800\0"
    summaries, _ = read_content(
        encode_json(
            dict.fromkeys(submission_files.build_summary_predictions(summarization_task), unstorable_text)
        ),
        summarization_task,
    )
    predicted_actions, _ = read_content(
        encode_json(
            {
                key: [[unstorable_text, ""]]
                for key in submission_files.build_action_predictions(anticipation_task)
            }
        ),
        anticipation_task,
    )
    assert summaries[0] == predicted_actions[0][0][0] == "a b\ufffd"


@pytest.mark.parametrize("name", TRACKS)
def test_example_file_is_valid_and_declares_its_board(name, get_task, read_content):
    task = get_task(name)
    example = TRACKS[name].submission_format.build_example_file(task.inputs)
    assert read_content(example.content, task)[1] == []
    assert inspect_submission(io.BytesIO(example.content)) == (
        name,
        "sample",
        [[sample.id for sample in task.inputs.samples]],
    )


@pytest.mark.parametrize("name", EGO4D_TRACKS)
def test_upload_help_example_is_valid(name, get_task, read_content):
    assert read_content(
        submission_files.build_file_from_example(
            json.loads(TRACKS[name].submission_format.upload_help.example), get_task(name)
        ),
        get_task(name),
    )


@pytest.mark.parametrize(("min_score", "extension"), [(0, ".npz"), (0.5, ".json")])
def test_serialized_scores_round_trip_exactly(min_score, extension, generation_task, read_content):
    arrays = submission_files.build_score_arrays(generation_task)
    matrices = [
        np.where(arrays[name] < min_score, ABSENT_SCORE, arrays[name])
        for name in ("verbs", "objects", "relations")
    ]
    file = TRACKS["easg-cls"].submission_format.serialize_predictions(
        GraphScores(*matrices), generation_task.inputs
    )
    assert file.name.endswith(extension)
    assert all(
        map(
            np.array_equal,
            vars(read_content(file.content, generation_task)[0]).values(),
            matrices,
            strict=False,
        )
    )


def test_empty_prediction_is_serialized_as_a_miss(anticipation_task, read_content):
    file = TRACKS["anticipation-t5"].submission_format.serialize_predictions(
        [[]] * 30, anticipation_task.inputs
    )
    predicted_actions, (warning,) = read_content(file.content, anticipation_task)
    assert predicted_actions == [[("", "")]] * 30
    assert "Empty guesses are misses, and the file has no others for 30 samples" in warning
