"""JSON that was edited in a text editor: comments and trailing commas."""

import json

import pytest

from evaluation.errors import InvalidSubmissionError
from evaluation.formats import limits
from evaluation.formats.json_syntax import parse_json
from tests.evaluation.formats.submission_files import compute_file_metrics


def parse_text(text):
    return parse_json(text, text.count(":"), 100)


@pytest.mark.parametrize(
    "text",
    [
        '// a "note\n{"a": ["http://x/*y*/", "b,]"]}',
        '{"a": [/* one, */ "http://x/*y*/", "b,]", /* two\n */ ], // end\n}',
    ],
)
def test_comments_and_trailing_commas_are_ignored_outside_strings(text):
    assert parse_text(text) == [{"a": ["http://x/*y*/", "b,]"]}]


def test_error_after_a_comment_keeps_its_location():
    with pytest.raises(InvalidSubmissionError, match="line 3, column 7"):
        parse_text('/* one\ntwo */\n{"a": oops, "b": 1}')


def test_comment_in_a_large_file_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSONC_LENGTH", 10)
    with pytest.raises(InvalidSubmissionError, match="not valid"):
        parse_text('{"a": 1 /* comment */}')


def test_file_that_starts_with_a_comment_is_read_as_json(anticipation_task):
    text = json.dumps({sample.id: [["cut", "leek"]] for sample in anticipation_task.inputs.samples})
    expected = compute_file_metrics(text.encode(), anticipation_task)
    assert compute_file_metrics(f"// run 3\n{text[:-1]},}}".encode(), anticipation_task) == expected
