"""The examples and limits of docs/formats.md."""

import json
from pathlib import Path

import pytest

from evaluation.formats import limits
from evaluation.tracks import TRACKS
from tests.documents import extract_code_blocks, read_doc_page
from tests.evaluation.formats import submission_files

TRACKS_BY_ID_PLACEHOLDER = {
    "<graph id>": "easg-det",
    "<window id>": "anticipation-t5",
    "<clip id>": "summarization",
}


def compute_ranking_score(content, task):
    return submission_files.compute_file_metrics(content, task)[TRACKS[task.inputs.track].ranking_metric]


@pytest.mark.parametrize(
    "block", extract_code_blocks("formats.md", "json"), ids=lambda block: json.loads(block)["track"]
)
def test_json_example_is_scored(block, get_task):
    task = get_task(json.loads(block)["track"])
    assert (
        0
        < compute_ranking_score(submission_files.build_file_from_example(json.loads(block), task), task)
        < 100
    )


@pytest.mark.parametrize(
    "block", extract_code_blocks("formats.md", "csv"), ids=lambda block: block.partition("\n")[0]
)
def test_csv_example_is_scored(block, get_task):
    header, *rows = block.splitlines()
    task = get_task(TRACKS_BY_ID_PLACEHOLDER[rows[0].partition(",")[0]])
    lines = [f"{sample.id},{row.partition(',')[2]}" for sample in task.inputs.samples for row in rows]
    assert 0 < compute_ranking_score("\n".join([header, *lines]).encode(), task) < 100


def test_npz_example_is_scored(generation_task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (block,), arrays = (
        extract_code_blocks("formats.md", "python"),
        submission_files.build_score_arrays(generation_task),
    )
    exec(block, dict(arrays))
    baseline = submission_files.encode_json(submission_files.build_graph_predictions(generation_task, arrays))
    assert submission_files.compute_file_metrics(
        Path("submission.npz").read_bytes(), generation_task
    ) == submission_files.compute_file_metrics(baseline, generation_task)


def test_documented_limits_match_the_constants():
    max_container_count, max_record_count = (
        limits.MAX_VALUE_COUNT // divisor
        for divisor in (limits.VALUES_PER_CONTAINER, limits.VALUES_PER_RECORD)
    )
    for limit in (
        limits.MAX_ARCHIVE_MEMBERS,
        limits.MAX_ARCHIVE_DEPTH,
        limits.MAX_VALUE_COUNT,
        max_container_count,
        max_record_count,
    ):
        assert f"| {limit:,} |" in read_doc_page("formats.md")
