import io
import json
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from PIL import Image

from evaluation.datasets.ego4d_easg.master_file import read_master_file
from evaluation.errors import DataError
from evaluation.hidden.key import HiddenKeyRow
from evaluation.tracks import TRACKS
from evaluation.video.frame_store import BLANK_FRAME_SIZE, decode_image
from evaluation.video.hidden_archive import locate_hidden_frames
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.core.exceptions import ConflictError
from leaderboard.importer import hidden_splits
from leaderboard.importer.hidden_frames import attach_hidden_frames
from tests.evaluation.video.numbered_videos import draw_frame_number, parse_frame_number, write_numbered_video


@pytest.fixture
def overlapping_master_path(master_path, tmp_path):
    """20 clips of 21 actions. Action n has the frames 2n, 2n + 1 and 2n + 2, so POST is the next PRE."""
    clips = dict(list(json.loads(master_path.read_text()).items())[:20])
    for clip in clips.values():
        clip["graphs"] = [
            graph | {"pre": 2 * index, "pnr": 2 * index + 1, "post": 2 * index + 2}
            for index, graph in enumerate(clip["graphs"][:21])
        ]
    (path := tmp_path / "master.json").write_text(json.dumps(clips))
    return path


@pytest.fixture
def window_board(site, overlapping_master_path):
    plan = hidden_splits.plan_hidden_import(overlapping_master_path, "test", ["anticipation-t5"], 0)
    hidden_splits.import_hidden_split(plan)
    return get_board("anticipation-t5", "test")


def encode_frame_with_metadata(frame):
    exif = Image.Exif()
    exif[0x010E] = frame.clip_uid
    image = Image.fromarray(draw_frame_number(frame.frame_number))
    image.save(buffer := io.BytesIO(), "JPEG", exif=exif, comment=frame.clip_uid)
    return buffer.getvalue()


def read_archive_bytes(board):
    with board.attachments.get(name="frames.zip").file.open() as file:
        return file.read()


def read_frame_numbers(board):
    """Return the number in each archived frame, in archive order. None is a blank frame."""
    with ZipFile(io.BytesIO(read_archive_bytes(board))) as archive:
        images = [decode_image(archive.read(name)) for name in archive.namelist()]
    return [None if image.size == BLANK_FRAME_SIZE else parse_frame_number(image) for image in images]


WINDOW_FRAME_NUMBERS = [31, 32, 30, 33, 34, 32, 35, 36, 34, 37, 38, 36, 39, 39, 38]
"""Actions 15 to 19 in name order: PNR, POST, PRE. Frame 40 is the target's PRE."""


def test_archive_reveals_neither_source_nor_target(window_board, overlapping_master_path):
    attach_hidden_frames(None, window_board, overlapping_master_path, encode_frame_with_metadata)

    assert read_frame_numbers(window_board) == WINDOW_FRAME_NUMBERS * 20
    assert b"made-up" not in read_archive_bytes(window_board)
    samples = load_task(window_board.edition).inputs.samples
    expected_names = [
        name
        for sample in samples
        for names in TRACKS["anticipation-t5"].locate_frames(sample).list_file_names()
        for name in names
    ]
    with ZipFile(io.BytesIO(read_archive_bytes(window_board))) as archive:
        assert archive.namelist() == sorted(expected_names)
        assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_command_lists_missing_videos_and_resumes(
    window_board, overlapping_master_path, tmp_path, run_management_command
):
    (directory := tmp_path / "videos").mkdir()
    arguments = ("attach_frames", "anticipation-t5", "test", overlapping_master_path, "--videos", directory)
    arguments += ("--keep-frames", tmp_path / "frames")
    with pytest.raises(CommandError, match="Nothing was attached"):
        run_management_command(*arguments, "--allow-missing")

    video_bytes = write_numbered_video(tmp_path / "source.mp4", 44).read_bytes()
    missing_uid, *uids = read_master_file(overlapping_master_path)
    for uid in uids:
        (directory / f"{uid}.mp4").write_bytes(video_bytes)
    with pytest.raises(CommandError, match=f"^{missing_uid}.mp4 does not exist.*\nNothing was attached"):
        run_management_command(*arguments)
    assert not window_board.attachments.exists()

    run_management_command(*arguments, "--allow-missing")
    assert read_frame_numbers(window_board).count(None) == len(WINDOW_FRAME_NUMBERS)

    for uid in uids:
        (directory / f"{uid}.mp4").replace(directory / f"{missing_uid}.mp4")
    assert "Attached" in run_management_command(*arguments)
    assert read_frame_numbers(window_board) == WINDOW_FRAME_NUMBERS * 20


def test_invalid_inputs_attach_nothing(window_board, board, overlapping_master_path, tmp_path):
    with pytest.raises(ConflictError, match="public split"):
        attach_hidden_frames(None, board, overlapping_master_path, encode_frame_with_metadata)
    with pytest.raises(DataError, match="not a JPEG or PNG"):
        attach_hidden_frames(None, window_board, overlapping_master_path, lambda frame: b"text")
    (other_path := tmp_path / "other.json").write_text(
        overlapping_master_path.read_text().replace("-graph-", "-other-")
    )
    with pytest.raises(DataError, match="last imported from"):
        attach_hidden_frames(None, window_board, other_path, encode_frame_with_metadata)
    assert not Board.objects.filter(attachments__isnull=False).exists()


def test_sample_removed_by_correction_gets_blank_frames():
    row = HiddenKeyRow("sg-cls", "h1", "final", "clip", "video", ("graph",))

    assert locate_hidden_frames([row], {}, scored_ids=()) == dict.fromkeys(
        ["h1_000_pre.jpg", "h1_000_pnr.jpg", "h1_000_post.jpg"]
    )
