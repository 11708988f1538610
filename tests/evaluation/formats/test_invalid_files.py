"""Corrupt and unsupported files are rejected with a message that names the cause."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import pytest

from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import (
    encode_json,
    encode_npz,
    encode_tar,
    encode_zip,
    get_only_issue,
)


@pytest.mark.parametrize(
    "wrap_content",
    [bytes, gzip.compress, lambda data: encode_zip({"a": data}), lambda data: encode_tar({"a": data})],
)
@pytest.mark.parametrize("fraction", [0.2, 0.5, 0.8])
def test_truncated_file_is_rejected(wrap_content, fraction, generation_task, get_validation_error):
    for baseline in (
        encode_json(submission_files.build_predictions(generation_task)),
        encode_npz(submission_files.build_score_arrays(generation_task)),
    ):
        content = wrap_content(baseline)
        truncated_length = int(len(content.rstrip(b"\0")) * fraction)  # Excludes a tar's padding.
        assert (
            "truncated"
            in get_only_issue(get_validation_error(content[:truncated_length], generation_task)).message
        )


def test_corrupt_array_is_rejected(generation_task, get_validation_error):
    content = bytearray(encode_npz(submission_files.build_score_arrays(generation_task)))
    content[len(content) // 2] ^= 1
    assert (
        "fails its checksum" in get_only_issue(get_validation_error(bytes(content), generation_task)).message
    )


def build_encrypted_zip():
    content = bytearray(encode_zip({"test.json": b"{}"}))
    content[6] |= 1
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "The file is empty"),
        (b"\xef\xbb\xbf \r\n", "The file is empty"),
        (gzip.compress(b""), "The file is empty"),
        (b'{"predictions": {}}', "The prediction is missing"),
        (b'{"predictions": null}', '"predictions" is null'),
        (b'{"id": ["a", "b"], "summary": ["c"]}', '"id" and "summary" have different rows (2 and 1)'),
        (b'["a", "b"]', "without ids"),
        (b"{'a': 'b'}", "line 1, column 2: The file holds Python's spelling"),
        (b'{"a": "b"\n"c": "d"}', "line 2, column 1: The JSON is not valid"),
        (b'{"a": "b" "c"}', "The JSON is not valid"),
        (b"clip,text\na,b", "neither JSON nor a table with an id column"),
        (b"id,our text\na,b", 'No column holds the predictions. The table has "id", "our text"'),
        (b"\x81\x8d\xff\0", "not text"),
        (encode_zip({"README.md": b"x"}), "holds no prediction file"),
        (
            encode_zip({"a.json": b"{}", "b.csv": b""}),
            'several files that could be the predictions: "a.json", "b.csv"',
        ),
        (build_encrypted_zip(), "password-protected"),
        (encode_zip({"a.json": b"{}"}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (encode_zip({"[Content_Types].xml": b"", "xl/workbook.xml": b""}), "workbook is truncated or"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "not in the .xlsx format"),
        (bz2.compress(b"{}"), "bzip2"),
        (lzma.compress(b"{}"), "xz"),
        (submission_files.encode_npy(np.zeros(3)), "a single .npy array"),
        (b"<!DOCTYPE html>", "a web page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_content_is_rejected(content, expected_message, generation_task, get_validation_error):
    assert expected_message in str(get_validation_error(content, generation_task).issues[0])


class FileCreatingPayload:
    """Unpickling it creates the file `path`."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_are_never_loaded(protocol, generation_task, get_validation_error, tmp_path):
    payload = {"ids": FileCreatingPayload(tmp_path / "loaded")}
    npz_content = encode_npz(
        submission_files.build_score_arrays(generation_task) | {"verbs": np.array(payload)}
    )
    for content in (
        pickle.dumps(payload, protocol),
        gzip.compress(pickle.dumps(payload, protocol)),
        npz_content,
    ):
        issue = get_only_issue(get_validation_error(content, generation_task))
        assert "never loaded" in issue.message
        assert "np.savez(" in issue.fix
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize("use_zip_format", [True, False])
def test_torch_file_is_rejected(use_zip_format, generation_task, get_validation_error):
    torch = pytest.importorskip("torch", reason="needs the baselines extra")
    file = io.BytesIO()
    torch.save({"verbs": torch.zeros(3)}, file, _use_new_zipfile_serialization=use_zip_format)
    assert (
        "torch.save file, which is never loaded"
        in get_only_issue(get_validation_error(file.getvalue(), generation_task)).message
    )


def test_suggested_code_produces_a_valid_file(generation_task, get_validation_error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arrays = submission_files.build_score_arrays(generation_task)
    ragged = np.split(
        arrays["objects"], np.cumsum([len(sample.slots) for sample in generation_task.inputs.samples])[:-1]
    )
    object_arrays = arrays | {"ids": arrays["ids"].astype(object), "objects": np.array(ragged, object)}
    _, *lines = get_only_issue(
        get_validation_error(encode_npz(object_arrays), generation_task)
    ).fix.splitlines()
    assert len(lines) == 2
    exec("\n".join(lines), {"np": np, **object_arrays})
    saved_content = (tmp_path / "submission.npz").read_bytes()
    assert submission_files.compute_file_metrics(
        saved_content, generation_task
    ) == submission_files.compute_file_metrics(encode_npz(arrays), generation_task)
