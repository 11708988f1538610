"""Each accepted encoding, layout and archive type scores the same as plain JSON."""

import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from evaluation.formats.text import decode_text
from evaluation.submission_reader import read_submission
from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import (
    compute_file_metrics,
    encode_json,
    encode_npz,
    encode_tar,
    encode_zip,
)

IGNORED_MEMBERS = {
    "run/": b"",
    "__MACOSX/run/._test.json": b"\0\5\26\7",
    "run/._test.json": b"\0\5\26\7",
    "run/.DS_Store": b"\0\0\0\1Bud1",
    "run/README.md": b"# Our run",
    "run/Readme.txt": b"id,summary",
}
WRAPPERS = {
    "gzip": gzip.compress,
    "gzip in two parts": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
    "zip": lambda data: encode_zip({"test.json": data}),
    "stored zip": lambda data: encode_zip({"test.json": data}, zipfile.ZIP_STORED),
    "zip of a directory": lambda data: encode_zip(IGNORED_MEMBERS | {"run/test.json": data}),
    "zip from Windows": lambda data: encode_zip(
        {"run\\": b"", "run\\Thumbs.db": b"x", "run\\TEST.JSON": data}
    ),
    "zip, no extension": lambda data: encode_zip(IGNORED_MEMBERS | {"run/test": data}),
    "zip, wrong extension": lambda data: encode_zip({"test.pkl": data}),
    "zip with code": lambda data: encode_zip({"train.py": b"pass", "test.json": data}),
    "zip of gzip": lambda data: encode_zip({"test.json.gz": gzip.compress(data)}),
    "tar": lambda data: encode_tar({"./test.json": data}, tarfile.GNU_FORMAT),
    "tar.gz of a directory": lambda data: gzip.compress(
        encode_tar(IGNORED_MEMBERS | {f"run/{'é' * 90}.json": data})
    ),
}


def build_records(predictions):
    return [{"id": key, "prediction": value} for key, value in predictions.items()]


def format_json_lines(items, end="\n"):
    return "".join(json.dumps(item) + end for item in items)


JSON_LAYOUTS = {
    "byte-order mark": lambda predictions: json.dumps(
        {"predictions": predictions}, ensure_ascii=False
    ).encode("utf-8-sig"),
    "UTF-16": lambda predictions: (
        json.dumps({"predictions": predictions}, ensure_ascii=False) + "\r\n"
    ).encode("utf-16"),
    "big-endian UTF-16": lambda predictions: ("\ufeff" + json.dumps({"predictions": predictions})).encode(
        "utf-16-be"
    ),
    "Windows-1252": lambda predictions: json.dumps({"predictions": predictions}, ensure_ascii=False).encode(
        "cp1252"
    ),
    "CRLF and indentation": lambda predictions: json.dumps({"predictions": predictions}, indent="\t").replace(
        "\n", "\r\n"
    ),
    "bare map": json.dumps,
    "bare map with a split": lambda predictions: json.dumps({"split": "Sample", **predictions}),
    "results": lambda predictions: json.dumps(
        {"version": "1.0", "challenge": "x", "sls_pt": 2, "results": predictions}
    ),
    "extra keys": lambda predictions: json.dumps(
        {"id": "run 7", "at": "12:30", "loss": float("nan"), "predictions": predictions}
    ),
    "reversed": lambda predictions: encode_json(dict(reversed(predictions.items()))),
    "ids in upper case with spaces": lambda predictions: encode_json(
        {f" {key.upper()}\t": value for key, value in predictions.items()}
    ),
    "records": lambda predictions: json.dumps(build_records(predictions)),
    "records under a key": lambda predictions: json.dumps({"id": 7, "results": build_records(predictions)}),
    "records beside a list of ids": lambda predictions: json.dumps(
        {"ids": list(predictions), "results": build_records(predictions)}
    ),
    "parallel lists": lambda predictions: json.dumps(
        {"ids": list(predictions), "predictions": list(predictions.values())}
    ),
    "JSON Lines": lambda predictions: format_json_lines(build_records(predictions)),
    "JSON Lines with blank lines": lambda predictions: format_json_lines(
        build_records(predictions), "\r\n\r\n"
    ),
    "JSON Lines of maps": lambda predictions: format_json_lines(
        {key: value} for key, value in predictions.items()
    ),
}


