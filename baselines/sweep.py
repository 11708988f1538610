"""Runs every method on every board that it fits, and keeps the results so that no run is repeated."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from baselines.experiment import (
    Experiment,
    ExperimentOutput,
    StatusCallback,
    build_submission_file,
)
from baselines.method import Method, MethodError
from baselines.runner import can_run_on_split
from evaluation.cache import open_atomic
from evaluation.errors import DataError, MissingExtraError
from evaluation.formats.base import SubmissionFile
from evaluation.tracks import TRACKS

logger = logging.getLogger(__name__)


class JobStatus(StrEnum):
    FINISHED = "finished"
    REUSED = "reused"
    """An earlier sweep finished it."""
    SKIPPED = "skipped"
    """A required option or extra is missing."""
    FAILED = "failed"


class Job(NamedTuple):
    method: Method
    track: str
    split: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class JobResult:
    status: JobStatus
    message: str = ""
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    intervals: Mapping[str, Any] = field(default_factory=dict)
    elapsed_seconds: float | None = None
    location: str | None = None
    """The submission's path, or its URL on a server."""


class _RunRecord(msgspec.Struct, frozen=True):
    """Written beside a submission file once that is complete."""

    fingerprint: str
    file_name: str
    file_sha256: str
    elapsed_seconds: float


def list_jobs(
    methods: Sequence[Method], boards: Iterable[tuple[str, str]], options: Mapping[str, Mapping[str, Any]]
) -> list[Job]:
    """Return a job for each (track, split) of `boards` and each of `methods` that fits it.

    `options` has the options of each method, by its name.
    """
    return [
        Job(method, track, split, options.get(method.name, {}))
        for track, split in boards
        for method in methods
        if track in method.tracks and track in TRACKS and can_run_on_split(method, split)
    ]


def run_jobs(
    jobs: Sequence[Job],
    run_job: Callable[[Job], JobResult],
    report_status: StatusCallback = logger.info,
    expected_errors: tuple[type[Exception], ...] = (),
) -> list[JobResult]:
    """Return the result of `run_job` for each of `jobs`. An exception fails only its own job.

    The message of an exception is prefixed with its type unless it is a user error or in `expected_errors`.
    """
    results = []
    user_errors: tuple[type[Exception], ...] = (MethodError, DataError, OSError, *expected_errors)
    for number, job in enumerate(jobs, 1):
        report_status(f"[{number}/{len(jobs)}] {job.method.name} on {job.track}/{job.split}")
        missing_flags = [
            option.flag
            for option in job.method.options
            if option.required and not job.options.get(option.name)
        ]
        if missing_flags:
            result = JobResult(JobStatus.SKIPPED, f"Requires {', '.join(missing_flags)}.")
        else:
            try:
                result = run_job(job)
            except MissingExtraError as error:
                result = JobResult(JobStatus.SKIPPED, str(error))
            except user_errors as error:
                result = JobResult(JobStatus.FAILED, str(error))
            except Exception as error:
                logger.exception("%s raised an unexpected exception.", job.method.name)
                result = JobResult(JobStatus.FAILED, f"{type(error).__name__}: {error}")
        if result.message:
            report_status(f"{result.status.capitalize()}: {result.message}")
        results.append(result)
    return results


def load_or_run_experiment(
    experiment: Experiment, output_directory: Path, *, rerun: bool = False
) -> tuple[ExperimentOutput, JobResult]:
    """Return the submission of `experiment`, stored under `output_directory`, and its unscored result.

    Unless `rerun`, a stored submission is reused if it is intact and its fingerprint matches.
    """
    run = experiment.config.run
    record_path = output_directory / run.track / experiment.config.split / f"{run.method.name}.run.json"
    fingerprint = _compute_fingerprint(experiment)
    with suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode(record_path.read_bytes(), type=_RunRecord)
        path = record_path.with_name(run.method.name + Path(record.file_name).suffix)
        file = SubmissionFile(record.file_name, path.read_bytes())
        is_intact = record.file_sha256 == hashlib.sha256(file.content).hexdigest()
        if is_intact and record.fingerprint == fingerprint and not rerun:
            result = JobResult(JobStatus.REUSED, elapsed_seconds=record.elapsed_seconds, location=str(path))
            return ExperimentOutput(file, path), result

    record_path.parent.mkdir(parents=True, exist_ok=True)
    start_time = time.perf_counter()
    file = build_submission_file(experiment)
    elapsed_seconds = time.perf_counter() - start_time
    record = _RunRecord(fingerprint, file.name, hashlib.sha256(file.content).hexdigest(), elapsed_seconds)
    path = record_path.with_name(run.method.name + Path(file.name).suffix)
    for output_path, content in ((path, file.content), (record_path, msgspec.json.encode(record))):
        with open_atomic(output_path) as output_file:
            output_file.write(content)
    result = JobResult(JobStatus.FINISHED, elapsed_seconds=elapsed_seconds, location=str(path))
    return ExperimentOutput(file, path), result


def _compute_fingerprint(experiment: Experiment) -> str:
    """Return a digest of the options, data and input files of `experiment`, and of this package's code."""
    options = experiment.config.run.options
    digest = hashlib.sha256(repr(sorted(options.items())).encode())
    digest.update(msgspec.msgpack.encode((experiment.train, experiment.inputs), order="deterministic"))
    for source_path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source_path.read_bytes())
    for input_path in (value for value in options.values() if isinstance(value, Path)):
        for path in sorted([input_path, *input_path.glob("*")]):
            if path.is_file():
                digest.update(repr((path.name, path.stat().st_size, path.stat().st_mtime_ns)).encode())
    return digest.hexdigest()
