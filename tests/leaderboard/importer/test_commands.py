import csv
import io

import pytest
from django.core.management import CommandError

from leaderboard.boards.models import Board, Frame
from leaderboard.boards.selectors import get_board


def test_import_hidden_supports_dry_run_and_is_idempotent(site, master_path, run_management_command):
    arguments = ("import_hidden", master_path, "--split=test", "--track=easg-cls", "--live-share=0.5")
    output = run_management_command(*arguments, "--dry-run")
    assert all(line in output for line in ("live: ", "final: ", "Skipped, ", "verb juggle"))
    assert not Board.objects.filter(split="test").exists()

    assert run_management_command(*arguments).startswith(output.removesuffix("Dry run: nothing changed.\n"))
    board = get_board("easg-cls", "test")
    assert (board.daily_limit, board.edition.parts) == (3, ["final", "live"])
    key_csv = run_management_command("hidden_key", "easg-cls", "test")
    assert len(list(csv.DictReader(io.StringIO(key_csv)))) == board.edition.sample_count
    assert "Nothing changed" in run_management_command(*arguments)
    with pytest.raises(CommandError, match="another hidden split"):
        run_management_command("import_hidden", master_path, "--split=again", "--track=edge-cls")


def test_import_frames_validates_jpeg_and_is_idempotent(
    site, sample_dataset, tmp_path, run_management_command
):
    graph = sample_dataset.graphs[0]
    (path := tmp_path / graph.id / f"{graph.location.clip_uid}_pnr.jpg").parent.mkdir()
    path.write_bytes(b"<svg>")
    with pytest.raises(CommandError, match="not a JPEG"):
        run_management_command("import_frames", tmp_path)
    path.write_bytes(b"\xff\xd8\xff picture")
    assert "1 are new" in run_management_command("import_frames", tmp_path)
    assert "0 are new" in run_management_command("import_frames", tmp_path)
    assert Frame.objects.get().name == f"{graph.id}/pnr"


def test_write_sample_output_imports_with_hidden_split(db, tmp_path, run_management_command):
    run_management_command("write_sample", tmp_path, "--seed=3")
    run_management_command("import_data", "--data", tmp_path)
    run_management_command("import_hidden", tmp_path / "master.json", "--split=test", "--track=summarization")
    assert get_board("summarization", "test").edition.parts == ["final"]
    with pytest.raises(CommandError, match="not empty"):
        run_management_command("write_sample", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hidden_key edge-cls sample", "public split"),
        ("import_frames missing", "has no frame"),
        ("import_hidden missing.json --split=test --track=sg-cls", "missing.json"),
        ("import_hidden missing.json --split=a/b --track=sg-cls", "letters, digits"),
        ("import_data --data=missing", "missing"),
    ],
)
def test_invalid_arguments_raise_command_error(site, arguments, message, run_management_command):
    with pytest.raises(CommandError, match=message):
        run_management_command(*arguments.split())
