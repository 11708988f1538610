"""The examples of docs/architecture.md work as it says."""

import re
from pathlib import Path

from baselines import anticipation
from baselines.method import Method
from baselines.runner import run_method
from evaluation.tracks import TRACKS
from leaderboard.boards.selectors import get_board
from leaderboard.importer.public_splits import ensure_data_imported
from leaderboard.workers.inline_scoring import process_queued_submissions

ARCHITECTURE_PATH = Path(__file__).parents[3] / "docs" / "architecture.md"
TRACK_CODE, MODULE_CODE, METHOD_CODE = re.findall(
    r"```python\n(.*?)```", ARCHITECTURE_PATH.read_text(), re.DOTALL
)


def test_a_new_track_gets_a_board_and_leaves_the_others_alone(
    board, create_user, upload_submission, client, monkeypatch
):
    ensure_data_imported()  # Adds the samples of the other datasets.
    user = create_user("Alpha")
    upload_submission(user, board, 0.9)
    submissions_before = list(board.submissions.values())
    exec(TRACK_CODE, namespace := {})
    monkeypatch.setitem(TRACKS, "anticipation-t10", namespace["ANTICIPATION_T10"])
    ensure_data_imported()
    assert (process_queued_submissions(), list(board.submissions.values())) == (0, submissions_before)

    upload_submission(user, get_board("anticipation-t10", "sample"), 1)
    inputs = client.get("/api/v1/boards/anticipation-t10/sample/inputs/").json()
    assert len(inputs["samples"][0]["observed"]) == 10
    assert b"Method 1" in client.get("/boards/anticipation-t10/sample/").content
    assert b"T = 10" in client.get("/").content


def test_a_new_baseline_runs(sample_dataset, get_task, tmp_path, monkeypatch):
    (tmp_path / "most_frequent.py").write_text(MODULE_CODE)
    monkeypatch.setattr(anticipation, "__path__", [*anticipation.__path__, str(tmp_path)])
    method = eval(METHOD_CODE, {"Method": Method, "TRACKS": anticipation.TRACKS})
    inputs = get_task("anticipation-t5").inputs
    lines = run_method(method, sample_dataset, inputs).content.splitlines()[1:-1]
    assert [line.count(b'","') for line in lines] == [5] * len(inputs.samples)
