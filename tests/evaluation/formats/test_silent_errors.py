"""Common mistakes in well-formed files. None may silently change a score."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import encode_json, encode_npz, encode_zip


def build_summary_table(task, name, **extra_columns):
    summaries = submission_files.build_summary_predictions(task)
    return pd.DataFrame({"id": list(summaries), name: list(summaries.values()), **extra_columns})


def build_action_table(task):
    predicted_actions = submission_files.build_action_predictions(task).items()
    rows = [(key, rank, *pair) for key, pairs in predicted_actions for rank, pair in enumerate(pairs, 1)]
    return pd.DataFrame(rows, columns=["id", "rank", "verb", "noun"])


@pytest.fixture(params=["CSV", "records"])
def encode_table(request):
    return lambda table: (
        table.to_csv() if request.param == "CSV" else table.to_json(orient="records")
    ).encode()


def test_ambiguous_prediction_column_is_rejected(encode_table, summarization_task, get_validation_error):
    table = build_summary_table(summarization_task, "prediction", summary="The reference.")
    assert '"prediction" and "summary" could each be' in str(
        get_validation_error(encode_table(table), summarization_task).issues[0]
    )


@pytest.mark.parametrize("name", ["summary", "prediction"])
def test_prompt_column_is_ignored(name, encode_table, summarization_task, read_content):
    table = build_summary_table(summarization_task, name, text="Sum up.")
    assert read_content(encode_table(table), summarization_task) == (
        list(submission_files.build_summary_predictions(summarization_task).values()),
        [],
    )


def test_prompt_column_is_not_read_as_the_summary(encode_table, summarization_task, get_validation_error):
    table = build_summary_table(summarization_task, "generated", text="Sum up.")
    assert (
        'under the name "summary"'
        in get_validation_error(encode_table(table), summarization_task).issues[0].fix
    )


def test_actions_are_sorted_by_explicit_rank(anticipation_task, read_content):
    predicted_actions = submission_files.build_action_predictions(anticipation_task)
    ranked_actions = {
        key: [{"verb": verb, "noun": noun, "rank": rank} for rank, (verb, noun) in enumerate(pairs)][::-1]
        for key, pairs in predicted_actions.items()
    }
    assert read_content(encode_json(ranked_actions), anticipation_task) == read_content(
        encode_json(predicted_actions), anticipation_task
    )


@pytest.mark.parametrize(
    "corrupt_action",
    [
        lambda verb, noun: [noun, verb],
        lambda verb, noun: [str(verb.encode()), noun],
        lambda verb, noun: [verb, str((noun,))],
        lambda verb, noun: [f"tensor({sum(verb.encode())})", noun],
    ],
    ids=["swapped", "bytes", "tuples", "tensors"],
)
def test_mostly_unknown_labels_cause_a_warning(corrupt_action, anticipation_task, read_content):
    predicted_actions = submission_files.build_action_predictions(anticipation_task)
    assert read_content(encode_json(predicted_actions), anticipation_task)[1] == []
    _, warnings = read_content(
        encode_json(
            {key: [corrupt_action(*pair) for pair in pairs] for key, pairs in predicted_actions.items()}
        ),
        anticipation_task,
    )
    assert "are not in the board's vocabulary" in warnings[0]


def test_constant_unknown_action_causes_no_warning(anticipation_task, read_content):
    assert (
        read_content(
            encode_json(
                {
                    key: [["juggle", "torch"]]
                    for key in submission_files.build_action_predictions(anticipation_task)
                }
            ),
            anticipation_task,
        )[1]
        == []
    )


def test_missing_noun_column_is_not_reported_as_an_id_error(
    encode_table, anticipation_task, get_validation_error
):
    error = get_validation_error(
        encode_table(build_action_table(anticipation_task).rename(columns={"noun": "object"})),
        anticipation_task,
    )
    assert all("not a verb and a noun" in issue.message for issue in error.issues)


def test_documented_id_column_names_are_accepted(
    encode_table, anticipation_task, summarization_task, read_content
):
    for task, table, name in (
        (anticipation_task, build_action_table(anticipation_task).assign(clip_id="x"), "window_id"),
        (summarization_task, build_summary_table(summarization_task, "summary"), "clip_id"),
    ):
        assert read_content(encode_table(table.rename(columns={"id": name})), task) == read_content(
            encode_table(table), task
        )


def test_file_without_matching_ids_has_one_id_error(summarization_task, get_validation_error):
    error = get_validation_error(
        build_summary_table(summarization_task, "summary")
        .assign(id=lambda table: "x" + table["id"])
        .to_json()
        .encode(),
        summarization_task,
    )
    (issue,) = (issue for issue in error.issues if issue.place != "summary")
    assert "None of the file's ids (\"xmade-up" in issue.message
    assert summarization_task.inputs.samples[0].id in issue.fix


def test_reordered_column_labels_are_rejected(generation_task, read_content, get_validation_error):
    arrays, labels = (
        submission_files.build_score_arrays(generation_task),
        generation_task.inputs.vocabulary.objects,
    )
    reordered_arrays = {"objects": arrays["objects"][:, ::-1], "object_labels": labels[::-1]}
    (issue,) = get_validation_error(encode_npz(arrays | reordered_arrays), generation_task).issues
    assert "easg convert columns" in issue.fix
    # The board's order is valid, and so are arrays of that name that are not column labels.
    for valid_labels in (labels, arrays["objects"].argmax(axis=1), np.array(labels, object), ["cup"]):
        assert read_content(encode_npz(arrays | {"object_labels": valid_labels}), generation_task)[1] == []


def test_probabilities_flagged_as_logits_cause_a_warning(generation_task, read_content):
    arrays = submission_files.build_score_arrays(generation_task)
    arrays |= {name: np.log(arrays[name] + 1e-9) for name in ("verbs", "objects")}
    for content in (
        encode_npz(arrays | {"logits": True}),
        encode_json(submission_files.build_graph_predictions(generation_task, arrays), logits=True),
    ):
        (warning,) = read_content(content, generation_task)[1]
        assert "every relation score lies in [0, 1]" in warning


def test_archive_error_names_the_ignored_members(summarization_task, get_validation_error):
    content = encode_zip(
        {".runs/test.json": json.dumps(submission_files.build_summary_predictions(summarization_task))}
    )
    assert '".runs/test.json"' in get_validation_error(content, summarization_task).issues[0].message


@pytest.mark.parametrize(
    "ids", [np.array([b"caf\xe9"]), np.frombuffer(b"\xff\xff\xff\x7f", "<U1"), np.array(["\ud800"])]
)
def test_undecodable_ids_are_rejected(ids, generation_task, get_validation_error):
    error = get_validation_error(
        encode_npz(submission_files.build_score_arrays(generation_task) | {"ids": ids}), generation_task
    )
    assert error.issues[0].message == '"ids" is not valid UTF-8 or Unicode text.'
