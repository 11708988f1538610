"""The default output of pandas, Excel, Parquet, safetensors and multi-GPU runs is read like plain JSON."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evaluation.errors import MissingExtraError
from evaluation.formats import limits
from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import (
    compute_file_metrics,
    encode_json,
    encode_npz,
    encode_zip,
)
from tests.evaluation.formats.table_files import encode_parquet, encode_safetensors, encode_workbook
from tests.evaluation.formats.test_equivalent_files import build_table, to_bytes

TEXT_TASKS = pytest.mark.parametrize("task", ["anticipation_task", "summarization_task"], indirect=True)
WRITERS = {
    **{
        f"to_json {orient}": lambda table, orient=orient: table.to_json(orient=orient, double_precision=15)
        for orient in ("columns", "index", "split", "table")
    },
    **{
        f"to_dict {orient}": lambda table, orient=orient: json.dumps(table.to_dict(orient))
        for orient in ("dict", "index", "split", "tight")
    },
    "to_csv": pd.DataFrame.to_csv,
    "to_excel": encode_workbook,
    "to_parquet": encode_parquet,
}
WRITERS_WITHOUT_INDEX = {
    "to_json values": lambda table: table.to_json(orient="values"),
    "to_dict list": lambda table: json.dumps(table.to_dict("list")),
    "workbook with a title offset": lambda table: encode_workbook(table, index=False, startrow=3, startcol=2),
    "zipped workbook": lambda table: encode_zip({"~$a.xlsx": b"lock", "a.xlsx": encode_workbook(table)}),
    "Parquet row groups": lambda table: encode_parquet(table, row_group_size=7, compression="zstd"),
    "Parquet delta lengths": lambda table: encode_parquet(
        table, use_dictionary=False, column_encoding={"id": "DELTA_LENGTH_BYTE_ARRAY"}
    ),
    "shards with other column orders": lambda table: (
        table[:7].to_csv().encode("utf-8-sig")
        + table[7:].to_csv().encode("utf-8-sig")
        + table.iloc[:0, ::-1].to_csv().encode()
    ),
    "JSON shards": lambda table: table[:7].to_json().encode("utf-16") + table[7:].to_json().encode("utf-16"),
    "several id columns": lambda table: table.rename(columns={"id": "Custom_ID"}).assign(id="x").to_csv(),
}


@pytest.fixture
def assert_equivalent(read_content):
    def assert_content_equivalent(content, task):
        actual, expected = (
            read_content(to_bytes(item), task)
            for item in (content, encode_json(submission_files.build_predictions(task)))
        )
        if task.inputs.track == "easg-cls":
            for name in ("verbs", "objects", "relations"):
                np.testing.assert_array_equal(getattr(actual[0], name), getattr(expected[0], name))
        else:
            assert actual == expected

    return assert_content_equivalent


@TEXT_TASKS
@pytest.mark.parametrize("writer", WRITERS | WRITERS_WITHOUT_INDEX)
def test_table_with_an_id_column_is_read(writer, task, assert_equivalent):
    table = build_table(submission_files.build_predictions(task))
    assert_equivalent((WRITERS | WRITERS_WITHOUT_INDEX)[writer](table), task)


@pytest.mark.parametrize("writer", WRITERS)
def test_table_with_ids_as_the_index_is_read(writer, task, assert_equivalent):
    predictions = submission_files.build_predictions(task)
    if task.inputs.track == "easg-cls":
        table = pd.DataFrame.from_dict(submission_files.build_graph_predictions(task), orient="index")
    else:
        table = pd.Series(predictions).to_frame(
            "summary" if task.inputs.track == "summarization" else "guesses"
        )
    assert_equivalent(WRITERS[writer](table), task)


@pytest.mark.parametrize("writer", [name for name in WRITERS if not name.startswith("to_dict")])
def test_table_indexed_by_id_and_rank_is_read(writer, anticipation_task, assert_equivalent):
    table = build_table(submission_files.build_predictions(anticipation_task)).set_index(["id", "rank"])
    assert_equivalent(WRITERS[writer](table[::-1]), anticipation_task)


@pytest.mark.parametrize("write", [pd.Series.to_csv, lambda series: series.to_json(orient="split")])
def test_unnamed_series_is_read(write, summarization_task, assert_equivalent):
    series = pd.Series(submission_files.build_predictions(summarization_task))
    assert_equivalent(write(series), summarization_task)


@pytest.mark.parametrize("writer", ["to_csv", "to_json columns", "to_excel", "to_parquet"])
def test_rows_are_ordered_by_score(writer, anticipation_task, assert_equivalent):
    table = build_table(submission_files.build_predictions(anticipation_task))
    table["Confidence"] = 1 / table.pop("rank")
    assert_equivalent(WRITERS[writer](table.sample(frac=1, random_state=0)), anticipation_task)


def test_invalid_score_cell_is_named(anticipation_task, get_validation_error):
    table = build_table(submission_files.build_predictions(anticipation_task))
    table["score"] = table.pop("rank").replace(5, np.nan)
    error = get_validation_error(table.to_csv(na_rep="n/a").encode(), anticipation_task)
    assert 'line 6: The score is the text "n/a"' in str(error.issues[0])


def test_rank_has_precedence_over_score(anticipation_task, assert_equivalent):
    table = build_table(submission_files.build_predictions(anticipation_task))
    assert_equivalent(table.assign(score=table["rank"]).to_csv(), anticipation_task)


def test_generation_fields_match_in_any_case(generation_task, assert_equivalent):
    text = json.dumps(submission_files.build_predictions(generation_task))
    for name in ("slots", "verb", "object", "relation"):
        text = text.replace(f'"{name}": {{', f'"{name.title()}": {{').replace('"slots"', '"SLOTS"')
    assert_equivalent(text, generation_task)


@TEXT_TASKS
def test_only_identical_repeated_rows_are_accepted(task, read_content, get_validation_error):
    predictions = submission_files.build_predictions(task)
    table = build_table(predictions)
    table = pd.concat([table, table[:1]], ignore_index=True)
    actual, (warning,) = read_content(table.to_csv().encode(), task)
    assert actual == read_content(encode_json(predictions), task)[0]
    assert "identical repeats" in warning
    table.iloc[-1, -1] = "other"
    assert "is repeated" in str(get_validation_error(table.to_csv().encode(), task))


def test_only_identical_repeated_array_rows_are_accepted(generation_task, read_content, get_validation_error):
    arrays = submission_files.build_score_arrays(generation_task)
    slot_count = len(generation_task.inputs.samples[-1].slots)
    padded_arrays = {
        name: np.concatenate([array[-1 if name in ("ids", "verbs") else -slot_count :], array])
        for name, array in arrays.items()
    }
    scores, (warning,) = read_content(encode_npz(padded_arrays), generation_task)
    np.testing.assert_array_equal(scores.objects, arrays["objects"])
    assert "identical repeats" in warning
    padded_arrays["relations"][0, 0] = 0
    assert "is repeated" in str(get_validation_error(encode_npz(padded_arrays), generation_task))


def test_masked_logits_have_zero_probability(generation_task, read_content):
    arrays = submission_files.build_score_arrays(generation_task) | {"logits": True}
    arrays["verbs"][:] = arrays["relations"][0] = -np.inf
    arrays["verbs"][1:, :2] = 3
    scores, _ = read_content(encode_npz(arrays), generation_task)
    assert not scores.verbs[0].any()
    assert not scores.relations[0].any()
    assert scores.verbs[1, :3].tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("format_ids", [json.dumps, str, ",".join, "\n".join])
def test_safetensors_file_is_read(format_ids, generation_task, assert_equivalent):
    arrays = submission_files.build_score_arrays(generation_task)
    assert_equivalent(encode_safetensors(arrays, format_ids, format="pt", logits="False"), generation_task)


def test_bfloat16_logits_equal_their_float32_values(generation_task):
    arrays = submission_files.build_score_arrays(generation_task)
    ids = {"ids": arrays.pop("ids")}
    upper_bits = {name: array.view(np.uint32) >> 16 for name, array in arrays.items()}
    content = encode_safetensors(
        ids | {name: bits.astype(np.uint16) for name, bits in upper_bits.items()}, logits="true"
    )
    header_end = 8 + int.from_bytes(content[:8], "little")
    header = content[8:header_end].replace(b'"U16"', b'"BF16"')
    content = len(header).to_bytes(8, "little") + header + content[header_end:]
    expected = ids | {name: (bits << 16).view(np.float32) for name, bits in upper_bits.items()}
    assert compute_file_metrics(content, generation_task) == compute_file_metrics(
        encode_npz(expected | {"logits": True}), generation_task
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, "wearer’s") for encoding in ("gbk", "cp949", "big5", "shift_jis", "mac_roman")),
        *(("mac_roman", text) for text in ("a café", "a “pan”", "a – b", "jalapeño", "naïve", "so…")),
        *(("gbk", "café"), ("cp850", "café"), ("cp1251", "лук"), ("gbk", "切洋葱")),
    ],
)
def test_other_code_page_is_rejected(encoding, text, summarization_task, get_validation_error):
    content = f"id,summary\na,{text}\n".encode(encoding)
    assert "encoding is not UTF-8" in get_validation_error(content, summarization_task).issues[0].message


@pytest.mark.parametrize(
    ("summary", "expected_warning"),
    [
        ("Cut a leek.</s>", "Special tokens"),
        ("他切了 2 个洋葱。", "non-Latin"),
        ("...", "non-Latin"),
        ("The wearerâ€™s leek.", "wrong encoding"),
    ],
)
def test_unscorable_summary_causes_a_warning(summary, expected_warning, summarization_task, read_content):
    predictions = submission_files.build_predictions(summarization_task)
    content = encode_json(predictions | {next(iter(predictions)): summary})
    (warning,) = read_content(content, summarization_task)[1]
    assert expected_warning in warning


def build_repeated_table(row_count, summary):
    return pd.DataFrame({"id": ["a"] * row_count, "summary": [summary] * row_count})


def build_modified_workbook(old, new):
    with zipfile.ZipFile(io.BytesIO(encode_workbook(build_repeated_table(1, "b")))) as archive:
        return encode_zip({name: archive.read(name).replace(old, new) for name in archive.namelist()})


def build_workbook_with_two_tables():
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name in ("run 1", "run 2"):
            build_repeated_table(1, "b").to_excel(writer, sheet_name=name)
    return file.getvalue()


INVALID_FILES = {
    "workbook size": (lambda: build_modified_workbook(b"<sheetData>", bytes(200_000)), "bytes for a table"),
    "workbook elements": (lambda: build_modified_workbook(b"<sheetData>", b"<a/>" * 20_000), "XML elements"),
    "workbook row number": (lambda: build_modified_workbook(b'row r="2"', b'row r="999999999"'), "cells"),
    "workbook sheets": (build_workbook_with_two_tables, 'Several sheets could hold the predictions: "run 1"'),
    "workbook header": (lambda: encode_workbook(pd.DataFrame({"a": [1]})), "No sheet"),
    "Parquet rows": (lambda: encode_parquet(build_repeated_table(2001, "b")), "rows; the limit is 2,000"),
    "Parquet strings": (lambda: encode_parquet(build_repeated_table(99, "b" * 9999)), "bytes for a table"),
    "Parquet lists": (lambda: encode_parquet(build_repeated_table(1, [0.0] * 90_000)), "values; the limit"),
    "Parquet fixed-length values": (
        lambda: encode_parquet(
            build_repeated_table(200, bytes(9999)),
            schema=pa.schema({"id": pa.string(), "summary": pa.binary(9999)}),
        ),
        "bytes once unpacked",
    ),
    "Parquet delta strings": (
        lambda: encode_parquet(
            build_repeated_table(1, "b"), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
        ),
        "uses DELTA_BYTE_ARRAY",
    ),
    "Parquet truncated": (lambda: encode_parquet(build_repeated_table(1, "b"))[:-9], "truncated"),
    "safetensors header": (lambda: b"\xff\xff\xff\xff\0\0\0\0{", "safetensors header"),
    "safetensors truncated": (
        lambda: encode_safetensors({"ids": np.array(["a"]), "verbs": np.zeros(9)})[:-9],
        "truncated",
    ),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_invalid_binary_file_is_rejected(name, summarization_task, get_validation_error, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", limits.BYTES_PER_MEGABYTE)
    monkeypatch.setattr(limits, "MAX_VALUE_COUNT", 80_000)
    build_content, expected_message = INVALID_FILES[name]
    assert expected_message in get_validation_error(build_content(), summarization_task).issues[0].message


def test_parquet_without_pyarrow_names_the_extra(summarization_task, read_content, monkeypatch):
    monkeypatch.setattr("evaluation.extras.find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match="`parquet` extra"):
        read_content(b"PAR1", summarization_task)
