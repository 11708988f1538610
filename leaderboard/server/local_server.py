"""`easg serve`: the whole site on this machine."""

import shlex
import socket
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.urls import reverse

from evaluation.cache import open_atomic
from leaderboard.accounts.organisers import build_setup_url
from leaderboard.accounts.teams import get_or_create_demo_token
from leaderboard.boards.downloads import load_example_file
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_unarchived_boards
from leaderboard.core.worker_notification import wait_for_pending_notifications
from leaderboard.importer.board_upgrades import upgrade_boards
from leaderboard.importer.public_splits import ensure_data_imported, import_initial_source
from leaderboard.operations.upgrades import upgrade_database
from leaderboard.server.supervisor import Supervisor
from leaderboard.settings.environment import CLI_COMMAND, ensure_private_file


def run_local_server(listener: socket.socket, data_directory: Path | None) -> None:
    """Migrate, import `data_directory` into a site without real data, and serve on `listener`."""
    # The broker file holds only notifications, and a crash may have corrupted it.
    for path in settings.HOME_DIRECTORY.glob("broker.sqlite3*"):
        path.unlink()
    ensure_private_file("broker.sqlite3")
    upgrade_database()
    if data_directory is not None:
        print(f"Reading {data_directory}.", flush=True)
        if not import_initial_source(data_directory):
            print(
                f"The site keeps its imported data, which differs from {data_directory}. To replace it, run: "
                f"{CLI_COMMAND} manage import_data --data {shlex.quote(str(data_directory))}",
                flush=True,
            )
    ensure_data_imported()
    upgrade_boards()
    startup_message = _format_startup_message(f"http://127.0.0.1:{listener.getsockname()[1]}")
    # Neither a thread nor a connection survives a fork.
    wait_for_pending_notifications()
    connections.close_all()

    def run_web() -> None:
        from leaderboard.server import web

        web.run_web_server(listener)

    def run_worker() -> None:
        listener.close()
        call_command("worker")

    def run_sweeper() -> None:
        listener.close()
        call_command("sweeper")

    with Supervisor({"web": run_web, "worker": run_worker, "sweeper": run_sweeper}) as supervisor:
        print(startup_message, flush=True)
        supervisor.supervise_services()


def _format_startup_message(url: str) -> str:
    boards = get_unarchived_boards()
    lines = [
        "",
        f"EASG Leaderboard is at {url}/",
        f"Its state is kept in {settings.HOME_DIRECTORY}. Ctrl-C stops it.",
    ]
    if setup_url := build_setup_url(settings.SITE_URL):
        lines += [
            "",
            "To become its first organiser, open this link and choose a password:",
            f"  {setup_url}",
        ]
    if sample_board := next((board for board in boards if board.is_synthetic), None):
        download_hint = f"To load the real annotations, restart with: {CLI_COMMAND} serve --download"
        lines += ["", f"The data is a made-up sample. {download_hint}"]
        if token := get_or_create_demo_token():
            lines += [
                f"The demo team's token is {token}",
                "Submit a ready file with:",
                f"  {_prepare_curl_example(sample_board, token)}",
            ]
    return "\n".join([*lines, ""])


def _prepare_curl_example(board: Board, token: str) -> str:
    example = load_example_file(board)
    path = settings.HOME_DIRECTORY / example.name
    with open_atomic(path) as file:
        file.write(example.content)
    # curl reads commas and semicolons in a bare file name as its own syntax.
    quoted_path = '"{}"'.format(str(path).replace("\\", "\\\\").replace('"', '\\"'))
    field = f"file=@{quoted_path if set(str(path)) & set(',;') else path}"
    url = settings.SITE_URL + reverse("api:upload", args=[board.track, board.split])
    return shlex.join(["curl", "-H", f"Authorization: Bearer {token}", "-F", "method=Demo", "-F", field, url])
