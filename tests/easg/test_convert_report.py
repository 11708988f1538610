"""`easg convert text --report`."""

import json
from pathlib import Path

import pytest

ARGUMENTS = ("convert", "text", "replies.json", "--track", "anticipation-t5", "--split", "sample")


@pytest.fixture
def sample_ids(get_task, tmp_path, monkeypatch):
    """The sample ids of `replies.json`, whose first four responses are unparsable."""
    monkeypatch.chdir(tmp_path)
    ids = [sample.id for sample in get_task("anticipation-t5").inputs.samples]
    responses = dict.fromkeys(ids, "C is slicing the leeks.") | dict.fromkeys(ids[:4], "No idea.")
    Path("replies.json").write_text(json.dumps(responses))
    return ids


def test_report_has_each_response_and_its_parse(run_cli, sample_ids):
    stderr = run_cli(*ARGUMENTS, "--report", "report.jsonl").stderr
    assert "4 of the replies could not be read" in stderr
    assert stderr.count("No idea.") == 3
    records = [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()]
    assert [record["id"] for record in records] == sample_ids
    assert records[3:5] == [
        {"id": sample_ids[3], "readable": False, "parse": [], "reply": "No idea."},
        {
            "id": sample_ids[4],
            "readable": True,
            "parse": [["slice", "leek"]],
            "reply": "C is slicing the leeks.",
        },
    ]


@pytest.mark.parametrize("report_name", ["replies.json", "out.json"])
def test_report_does_not_overwrite_input_or_submission(report_name, run_cli, sample_ids):
    assert (
        "would overwrite"
        in run_cli(*ARGUMENTS, "--out", "out.json", "--report", report_name, exit_code=2).stderr
    )
    assert "readable" not in Path(report_name).read_text()
