"""Attaches the frames of a hidden board under its secret ids."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from django.core.files import File

from evaluation.errors import MissingExtraError
from evaluation.tracks import TRACKS
from evaluation.video.frame_files import HIDDEN_FRAMES_FILE_NAME, FrameLocation
from evaluation.video.requirements import require_video_extra
from leaderboard.accounts.models import User
from leaderboard.boards.downloads import attach_file
from leaderboard.boards.models import Attachment, Board
from leaderboard.boards.selectors import load_task
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.core.files import discard_unreferenced_files
from leaderboard.importer.hidden_splits import load_board_key_rows
lazy from evaluation.video.extraction import VideoFailure, extract_frames
lazy from evaluation.video.hidden_archive import FrameReader, locate_hidden_frames, write_hidden_archive


def attach_hidden_frames(
    actor: User | None, board: Board, master_path: Path, read_frame: FrameReader
) -> Attachment:
    """Attach the frames of the hidden `board`, which was imported from `master_path`.

    `read_frame` returns a frame as a JPEG or PNG file, or None to publish a blank frame instead.
    Raises ServiceError or DataError.
    """
    return _attach_archive(actor, board, _locate_board_frames(board, master_path), read_frame)


def attach_frames_from_videos(
    actor: User | None,
    board: Board,
    master_path: Path,
    video_directory: Path,
    *,
    frame_directory: Path | None = None,
    allow_missing: bool = False,
) -> tuple[Attachment, list[VideoFailure]]:
    """Extract the frames of the hidden `board` from `video_directory`, attach them, and return the failures.

    `frame_directory` retains the extracted frames under their source names, so that another call resumes.
    A missing or damaged video raises ServiceError, unless `allow_missing` makes its frames blank.
    """
    frames_by_name = _locate_board_frames(board, master_path)
    with TemporaryDirectory() as temporary_directory:
        directory = frame_directory or Path(temporary_directory)
        report = extract_frames(filter(None, frames_by_name.values()), video_directory, directory)
        if report.failures and not (allow_missing and report.written_count + report.existing_count):
            blank_frames_hint = (
                ", or publish blank frames for them: select “Use blank frames for missing videos” in the "
                "console, or run attach_frames with --allow-missing."
            )
            raise ServiceError(
                "".join(f"{failure}\n" for failure in report.failures)
                + "Nothing was attached. Supply these videos"
                + ("." if allow_missing else blank_frames_hint)
            )
        failed_frames = {frame for failure in report.failures for frame in failure.frames}

        def read_frame(frame: FrameLocation) -> bytes | None:
            return None if frame in failed_frames else (directory / frame.file_name).read_bytes()

        return _attach_archive(actor, board, frames_by_name, read_frame), report.failures


def _locate_board_frames(board: Board, master_path: Path) -> dict[str, FrameLocation | None]:
    try:
        require_video_extra("Attaching frames")
    except MissingExtraError as error:
        raise ServiceError(str(error)) from error
    if not board.hidden:
        raise ConflictError(f"{board} is a public split. Teams extract its frames with `easg frames`.")
    task, track = load_task(board.edition), TRACKS[board.track]
    track.locate_frames(task.inputs.samples[0])  # Raises DataError for a track without key frames.
    scored_ids = {
        task.inputs.samples[index].id for labels in task.labels.values() for index in labels.sample_indices
    }
    clips = track.dataset.read_hidden_clips(master_path)
    return locate_hidden_frames(load_board_key_rows(board), clips, scored_ids)


@discard_unreferenced_files()
def _attach_archive(
    actor: User | None,
    board: Board,
    frames_by_name: Mapping[str, FrameLocation | None],
    read_frame: FrameReader,
) -> Attachment:
    with TemporaryFile() as file:
        write_hidden_archive(file, frames_by_name, read_frame)
        return attach_file(actor, board, HIDDEN_FRAMES_FILE_NAME, File(file, HIDDEN_FRAMES_FILE_NAME))
