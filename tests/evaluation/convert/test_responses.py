import io
import json

import pandas as pd
import pytest

from evaluation.convert.responses import convert_responses
from evaluation.errors import InvalidSubmissionError
from evaluation.tracks import TRACKS
from tests.evaluation.formats import submission_files


def convert_to_file(responses, task):
    content = responses if isinstance(responses, bytes) else json.dumps(responses).encode()
    predictions, warnings = convert_responses(io.BytesIO(content), task.inputs)
    return TRACKS[task.inputs.track].submission_format.serialize_predictions(
        predictions, task.inputs
    ).content, warnings


def build_true_triplets(task):
    vocabulary = task.inputs.vocabulary
    return {
        sample.id: [
            [vocabulary.verbs[target.verb], vocabulary.relations[relation], vocabulary.objects[label]]
            for label, relations in zip(target.objects[::-1], target.relations[::-1], strict=True)
            for relation in relations
        ]
        for sample, target in zip(task.inputs.samples, task.labels["live"].targets, strict=True)
    }


def format_triplets(triplets):
    return "Graph 22: " + ", ".join(" - ".join(triplet).title() for triplet in triplets) + "."


@pytest.mark.parametrize("name", ["edge-cls", "sg-cls", "easg-cls"])
@pytest.mark.parametrize(
    "build_responses",
    [
        lambda triplets_by_id: triplets_by_id,
        lambda triplets_by_id: {key: format_triplets(triplets) for key, triplets in triplets_by_id.items()},
        lambda triplets_by_id: [
            {"id": key, "response": format_triplets(triplets)} for key, triplets in triplets_by_id.items()
        ],
        lambda triplets_by_id: (
            pd.Series(triplets_by_id, name="Text").map(format_triplets).to_csv(index_label="id").encode()
        ),
    ],
)
def test_ground_truth_responses_reach_full_recall(name, build_responses, get_task):
    task = submission_files.subsample_task(get_task(name), 60)
    content, warnings = convert_to_file(build_responses(build_true_triplets(task)), task)
    assert (submission_files.compute_file_metrics(content, task)["no_constraint_r50"], warnings) == (100, [])


def test_discarded_content_is_counted_in_warnings(get_task):
    task = submission_files.subsample_task(get_task("edge-cls"), 4)
    responses = build_true_triplets(task)
    first, second, third, _ = responses
    responses[first] = "I cannot see the video."
    responses[second].append([responses[second][0][0], "with", "lightsaber"])
    input_objects = [slot.object for slot in task.inputs.samples[2].slots]
    responses[third].append(
        [responses[third][0][0], "with", min({"knife", "drill", "trowel"} - set(input_objects))]
    )
    triplet_count = sum(len(response) for response in responses.values() if isinstance(response, list))
    content, warnings = convert_to_file(responses, task)
    assert submission_files.compute_file_metrics(content, task)["no_constraint_r50"] == 75
    assert warnings == [
        f"Counted as misses: 1 of the replies could not be read, "
        f'such as "{first}" ("I cannot see the video.").',
        f"Counted as misses: 1 of {triplet_count} triplets had a label outside the vocabulary, "
        'most often "lightsaber".',
        f"Counted as misses: 1 of {triplet_count} triplets had an object that no slot could take.",
    ]


def test_response_lists_convert_to_ranked_actions(get_task):
    task = submission_files.subsample_task(get_task("anticipation-t5"), 30)
    predicted_actions = submission_files.build_action_predictions(task)
    responses = {
        key: [f"Graph 6: CW - verb - {verb}; {verb} - direct_object - {noun}." for verb, noun in pairs]
        for key, pairs in predicted_actions.items()
    }
    assert submission_files.compute_file_metrics(
        convert_to_file(responses, task)[0], task
    ) == submission_files.compute_file_metrics(submission_files.encode_json(predicted_actions), task)


def test_summary_responses_are_converted(get_task):
    task = submission_files.subsample_task(get_task("summarization"), 2)
    first, second = (sample.id for sample in task.inputs.samples)
    content, (warning,) = convert_to_file({first: "**Summary:** C cooked.", second: None}, task)
    assert json.loads(content)["predictions"] == {first: "C cooked.", second: ""}
    assert second in warning


@pytest.mark.parametrize("response", [7, [7], {"unknown": "take cup"}])
def test_non_text_response_is_rejected(response, get_task):
    task = submission_files.subsample_task(get_task("anticipation-t5"), 1)
    with pytest.raises(InvalidSubmissionError, match="Give a text or a list of triplets"):
        convert_to_file({task.inputs.samples[0].id: response}, task)


def test_batch_output_is_matched_by_custom_id(get_task):
    task = submission_files.subsample_task(get_task("summarization"), 2)
    first, second = (sample.id for sample in task.inputs.samples)
    body = {"id": "chatcmpl-0", "choices": [{"message": {"role": "assistant", "content": "C cooked."}}]}
    records = [
        {"id": "req_0", "custom_id": first, "response": {"status_code": 200, "body": body}, "error": None},
        {"id": "req_1", "custom_id": second, "response": None, "error": {"message": "C failed."}},
    ]
    content, (warning,) = convert_to_file("\n".join(map(json.dumps, records)).encode(), task)
    assert json.loads(content)["predictions"] == {first: "C cooked.", second: ""}
    assert second in warning


def test_inflected_triplet_labels_match_the_vocabulary(get_task):
    task = submission_files.subsample_task(get_task("easg-cls"), 1)
    sample_id = task.inputs.samples[0].id
    assert convert_to_file(
        {sample_id: "CW - verb - slicing; slicing - dobj - leeks"}, task
    ) == convert_to_file({sample_id: [["slice", "dobj", "leek"]]}, task)
