"""Fuzzes the readers with seeded mutations. Not part of the test suite.

    python -m tests.fuzz.readers OUTPUT_DIRECTORY --runs 100000 --seed 0

Any file must give either predictions that can be scored, or well-formed validation errors. Each input that
does not is saved in OUTPUT_DIRECTORY. The search is not coverage-guided: atheris has no Python 3.15 build.
"""

import gzip
import io
import json
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from random import Random

import click
import pandas as pd

from evaluation.convert.responses import convert_responses
from evaluation.datasets.ego4d_easg.master_file import read_master_file
from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset, write_synthetic_master_file
from evaluation.errors import DataError, InvalidSubmissionError
from evaluation.scoring import score_predictions
from evaluation.submission_reader import inspect_submission, read_submission
from evaluation.tracks import TRACKS, build_task
from tests.evaluation.formats import submission_files, table_files
from tests.evaluation.tracks.detection.candidate_factories import build_perfect_candidates

SUBMISSION_FORMATS = {name: track.submission_format for name, track in TRACKS.items()}
MUTATION_TOKENS = [
    *(b"null", b"true", b"[]", b"{}", b"-1", b"1e999", b"0", b'"0"', b'""', b'"id"', b'"data"', b'"index"'),
    *(b"\0", b"\xff\xff\xff\x7f", b"\xef\xbb\xbf", b"\\ud800", b"\n", b",", b"```", b"9" * 12),
]

with tempfile.TemporaryDirectory() as directory:
    write_synthetic_dataset(Path(directory))
    SAMPLE_DATASET = read_source(Path(directory))
    write_synthetic_master_file(master_path := Path(directory) / "master.json", clip_count=1)
    MASTER_CLIPS = {
        uid: clip | {"graphs": clip["graphs"][:2]}
        for uid, clip in json.loads(master_path.read_bytes()).items()
    }
GENERATION_TASK, ANTICIPATION_TASK, SUMMARIZATION_TASK = TASKS = [
    submission_files.subsample_task(build_task(TRACKS[name], SAMPLE_DATASET, "sample"), 2)
    for name in ("easg-cls", "anticipation-t5", "summarization")
]
DETECTION_TASK = submission_files.subsample_task(build_task(TRACKS["easg-det"], SAMPLE_DATASET, "sample"), 2)
NPY_MEMBERS = {
    f"{name}.npy": submission_files.encode_npy(array)
    for name, array in submission_files.build_score_arrays(GENERATION_TASK).items()
}
NPY_MEMBERS |= {
    "logits.npy": submission_files.encode_npy(True),
    "split.npy": submission_files.encode_npy("sample"),
}