def to_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_archived_file_has_the_same_scores(wrapper, generation_task):
    arrays = submission_files.build_score_arrays(generation_task)
    baseline = encode_json(submission_files.build_graph_predictions(generation_task, arrays))
    assert compute_file_metrics(WRAPPERS[wrapper](baseline), generation_task) == compute_file_metrics(
        baseline, generation_task
    )
    assert compute_file_metrics(
        WRAPPERS[wrapper](encode_npz(arrays)), generation_task
    ) == compute_file_metrics(baseline, generation_task)


def test_ignored_archive_member_causes_a_warning(summarization_task, read_content):
    baseline = encode_json(submission_files.build_summary_predictions(summarization_task))
    assert read_content(encode_zip(IGNORED_MEMBERS | {"a.json": baseline}), summarization_task)[1] == []
    assert read_content(encode_zip({"a.json": baseline, "b.txt": baseline}), summarization_task)[1] == [
        'Read "a.json" from the archive, and ignored "b.txt".'
    ]


@pytest.fixture
def compute_result(read_content, summarization_task):
    """Equal summaries have equal scores, and comparing them needs no Java."""
    return lambda content, task: (
        read_content(content, task) if task is summarization_task else compute_file_metrics(content, task)
    )


@pytest.mark.parametrize("layout_name", JSON_LAYOUTS)
def test_json_layouts_are_equivalent(layout_name, task, compute_result):
    predictions = submission_files.build_predictions(task)
    assert compute_result(to_bytes(JSON_LAYOUTS[layout_name](predictions)), task) == compute_result(
        encode_json(predictions), task
    )


@pytest.mark.parametrize("text", ["é", "😀😀😀", "Ã©", "\ufffd" * 99, "切洋葱", "\x85 coding: cp1252 é"])
def test_valid_utf8_is_never_decoded_as_another_encoding(text):
    assert decode_text(text.encode()) == decode_text(text.encode("utf-16")) == text


@pytest.mark.parametrize(
    "build_layout",
    [
        lambda predictions: [{"image_id": key, "caption": text} for key, text in predictions.items()],
        lambda predictions: [
            {"id": index, "image_id": key, "caption": text}
            for index, (key, text) in enumerate(predictions.items())
        ],
        lambda predictions: [
            {"ID": key, "Summary": text, "prompt": "Sum up."} for key, text in predictions.items()
        ],
        lambda predictions: {key: [text] for key, text in predictions.items()},
        lambda predictions: {key: {"summary": text} for key, text in predictions.items()},
        lambda predictions: {
            key: " \r\n" + text.replace(" ", "\u2028 ") for key, text in predictions.items()
        },
    ],
)
def test_summary_layouts_are_equivalent(build_layout, summarization_task, read_content):
    summaries = submission_files.build_summary_predictions(summarization_task)
    assert read_content(json.dumps(build_layout(summaries)).encode(), summarization_task) == (
        list(summaries.values()),
        [],
    )


@pytest.mark.parametrize(
    "build_layout",
    [
        lambda predictions: {
            key: [{"noun": noun, "verb": verb, "score": 1} for verb, noun in pairs]
            for key, pairs in predictions.items()
        },
        lambda predictions: {
            key: [[verb.upper().replace(" ", "-"), f" {noun} "] for verb, noun in pairs]
            for key, pairs in predictions.items()
        },
        lambda predictions: [{"id": key, "guesses": pairs} for key, pairs in predictions.items()],
        lambda predictions: [{"id": key, "predictions": pairs} for key, pairs in predictions.items()],
        lambda predictions: build_table(predictions).to_dict("records"),
    ],
)
def test_action_layouts_are_equivalent(build_layout, anticipation_task):
    predicted_actions = submission_files.build_action_predictions(anticipation_task)
    assert compute_file_metrics(
        json.dumps(build_layout(predicted_actions)).encode(), anticipation_task
    ) == compute_file_metrics(encode_json(predicted_actions), anticipation_task)


def build_table(predictions):
    if isinstance(next(iter(predictions.values())), str):
        return pd.DataFrame(predictions.items(), columns=["id", "summary"])
    rows = [(key, rank, *pair) for key, pairs in predictions.items() for rank, pair in enumerate(pairs, 1)]
    return pd.DataFrame(rows, columns=["id", "rank", "verb", "noun"])


