"""The start-up of `easg serve --data`, without its child processes."""

import shutil
import socket
from unittest.mock import MagicMock

import pytest

from leaderboard.boards.selectors import get_public_dataset_version
from leaderboard.importer.public_splits import import_source
from leaderboard.server import local_server


@pytest.mark.parametrize("source_fixture", ["unmarked_source_directory", "sample_source"])
def test_restart_with_older_data_keeps_the_imported_version(
    site, board, request, source_fixture, tmp_path, monkeypatch, capsys
):
    # Closing the connection would end the test's transaction.
    for name in ("Supervisor", "connections", "upgrade_database"):
        monkeypatch.setattr(local_server, name, MagicMock())
    old_directory = request.getfixturevalue(source_fixture)
    new_directory = shutil.copytree(old_directory, tmp_path / "new")
    with next(new_directory.rglob("*.json")).open("a") as file:
        file.write("\n")
    import_source(old_directory)
    assert import_source(new_directory)
    expected_version = get_public_dataset_version(board.dataset_spec)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        local_server.run_local_server(listener, old_directory)

    assert get_public_dataset_version(board.dataset_spec) == expected_version
    assert f"import_data --data {old_directory}" in capsys.readouterr().out
