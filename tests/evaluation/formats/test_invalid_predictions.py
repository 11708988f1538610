"""Invalid prediction values are rejected with a message that names the cause."""

import json

import numpy as np
import pytest

from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import (
    encode_json,
    encode_npz,
    get_only_issue,
)


@pytest.mark.parametrize(
    ("relation", "expected_message"),
    [
        ([0.5] * 14, "has 14 scores, and the vocabulary has 13 relations"),
        ([float("nan")] * 13, "The score is NaN"),
        ({"with": float("-inf")}, "The score is -infinity"),
        ({"with": -2.5}, '-2.5, but probabilities lie in [0, 1]. For logits, add "logits": true'),
        ({"with": 85}, "For percentages, divide by 100"),
        ({"with": 1.01}, "1.01, but probabilities"),
        ({"with": "high"}, 'A score is the text "high"'),
        ({"with": None}, "A score is null"),
        ([True] * 13, "A score is true"),
        ({"with": 10**400}, "A score is too large"),
        (3, "the class number 3"),
        ({"3": 0.5}, "the class number 3"),
        (
            "wiht",
            'The relation "wiht" is unknown. Use a class of the board\'s vocabulary; the nearest is "with"',
        ),
        ({"dobj": 0.5, "Direct Object": 0.1}, '"dobj" and "Direct Object" name one class'),
        (["with", "on"], "The relation is a list of 2 items"),
        (None, "The relation is null"),
        ("\0\ud800\x1b[2J" + "x" * 9999, r'"\x00\ud800\x1b[2Jxxx'),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_invalid_score_field_is_rejected(relation, expected_message, generation_task, get_validation_error):
    predictions = submission_files.build_graph_predictions(generation_task)
    sample = next(sample for sample in generation_task.inputs.samples[3:] if len(sample.slots) > 1)
    predictions[sample.id]["slots"][1]["relation"] = relation
    issue = get_only_issue(get_validation_error(encode_json(predictions), generation_task))
    assert issue.id == sample.id
    assert issue.place.startswith("slots[1].relation")
    assert expected_message in str(issue)


@pytest.mark.parametrize(
    ("mutate", "expected_message"),
    [
        (lambda graph: graph["slots"].extend([{}] * 20), "slots, and the graph has"),
        (lambda graph: graph.pop("slots"), "The slots are missing"),
        (lambda graph: graph.pop("verb"), '"verb" is missing'),
        (lambda graph: graph["slots"][0].pop("object"), '"object" is missing from an object with "relation"'),
    ],
)
def test_invalid_graph_is_rejected(mutate, expected_message, generation_task, get_validation_error):
    predictions = submission_files.build_graph_predictions(generation_task)
    mutate(predictions[generation_task.inputs.samples[0].id])
    assert expected_message in str(
        get_only_issue(get_validation_error(encode_json(predictions), generation_task))
    )


@pytest.mark.parametrize(
    ("name", "mutate", "expected_message"),
    [
        ("objects", lambda array: array[1:], "the number of slots is wrong"),
        ("objects", lambda array: array[:, 1:], "the number of columns is wrong"),
        ("verbs", lambda array: array[:, None], "has the shape [30, 1, "),
        ("relations", lambda array: array.T, "one row for each slot"),
        ("verbs", lambda array: array.argmax(axis=1), "holds class numbers"),
        ("verbs", lambda array: array.astype(str), "holds text"),
        ("verbs", lambda array: array.astype(complex), "has the type complex128"),
        ("verbs", lambda array: array * np.nan, "The score is NaN"),
        ("verbs", lambda array: array * 100, "For percentages, divide by 100"),
        ("objects", lambda array: array - 5, "logits=True in an .npz"),
        ("ids", lambda array: np.arange(len(array)), '"ids" holds numbers'),
        ("ids", lambda array: array.astype(object), "object array, which is never loaded"),
        ("logits", lambda array: np.zeros((3, 3)), '"logits" is not true or false'),
    ],
)
def test_invalid_array_is_rejected(name, mutate, expected_message, generation_task, get_validation_error):
    arrays = submission_files.build_score_arrays(generation_task)
    assert expected_message in str(
        get_validation_error(encode_npz(arrays | {name: mutate(arrays.get(name))}), generation_task).issues[0]
    )


def test_invalid_array_score_has_a_location(generation_task, get_validation_error):
    arrays = submission_files.build_score_arrays(generation_task)
    arrays["relations"][-1, generation_task.inputs.vocabulary.relations.index("dobj")] = np.inf
    issue, last_sample = (
        get_only_issue(get_validation_error(encode_npz(arrays | {"logits": True}), generation_task)),
        generation_task.inputs.samples[-1],
    )
    assert (issue.id, issue.place) == (
        last_sample.id,
        f'slots[{len(last_sample.slots) - 1}].relation["dobj"]',
    )


@pytest.mark.parametrize(
    ("predicted_actions", "expected_message"),
    [
        ([], "a list of 0 items"),
        ("take cup", 'The guesses are the text "take cup"'),
        (["take cup"], "not a verb and a noun"),
        ([["take", "cup", 0.9]], "a list of 3 items"),
        ([{"verb": "take"}], 'an object with "verb"'),
        ([[3, "cup"]], 'The verb is the class number "3"'),
        ([["take", None]], "The noun is null"),
    ],
)
def test_invalid_actions_are_rejected(
    predicted_actions, expected_message, anticipation_task, get_validation_error
):
    first_id = anticipation_task.inputs.samples[0].id
    issue = get_only_issue(
        get_validation_error(
            encode_json(
                submission_files.build_action_predictions(anticipation_task) | {first_id: predicted_actions}
            ),
            anticipation_task,
        )
    )
    assert issue.id == first_id
    assert expected_message in issue.message


def test_class_numbers_in_a_table_are_rejected(anticipation_task, get_validation_error, read_content):
    rows = [f"{sample.id},1,take,{row}.0" for row, sample in enumerate(anticipation_task.inputs.samples)]
    issue = get_only_issue(
        get_validation_error("\n".join(["id,rank,verb,noun", *rows]).encode(), anticipation_task)
    )
    assert issue.message == 'The nouns are class numbers, such as "0.0".'
    first_id = anticipation_task.inputs.samples[0].id
    assert read_content(
        encode_json(
            submission_files.build_action_predictions(anticipation_task) | {first_id: [["take", "17"]]}
        ),
        anticipation_task,
    )[0][0] == [("take", "17")]


def test_inconsistent_logits_flags_are_rejected(generation_task, get_validation_error):
    pairs = enumerate(submission_files.build_graph_predictions(generation_task).items())
    records = [{"id": key, "logits": row > 0, **graph} for row, (key, graph) in pairs]
    assert (
        "true in one record and false in another"
        in get_only_issue(get_validation_error(json.dumps(records).encode(), generation_task)).message
    )


@pytest.mark.parametrize(
    ("summary", "expected_message"),
    [("x" * 1001, "1,001 characters"), (None, "null"), (["a", "b"], "a list of 2")],
)
def test_invalid_summary_is_rejected(summary, expected_message, summarization_task, get_validation_error):
    content = encode_json(
        submission_files.build_summary_predictions(summarization_task)
        | {summarization_task.inputs.samples[0].id: summary}
    )
    assert expected_message in get_only_issue(get_validation_error(content, summarization_task)).message


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ("{0},1,a,b\n{0},1,c,d", "line 3: Rank 1 is repeated"),
        ("{0},2,a,b", "line 2: Rank 1 is missing"),
        ("{0},best,a,b", 'line 2: The rank is the text "best"'),
        ("{0},1,a,b,c", "line 2: The row has more cells than the header"),
        ("{0},1,a,b\n,2,a,b", "line 3: The row has no id"),
        ("{0},1,a", "not a verb and a noun"),
        ('{0},1,a,"b', "line 2: The row is truncated or its quotes do not pair up"),
    ],
)
def test_invalid_table_row_is_rejected(rows, expected_message, anticipation_task, get_validation_error):
    first_id, *other_ids = (sample.id for sample in anticipation_task.inputs.samples)
    table = "\n".join(["id,rank,verb,noun", rows.format(first_id), *(f"{key},1,a,b" for key in other_ids)])
    assert expected_message in str(get_only_issue(get_validation_error(table.encode(), anticipation_task)))


def test_unquoted_comma_in_a_summary_is_rejected(summarization_task, get_validation_error):
    table = "id,summary\n" + "".join(
        f"{clip.id},C cut, then fried\n" for clip in summarization_task.inputs.samples
    )
    assert "more cells than the header" in str(get_validation_error(table.encode(), summarization_task))


def test_duplicate_column_is_rejected(summarization_task, get_validation_error):
    table = "id,summary,Summary\n" + "".join(f"{clip.id},a,b\n" for clip in summarization_task.inputs.samples)
    assert 'two columns named "summary"' in str(
        get_only_issue(get_validation_error(table.encode(), summarization_task))
    )