def format_csv(table, **options):
    return table.to_csv(index=False, **options)


TABLE_VARIANTS = {
    "CSV": format_csv,
    "TSV": lambda table: format_csv(table, sep="\t"),
    "semicolons": lambda table: format_csv(table, sep=";"),
    "index column": lambda table: table.to_csv(),
    "index column read back": lambda table: table.reset_index(names="Unnamed: 0").to_csv(),
    "all quoted": lambda table: format_csv(table, quoting=1),
    "header case": lambda table: format_csv(table.rename(columns=lambda name: f" {name.upper()} ")),
    "other order": lambda table: format_csv(table.iloc[::-1, ::-1].assign(note="x")),
    "empty rows": lambda table: format_csv(table).replace("\n", "\n\n,,,\n"),
    "empty columns": lambda table: format_csv(table).replace("\n", ",,\n"),
    "title": lambda table: "Run 7, by id;;;\n\n" + format_csv(table, sep=";"),
    "title that names the id": lambda table: "ID,run 7\n\n" + format_csv(table),
    "title in brackets": lambda table: "[2027] Our run\n" + format_csv(table),
    "sep line": lambda table: "sep=;\n" + format_csv(table, sep=";"),
    "joined files": lambda table: format_csv(table[:7]) + format_csv(table[7:]),
    "Excel CSV": lambda table: format_csv(table, sep=";", lineterminator="\r\n").encode("cp1252"),
    "Excel CSV UTF-8": lambda table: format_csv(table, lineterminator="\r\n").encode("utf-8-sig"),
    "Excel Unicode text": lambda table: format_csv(table, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "Excel for Mac": lambda table: format_csv(table, lineterminator="\r"),
    "zipped": lambda table: encode_zip({"test.csv": format_csv(table)}),
}


@pytest.mark.parametrize("task", ["anticipation_task", "summarization_task"], indirect=True)
@pytest.mark.parametrize("table_name", TABLE_VARIANTS)
def test_table_variants_are_equivalent(table_name, task, read_content):
    predictions = submission_files.build_predictions(task)
    assert read_content(to_bytes(TABLE_VARIANTS[table_name](build_table(predictions))), task) == read_content(
        encode_json(predictions), task
    )


@pytest.mark.parametrize(
    "transform_ranks",
    [lambda rank: rank - 1, lambda rank: rank.astype(float), lambda rank: rank.map("{:e}".format)],
)
def test_zero_based_and_float_ranks_are_accepted(transform_ranks, anticipation_task):
    predicted_actions = submission_files.build_action_predictions(anticipation_task)
    table = (
        build_table(predicted_actions)
        .assign(rank=lambda table: transform_ranks(table["rank"]))
        .sample(frac=1, random_state=0)
    )
    assert compute_file_metrics(format_csv(table).encode(), anticipation_task) == compute_file_metrics(
        encode_json(predicted_actions), anticipation_task
    )


def test_na_and_null_remain_strings(anticipation_task, read_content):
    assert ("na", "null") in read_content(
        format_csv(build_table(submission_files.build_action_predictions(anticipation_task))).encode(),
        anticipation_task,
    )[0][0]


def shuffle_graphs(arrays, task):
    order = np.random.default_rng(1).permutation(len(arrays["ids"]))
    starts = np.cumsum([0, *(len(sample.slots) for sample in task.inputs.samples)])
    slots = np.concatenate([np.arange(starts[row], starts[row + 1]) for row in order])
    return {name: array[order if name in ("ids", "verbs") else slots] for name, array in arrays.items()}


def map_score_arrays(arrays, transform):
    return {name: array if name == "ids" else transform(array) for name, array in arrays.items()}


ARRAY_VARIANTS = {
    "compressed": lambda arrays, task: encode_npz(arrays, np.savez_compressed),
    "float64": lambda arrays, task: encode_npz(map_score_arrays(arrays, np.float64)),
    "big-endian": lambda arrays, task: encode_npz(
        {name: array.astype(array.dtype.newbyteorder(">")) for name, array in arrays.items()}
    ),
    "Fortran order": lambda arrays, task: encode_npz(map_score_arrays(arrays, np.asfortranarray)),
    "ids as bytes": lambda arrays, task: encode_npz(arrays | {"ids": arrays["ids"].astype("S99")}),
    "ids in upper case": lambda arrays, task: encode_npz(
        arrays | {"ids": np.char.upper(arrays["ids"]) + " "}
    ),
    "shuffled": lambda arrays, task: encode_npz(shuffle_graphs(arrays, task)),
    "extra arrays": lambda arrays, task: encode_npz(arrays | {"args": np.array({"lr": 1}), "logits": False}),
    "named board": lambda arrays, task: encode_npz(arrays | {"track": "easg-cls", "split": "sample"}),
    "directory of arrays": lambda arrays, task: encode_tar(
        {f"run/{name}.npy": submission_files.encode_npy(array) for name, array in arrays.items()}
    ),
    "maps": lambda arrays, task: encode_json(
        submission_files.build_graph_predictions(task, arrays, use_label_maps=True)
    ),
    "flat records": lambda arrays, task: format_json_lines(
        {"id": key, **graph} for key, graph in submission_files.build_graph_predictions(task, arrays).items()
    ).encode(),
}


@pytest.mark.parametrize("variant_name", ARRAY_VARIANTS)
def test_array_variants_are_equivalent(variant_name, generation_task):
    arrays = submission_files.build_score_arrays(generation_task)
    assert compute_file_metrics(
        ARRAY_VARIANTS[variant_name](arrays, generation_task), generation_task
    ) == compute_file_metrics(encode_npz(arrays), generation_task)


def test_fixture_scores_depend_on_row_order(generation_task):
    arrays = submission_files.build_score_arrays(generation_task)
    misplaced = shuffle_graphs(arrays, generation_task) | {"ids": arrays["ids"]}
    assert compute_file_metrics(encode_npz(misplaced), generation_task) != compute_file_metrics(
        encode_npz(arrays), generation_task
    )


def test_float16_scores_equal_their_float32_values(generation_task):
    float16_arrays = map_score_arrays(submission_files.build_score_arrays(generation_task), np.float16)
    assert compute_file_metrics(encode_npz(float16_arrays), generation_task) == compute_file_metrics(
        encode_npz(map_score_arrays(float16_arrays, np.float32)), generation_task
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_rounding_error_above_one_is_clipped(dtype, generation_task):
    baseline = map_score_arrays(
        submission_files.build_score_arrays(generation_task),
        lambda scores: np.minimum(scores * 2, 1).astype(dtype),
    )
    above_one = map_score_arrays(
        baseline, lambda scores: np.where(scores == 1, np.nextafter(dtype(1), dtype(2)), scores)
    )
    assert compute_file_metrics(encode_npz(above_one), generation_task) == compute_file_metrics(
        encode_npz(baseline), generation_task
    )
    assert compute_file_metrics(
        encode_json(submission_files.build_graph_predictions(generation_task, above_one)), generation_task
    ) == compute_file_metrics(encode_npz(baseline), generation_task)


@pytest.mark.parametrize(
    "transform_label",
    [
        lambda label: f" {label} ",
        lambda label: label if label.lower() == "table" else label.title(),
        lambda label: label.replace("-", " ").replace("_", " "),
        lambda label: label.replace("dobj", "direct object"),
    ],
)
def test_label_spellings_are_equivalent(transform_label, generation_task):
    def transform_keys(value):
        return {transform_label(label): score for label, score in value.items()}

    baseline = submission_files.build_graph_predictions(generation_task, use_label_maps=True)
    transformed = {
        key: {
            "verb": transform_keys(graph["verb"]),
            "slots": [
                {name: transform_keys(value) for name, value in slot.items()} for slot in graph["slots"]
            ],
        }
        for key, graph in baseline.items()
    }
    assert transformed != baseline
    assert compute_file_metrics(encode_json(transformed), generation_task) == compute_file_metrics(
        encode_json(baseline), generation_task
    )


def test_non_seekable_file_is_read(anticipation_task, read_content):

    class NonSeekableFile(io.BytesIO):
        def seekable(self):
            return False

    baseline = encode_json(submission_files.build_action_predictions(anticipation_task))
    assert read_submission(NonSeekableFile(baseline), anticipation_task.inputs) == read_content(
        baseline, anticipation_task
    )
