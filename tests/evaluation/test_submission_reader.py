"""Id validation, error reporting and board mismatch detection."""

import json

import pytest

from evaluation.tracks import TRACKS, build_task
from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import (
    encode_json,
    encode_npz,
    get_only_issue,
)


def test_missing_unknown_and_duplicate_ids_are_reported_together(task, get_validation_error):
    predictions = submission_files.build_predictions(task)
    first_id, second_id, *_ = predictions
    value = predictions.pop(first_id)
    error = get_validation_error(
        encode_json(predictions | {"unknown-id": value, second_id.upper(): value}), task
    )
    assert [(issue.id, issue.message) for issue in error.issues] == [
        ("unknown-id", "The board has no sample with this id."),
        (second_id.upper(), "The id is repeated."),
        (first_id, f"The prediction is missing (1 of the board's {len(task.inputs.samples)} are)."),
    ]


@pytest.mark.parametrize("template", ['{"predictions": {%s}}', "{%s}"])
def test_duplicate_id_as_json_key_is_rejected(template, task, get_validation_error):
    members = [
        f"{json.dumps(key)}: {json.dumps(value)}"
        for key, value in submission_files.build_predictions(task).items()
    ]
    issue = get_only_issue(
        get_validation_error(
            (template % ", ".join([*members, members[3].partition(": ")[0] + ": null"])).encode(), task
        )
    )
    assert (issue.id, issue.message) == (task.inputs.samples[3].id, "The id is repeated.")


@pytest.mark.parametrize(
    ("original", "replacement", "key", "location"),
    [
        ('"dobj": ', '"dobj": 0.5, "dobj": ', "dobj", "slots[0].relation"),
        ('"dobj": ', '"d\\u006fbj": 0.5, "dobj" : ', "dobj", "slots[0].relation"),
        ('"relation": ', '"relation": "on", "relation": ', "relation", "slots[0]"),
        ('"verb": ', '"verb": {}, "verb": ', "verb", None),
        ('"predictions": ', '"predictions": {}, "predictions": ', "predictions", None),
    ],
)
def test_other_duplicate_keys_are_rejected(
    original, replacement, key, location, generation_task, get_validation_error
):
    content = encode_json(submission_files.build_predictions(generation_task)).replace(
        original.encode(), replacement.encode(), 1
    )
    issue = get_only_issue(get_validation_error(content, generation_task))
    assert (issue.message, issue.place) == (f'The key "{key}" is repeated.', location)


def test_ids_in_arrays_and_records_are_validated(generation_task, summarization_task, get_validation_error):
    arrays = submission_files.build_score_arrays(generation_task)
    arrays["ids"][1] = arrays["ids"][0]
    assert [
        issue.message[:25] for issue in get_validation_error(encode_npz(arrays), generation_task).issues
    ] == [
        "The id is repeated.",
        "The prediction is missing",
    ]
    records = [
        {"id": key, "summary": text}
        for key, text in submission_files.build_summary_predictions(summarization_task).items()
    ]
    assert (
        get_only_issue(
            get_validation_error(
                json.dumps([*records, records[0] | {"summary": "Other."}]).encode(), summarization_task
            )
        ).place
        == f"record {len(records) + 1}"
    )
    assert (
        "no id"
        in get_only_issue(
            get_validation_error(json.dumps([*records, {"summary": ""}]).encode(), summarization_task)
        ).message
    )


def test_frequent_error_does_not_hide_other_errors(generation_task, get_validation_error):
    predictions = submission_files.build_graph_predictions(generation_task)
    for graph in predictions.values():
        graph["verb"] = None
    graph["slots"][0]["relation"] = "dobject"
    error = get_validation_error(encode_json(predictions), generation_task)
    assert (len(error.issues), error.error_count) == (20, 31)
    assert error.issues[-1].fix.endswith('the nearest is "dobj".')
    assert str(error).endswith("… and 11 more.")


@pytest.mark.parametrize(
    ("source_board", "destination_track", "expected_boards"),
    [
        ("edge-cls/sample", "sg-cls", "edge-cls/sample"),
        ("summarization/sample", "anticipation-t5", "summarization/sample"),
        ("anticipation-t5/sample", "easg-cls", "anticipation-t5/sample and anticipation-t20/sample"),
        ("summarization/train", "summarization", "summarization/train"),
    ],
)
def test_error_names_the_matching_board(
    source_board, destination_track, expected_boards, sample_dataset, get_task, get_validation_error
):
    boards = [get_task(name).inputs for name in TRACKS]
    boards.append(build_task(TRACKS["summarization"], sample_dataset, "train").inputs)
    (inputs,) = (board for board in boards if f"{board.track}/{board.split}" == source_board)
    example = json.loads(TRACKS[inputs.track].submission_format.build_example_file(inputs).content)
    error = get_validation_error(
        encode_json(example["predictions"]), get_task(destination_track), lambda: boards
    )
    assert error.issues[0].message == f"The file fits {expected_boards}, not {destination_track}/sample."


def test_npz_for_another_track_names_the_matching_board(get_task, get_validation_error):
    arrays = submission_files.build_score_arrays(get_task("edge-cls"))
    content = encode_npz({"ids": arrays["ids"], "relations": arrays["relations"]})
    for track, expected_message in [("sg-cls", '"objects" is missing'), ("summarization", "takes no .npz")]:
        hint, issue = get_validation_error(
            content, get_task(track), lambda: [get_task("edge-cls").inputs]
        ).issues
        assert "fits edge-cls/sample" in hint.message
        assert expected_message in issue.message


def test_other_boards_are_loaded_only_on_a_board_mismatch(summarization_task, get_validation_error):
    get_validation_error(
        encode_json(
            dict.fromkeys(submission_files.build_summary_predictions(summarization_task), "x" * 1001)
        ),
        summarization_task,
        pytest.fail,
    )


@pytest.mark.parametrize(("name", "value"), [("track", "sg-cls"), ("split", "val")])
def test_declared_board_must_match(name, value, generation_task, get_validation_error):
    json_content = encode_json(submission_files.build_graph_predictions(generation_task), **{name: value})
    for content in (
        json_content,
        encode_npz(submission_files.build_score_arrays(generation_task) | {name: value}),
    ):
        assert (
            f'is for the {name} "{value}"'
            in get_only_issue(get_validation_error(content, generation_task)).message
        )
