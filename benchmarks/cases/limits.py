"""Rejection time of over-limit files, and scaling to ten times the input size."""

import io
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from isal import igzip

from benchmarks.harness import (
    EASG_EXECUTABLE,
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkError,
    BenchmarkSkippedError,
    Measurement,
    measure_peak_memory,
    time_call,
)
from benchmarks.submissions import (
    BenchmarkSubmission,
    build_dense_json_submission,
    build_dense_npz_submission,
)
from evaluation.errors import InvalidSubmissionError
from evaluation.formats import limits
from evaluation.formats.limits import (
    MAX_ARCHIVE_DEPTH,
    MAX_ARCHIVE_MEMBERS,
    MAX_UPLOAD_BYTES,
    MAX_VALUE_COUNT,
)
from evaluation.scoring import score_file

MAX_RESIDENT_BYTES = 2e9
LIMIT_ERROR_KEYWORDS = ("more than", "limit", "maximum", "nested")
"""The message of every limit error contains one of these."""


def _build_zip(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def _build_nested_gzip(layer_count: int) -> bytes:
    """Return `layer_count` nested gzip layers, each padded to 80% of MAX_UPLOAD_BYTES."""
    return (
        igzip.compress(_build_nested_gzip(layer_count - 1), 0) + bytes(MAX_UPLOAD_BYTES * 4 // 5)
        if layer_count
        else b"{}"
    )


def _build_oversized_shape_npz() -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)})
    return _build_zip({"ids.npy": file.getvalue()})


OVER_LIMIT_FILE_BUILDERS: dict[str, Callable[[], bytes]] = {
    "upload": lambda: bytes(MAX_UPLOAD_BYTES + 1),
    "gzip bomb": lambda: igzip.compress(bytes(MAX_UPLOAD_BYTES // 4)) * 64,
    "zip bomb": lambda: _build_zip({"a.json": bytes(MAX_UPLOAD_BYTES + 1)}),
    "members": lambda: _build_zip({str(index): b"" for index in range(100 * MAX_ARCHIVE_MEMBERS)}),
    "archives": lambda: _build_nested_gzip(MAX_ARCHIVE_DEPTH + 1),
    "array shape": _build_oversized_shape_npz,
    "JSON depth": lambda: (b"[" * 400_000).ljust(MAX_UPLOAD_BYTES),
    "JSON values": lambda: b"[" + b"[]," * (MAX_UPLOAD_BYTES // 4),
    "JSON ids": lambda: b"{%b}" % b",".join(b'"%d":1' % index for index in range(MAX_VALUE_COUNT)),
    "JSON Lines": lambda: b'{"id":"a","verb":"b"}\n' * (MAX_VALUE_COUNT // limits.VALUES_PER_CONTAINER),
    "wide characters": lambda: '["😀'.encode().ljust(MAX_UPLOAD_BYTES),
    "table size": lambda: b"id,summary\n".ljust(MAX_UPLOAD_BYTES),
    "table rows": lambda: b"id,summary\n" + b"a,b\n" * 400_000,
}
"""For each limit, a near-worst-case file that passes the earlier checks and exceeds that limit."""


def measure_over_limit_rejection(context: BenchmarkContext) -> Measurement:
    """Measure the slowest rejection and the peak memory over OVER_LIMIT_FILE_BUILDERS."""
    _require_default_scale(context)
    submission = replace(build_dense_npz_submission(context), path=context.temporary_directory / "over-limit")
    seconds, peak_bytes = {}, {}
    for name, build_content in OVER_LIMIT_FILE_BUILDERS.items():
        submission.path.write_bytes(build_content())
        start = time.perf_counter()
        try:
            _score_submission(submission)
        except InvalidSubmissionError as error:
            seconds[name] = time.perf_counter() - start
            if not any(keyword in error.issues[0].message for keyword in LIMIT_ERROR_KEYWORDS):
                raise BenchmarkError(
                    f"Expected a limit error for {name!r}; got: {error.issues[0]}"
                ) from error
        else:
            raise BenchmarkError(f"Expected a limit error for {name!r}, but the file was scored.")
        peak_bytes[name] = measure_peak_memory(
            EASG_EXECUTABLE, *submission.build_score_arguments(context), expected_exit_code=1
        )
    slowest_name, largest_name = (
        max(seconds, key=seconds.__getitem__),
        max(peak_bytes, key=peak_bytes.__getitem__),
    )
    note = f"{len(OVER_LIMIT_FILE_BUILDERS)} files; slowest: {slowest_name}; "
    note += f"`easg score` peaks at {peak_bytes[largest_name] / 1e6:,.0f} MB ({largest_name})"
    return Measurement(
        seconds[slowest_name], note=note, constraints_satisfied=peak_bytes[largest_name] < MAX_RESIDENT_BYTES
    )


def build_scaling_benchmark(
    build_submission: Callable[[BenchmarkContext], BenchmarkSubmission],
) -> Callable[[BenchmarkContext], Measurement]:
    """Return a function that measures scoring the file of `build_submission` at scale 10 against scale 1."""

    def measure_scaling(context: BenchmarkContext) -> Measurement:
        _require_default_scale(context)
        base_submission, large_submission = (
            build_submission(
                replace(
                    context,
                    temporary_directory=_ensure_directory(context.temporary_directory / f"scale-{scale}"),
                    data_directory=None,
                    scale=scale,
                )
            )
            for scale in (1, 10)
        )
        with patch.object(limits, "MAX_UPLOAD_BYTES", 10 * MAX_UPLOAD_BYTES):
            base_seconds, base_bytes = _measure_time_and_memory(base_submission, context.repeat_count)
            large_seconds, large_bytes = _measure_time_and_memory(large_submission, context.repeat_count)
        size_ratio = large_submission.path.stat().st_size / base_submission.path.stat().st_size
        note = f"{size_ratio:.1f}× the bytes take {large_bytes / base_bytes:.1f}× the memory "
        note += f"({large_bytes / 1e6:,.0f} MB)"
        return Measurement(
            large_seconds,
            base_seconds,
            note,
            constraints_satisfied=large_bytes / base_bytes <= 1.2 * size_ratio,
        )

    return measure_scaling


def _measure_time_and_memory(submission: BenchmarkSubmission, repeat_count: int) -> tuple[float, int]:
    """Return the median seconds and the peak allocated bytes of scoring `submission`."""
    seconds = time_call(lambda: _score_submission(submission), repeat_count, warm_up_count=1).elapsed_seconds
    tracemalloc.start()
    try:
        _score_submission(submission)
        return seconds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _score_submission(submission: BenchmarkSubmission) -> None:
    with submission.path.open("rb") as file:
        score_file(file, submission.task)


def _ensure_directory(directory: Path) -> Path:
    directory.mkdir(exist_ok=True)
    return directory


def _require_default_scale(context: BenchmarkContext) -> None:
    if context.scale != 1:
        raise BenchmarkSkippedError("runs at scale 1, and sets its own sizes")


CASES = (
    BenchmarkCase(
        "over-limit",
        "The slowest refusal of a file past a limit",
        "",
        measure_over_limit_rejection,
        max_seconds=2,
    ),
    *(
        BenchmarkCase(
            f"tenfold-{name}",
            f"A dense {name} file of ten times the usual size, to its metrics",
            "the usual size",
            build_scaling_benchmark(build_submission),
            max_time_ratio=11,
        )
        for name, build_submission in (
            ("npz", build_dense_npz_submission),
            ("json", build_dense_json_submission),
        )
    ),
)
