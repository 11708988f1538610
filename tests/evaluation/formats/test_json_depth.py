import json

import pytest

from evaluation.errors import InvalidSubmissionError
from evaluation.formats import json_depth
from evaluation.formats.json_syntax import parse_json
from evaluation.formats.limits import MAX_JSON_DEPTH

STRINGS = ["", "[{" * 300, "]}" * 300, '"[[[', "\\", '\\"]]]', "\\\\", "é😀[\n"]


def build_nested_value(depth, text):
    """Return `depth` alternating lists and objects, with the string `text` at every level."""
    value = text
    for level in range(depth):
        value = {text: value} if level % 2 else [text, value]
    return value


def parse_text(text):
    return parse_json(text, text.count(":"), max_key_count=10)


@pytest.mark.parametrize("block_length", [61, 1 << 16])
@pytest.mark.parametrize("text", STRINGS, ids=range(len(STRINGS)))
def test_limit_is_exact_for_any_string_content_and_block_boundary(text, block_length, monkeypatch):
    monkeypatch.setattr(json_depth, "_BLOCK_LENGTH", block_length)
    value = build_nested_value(MAX_JSON_DEPTH, text)
    assert parse_text(json.dumps(value, ensure_ascii=False)) == [value]
    with pytest.raises(InvalidSubmissionError, match=f"limit of {MAX_JSON_DEPTH} levels"):
        parse_text(json.dumps([value], ensure_ascii=False))


def test_depth_does_not_accumulate_across_json_lines():
    assert parse_text('{"a": [[]]}\n' * 1000) == [{"a": [[]]}] * 1000


def test_nesting_inside_a_score_row_is_rejected():
    with pytest.raises(InvalidSubmissionError, match="nested deeper"):
        parse_text(json.dumps([0.5, build_nested_value(MAX_JSON_DEPTH, "")]))
