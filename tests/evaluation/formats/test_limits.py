"""A file that exceeds a limit is rejected before the memory is allocated."""

import gzip
import io
import os
import subprocess
import sys
import tarfile
import tracemalloc

import numpy as np
import pytest

from evaluation.errors import InvalidSubmissionError
from evaluation.formats import limits
from evaluation.submission_reader import read_submission
from tests.evaluation.formats import submission_files
from tests.evaluation.formats.submission_files import encode_json, encode_npz, encode_tar, encode_zip

MB = limits.BYTES_PER_MEGABYTE


@pytest.fixture(autouse=True)
def _set_low_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", MB)
    monkeypatch.setattr(limits, "MAX_VALUE_COUNT", 80_000)


def build_npz_with_shape(shape, descr="<f4"):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return encode_zip({"ids.npy": file.getvalue()})


def build_zip_with_false_size():
    """The central directory declares an uncompressed size of 9 bytes."""
    content = bytearray(encode_zip({"a.json": bytes(20 * MB)}))
    start = content.index(b"PK\1\2") + 24
    content[start : start + 4] = (9).to_bytes(4, "little")
    return bytes(content)


def build_tar_with_long_header():
    file = io.BytesIO()
    tarfile.open(fileobj=file, mode="w", pax_headers={"note": "1" * 500_000}).close()
    return file.getvalue()


def build_nested_gzip(depth):
    return gzip.compress(build_nested_gzip(depth - 1)) if depth else b"{}"


OVERSIZED_FILES = {
    "upload": (lambda: bytes(MB + 1), "is more than the limit of 1 MB"),
    "gzip bomb": (lambda: gzip.compress(bytes(20 * MB), 1), "unpacks to more than the limit of 1 MB"),
    "zip bomb": (lambda: encode_zip({"a.json": bytes(20 * MB)}), "unpacks to more than"),
    "zip with false size": (build_zip_with_false_size, "damaged"),
    "total array size": (
        lambda: encode_zip({f"{n}.npy": bytes(MB // 2) for n in range(3)}),
        "unpacks to more than",
    ),
    "zip members": (lambda: encode_zip({str(n): b"" for n in range(501)}), "more than 500 members"),
    "tar members": (lambda: encode_tar({str(n): b"" for n in range(501)}), "more than 500 members"),
    "tar header": (build_tar_with_long_header, "headers are too long"),
    "archives": (lambda: build_nested_gzip(5), "more than 4 archives inside one another"),
    "shape": (lambda: build_npz_with_shape((10**9, 10**9)), "past the limit"),
    "empty shape": (lambda: build_npz_with_shape((0, 10**30)), "past the limit"),
    "id length": (lambda: encode_npz({"ids": np.array(["x" * 257])}), "past the limit"),
    "JSON depth": (lambda: b'{"a":' + b"[" * 9000, "nested deeper than the limit of 200 levels"),
    "JSON lists": (lambda: b"[" + b"[]," * 20_000 + b"[]]", "20,002 lists and objects; the limit is 10,000"),
    "JSON values": (lambda: b"[" + b"1," * 400_000 + b"1]", "400,000 values; the limit is 80,000"),
    "JSON Lines": (lambda: b"{}\n" * 300_000, "lists and objects"),
    "JSON ids": (lambda: encode_json(dict.fromkeys(range(2001))), "in one object; the limit is 2,000"),
    "ids in a bare map": (lambda: b"{" + b'"a":1,' * 2000 + b'"a":1}', "rows; the limit is 2,000"),
    "JSON records": (lambda: b'{"id":1}' * 2001, "rows; the limit is 2,000"),
    "wide characters": (lambda: '["😀'.encode().ljust(MB // 2), "bytes once decoded; the limit is 2,097,152"),
    "table size": (lambda: b"id,summary\n".ljust(MB // 8 + 1), "bytes for a table; the limit is 131,072"),
    "table lines": (lambda: b"id,summary\r" + b"\r" * 40_000, "lines; the limit is 10,000"),
    "table rows": (lambda: b"id,summary\r" + b"a\r" * 2001, "ids, records or rows; the limit is 2,000"),
    "table cells": (lambda: b"id;summary\n" + b";" * 80_000, "cells; the limit is 80,000"),
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_file_over_a_limit_is_rejected_with_bounded_memory(name, generation_task, get_validation_error):
    build_content, expected_message = OVERSIZED_FILES[name]
    content = build_content()
    get_validation_error(content, generation_task)  # so that imports are not counted
    tracemalloc.start()
    try:
        error = get_validation_error(content, generation_task)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert expected_message in error.issues[0].message
    assert peak_bytes < 4 * MB


def test_file_at_the_limit_is_accepted(anticipation_task, read_content):
    baseline = encode_json(submission_files.build_action_predictions(anticipation_task))
    wrapped = baseline.ljust(MB)
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        wrapped = gzip.compress(wrapped)
    assert (
        read_content(wrapped, anticipation_task)
        == read_content(baseline.ljust(MB), anticipation_task)
        == read_content(baseline, anticipation_task)
    )


def test_large_board_raises_the_value_limit(generation_task, monkeypatch):
    content = encode_json(submission_files.build_predictions(generation_task))
    expected = submission_files.compute_file_metrics(content, generation_task)
    monkeypatch.setattr(limits, "MAX_VALUE_COUNT", 1)
    assert submission_files.compute_file_metrics(content, generation_task) == expected


def test_oversized_file_is_not_read(generation_task):
    class UnreadableFile(io.BytesIO):
        read = pytest.fail

    with pytest.raises(InvalidSubmissionError, match="more than the limit"):
        read_submission(UnreadableFile(bytes(2 * MB)), generation_task.inputs)


def test_environment_variable_sets_the_upload_limit():
    code = "from evaluation.formats.limits import MAX_UPLOAD_BYTES; print(MAX_UPLOAD_BYTES)"
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"EASG_MAX_UPLOAD_MB": "512"}
    )
    assert int(output) == 512 * MB
