from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.models import Board
from leaderboard.importer.hidden_frames import attach_frames_from_videos


class Command(BoardCommand):
    help = "Extract a hidden board's key frames, and attach them under its secret ids as frames.zip."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("master", type=Path, help="the file that the split was imported from")
        parser.add_argument("--videos", type=Path, required=True, help="the directory of <clip uid>.mp4")
        parser.add_argument(
            "--keep-frames",
            type=Path,
            metavar="DIR",
            help="keep the extracted frames here, so that another run resumes. Their names reveal the source",
        )
        parser.add_argument(
            "--allow-missing", action="store_true", help="publish blank frames for missing or damaged videos"
        )

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        attachment, failures = attach_frames_from_videos(
            None,
            board,
            options["master"],
            options["videos"],
            frame_directory=options["keep_frames"],
            allow_missing=options["allow_missing"],
        )
        for failure in failures:
            self.stderr.write(f"{failure} They are blank.")
        self.stdout.write(f"Attached {attachment} ({attachment.size:,} bytes, SHA-256 {attachment.sha256}).")