SUMMARY_TABLE = pd.DataFrame(
    submission_files.build_predictions(SUMMARIZATION_TASK).items(), columns=["id", "summary"]
)
with zipfile.ZipFile(io.BytesIO(table_files.encode_workbook(SUMMARY_TABLE))) as archive:
    WORKBOOK_MEMBERS = {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


def build_zip_wrapper(members, name):
    """Return a function that zips its input as the member `name`, since a mutated zip fails its checksum."""
    return lambda data: submission_files.encode_zip(members | {name: data}, 0)


def read_and_score_file(file, task):
    predictions, reader_warnings = read_submission(
        file, task.inputs, lambda: (other.inputs for other in TASKS)
    )
    assert all(warning.isprintable() for warning in reader_warnings)
    SUBMISSION_FORMATS[task.inputs.track].serialize_predictions(predictions, task.inputs)
    if task is not SUMMARIZATION_TASK:  # Java would dominate the run time.
        score_predictions(predictions, task)


def convert_response_file(file, task):
    predictions, _ = convert_responses(file, task.inputs)
    content = SUBMISSION_FORMATS[task.inputs.track].serialize_predictions(predictions, task.inputs).content
    try:
        read_submission(io.BytesIO(content), task.inputs)
    except InvalidSubmissionError as error:
        raise AssertionError(f"converted to an invalid file: {error}") from None


def read_master_content(file, task):
    with tempfile.NamedTemporaryFile() as master_file:
        master_file.write(file.read())
        master_file.flush()
        read_master_file(Path(master_file.name))


FUZZ_TARGETS = [
    *((read_and_score_file, task, bytes) for task in TASKS),
    *((convert_response_file, task, bytes) for task in TASKS),
    *((read_and_score_file, GENERATION_TASK, build_zip_wrapper(NPY_MEMBERS, name)) for name in NPY_MEMBERS),
    *(
        (read_and_score_file, SUMMARIZATION_TASK, build_zip_wrapper(WORKBOOK_MEMBERS, name))
        for name in WORKBOOK_MEMBERS
    ),
    (read_and_score_file, DETECTION_TASK, bytes),
    (read_master_content, None, bytes),
    (lambda file, task: inspect_submission(file), GENERATION_TASK, bytes),
]
"""(function, task, wrapper). Each seed input has an index into this list."""


def iter_seed_inputs():
    for index, task in enumerate(TASKS):
        predictions = submission_files.build_predictions(task)
        json_content = submission_files.encode_json(predictions, track=task.inputs.track)
        records = [{"id": key, "prediction": value} for key, value in predictions.items()]
        yield index, json_content
        yield index, SUBMISSION_FORMATS[task.inputs.track].build_example_file(task.inputs).content
        yield index, json.dumps(records).encode("utf-16")
        yield index, "\n".join(map(json.dumps, records)).encode()
        yield index, gzip.compress(submission_files.encode_tar({"run/a.json": json_content}))
        yield index, submission_files.encode_tar({"run/a.json": json_content})[:4096]
        yield index, submission_files.encode_zip({"run/a.json": json_content, "README": b"text"})
        table = pd.DataFrame(records)
        for orient in ("columns", "index", "split", "table", "values"):
            yield index, table.to_json(orient=orient).encode()
        yield index, table.set_index("id").to_csv().encode()
        for compression in (None, "snappy"):
            yield index, table_files.encode_parquet(table, compression=compression)
        response = (
            "Graph 1: CW - verb - take; take - dobj - onion, take - with - left hand.\n2. pick up knife"
        )
        yield (
            3 + index,
            submission_files.encode_json(
                dict(zip(predictions, [response, [["cut", "dobj", "onion"]]], strict=True))
            ),
        )
    yield (
        0,
        submission_files.encode_json(submission_files.build_graph_predictions(GENERATION_TASK), logits=True),
    )
    yield 0, submission_files.encode_zip(NPY_MEMBERS)
    rows = "".join(
        f'{sample.id};{rank};cut;"a b"\r\n' for sample in ANTICIPATION_TASK.inputs.samples for rank in (1, 2)
    )
    yield 1, f"Run 1\r\nID;Rank;Verb;Noun\r\n{rows}".encode()
    yield (
        2,
        (
            "id,summary\n" + "".join(f'{clip.id},"A, é"\n' for clip in SUMMARIZATION_TASK.inputs.samples)
        ).encode("cp1252"),
    )
    yield from enumerate([*NPY_MEMBERS.values(), *WORKBOOK_MEMBERS.values()], 6)
    yield 0, table_files.encode_safetensors(submission_files.build_score_arrays(GENERATION_TASK), logits="0")
    yield 2, table_files.encode_workbook(SUMMARY_TABLE)
    candidates = build_perfect_candidates(DETECTION_TASK)
    table = pd.DataFrame(
        {"id": key, "score": 1} | item for key, items in candidates.items() for item in items
    )
    for content in (
        submission_files.encode_json(candidates),
        table.to_csv().encode(),
        table.to_json().encode(),
    ):
        yield len(FUZZ_TARGETS) - 3, content
    yield len(FUZZ_TARGETS) - 2, json.dumps(MASTER_CLIPS).encode()
    yield len(FUZZ_TARGETS) - 1, submission_files.encode_zip(NPY_MEMBERS)


def mutate_bytes(rng, content):
    """Return `content` with one to three edits, mostly near its start or end, where the metadata is."""
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        offset = rng.randrange(rng.choice([min(len(data), 400), len(data)]) + 1)
        start = rng.choice([offset, len(data) - offset])
        token = rng.choice([rng.randbytes(1), rng.choice(MUTATION_TOKENS), data[offset : offset + 20]])
        data[start : start + rng.choice([len(token), len(token), 0, rng.randrange(20)])] = token
    return bytes(data)


def mutate_json_value(rng, value):
    """Return `value` with one nested value replaced, so that the file passes the syntax check."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.2:
        return rng.choice(
            [None, True, -1, 0.5, "", "id", "[1]", [], {}, [value], {"id": value}, {"data": value}]
        )
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = mutate_json_value(rng, value[key])
    return value


def mutate_content(rng, content):
    try:
        value = json.loads(content)
    except ValueError:
        return mutate_bytes(rng, content)
    return (
        mutate_bytes(rng, content)
        if rng.random() < 0.3
        else json.dumps(mutate_json_value(rng, value)).encode()
    )


def run_fuzz_input(target_index, content):
    """Return "accepted" or "rejected". Any exception is a failure."""
    target, task, wrap_content = FUZZ_TARGETS[target_index]
    try:
        target(io.BytesIO(wrap_content(content)), task)
    except InvalidSubmissionError as error:
        submission_files.assert_well_formed(error)
    except DataError:
        assert target is read_master_content
    else:
        return "accepted"
    return "rejected"


@click.command()
@click.argument("output_directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--runs", "run_count", default=10_000)
@click.option("--seed", default=0)
def fuzz_readers(output_directory, run_count, seed):
    warnings.simplefilter("error")
    output_directory.mkdir(parents=True, exist_ok=True)
    rng, seed_inputs, outcome_counts = Random(seed), list(iter_seed_inputs()), Counter()
    for run_index in range(run_count):
        target_index, content = rng.choice(seed_inputs)
        content = mutate_content(rng, content)
        path = output_directory / f"run-{run_index}-target-{target_index}"
        path.write_bytes(content)  # Remains if a native library aborts the process.
        try:
            outcome_counts[run_fuzz_input(target_index, content)] += 1
        except Exception:
            outcome_counts["failed"] += 1
            click.echo(f"{path}:\n{traceback.format_exc(-2)}")
        else:
            path.unlink()
    click.echo(dict(outcome_counts))
    raise SystemExit(bool(outcome_counts["failed"]))


if __name__ == "__main__":
    fuzz_readers()
