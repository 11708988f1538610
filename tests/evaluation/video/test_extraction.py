import av
import pytest
from PIL import Image

from evaluation.errors import DataError
from evaluation.video import extraction
from evaluation.video.extraction import extract_frames
from evaluation.video.frame_files import FrameLocation
from tests.evaluation.video.numbered_videos import parse_frame_number, write_numbered_video

FRAME_NUMBERS = (0, 2, 23, 24, 30, 69)


@pytest.fixture
def video_directory(tmp_path):
    (directory := tmp_path / "videos").mkdir()
    write_numbered_video(directory / "a.mp4")
    write_numbered_video(directory / "b.MKV", start_milliseconds=1500, is_variable_rate=True)
    return directory


def list_frames(*uids):
    return [FrameLocation(uid, number) for uid in uids for number in FRAME_NUMBERS]


def read_frame_numbers(directory):
    """Return the number in the pixels of each file in `directory`, by file name."""
    numbers_by_name = {}
    for path in directory.iterdir():
        with Image.open(path) as image:
            numbers_by_name[path.name] = parse_frame_number(image)
    return numbers_by_name


def build_expected_numbers(frames):
    return {frame.file_name: frame.frame_number for frame in frames}


@pytest.mark.parametrize("worker_count", [1, 3])
def test_each_file_has_its_exact_frame(video_directory, tmp_path, worker_count):
    frames = list_frames("b", "a")
    report = extract_frames(frames * 2, video_directory, tmp_path / "frames", worker_count)

    assert (report.written_count, report.existing_count, report.failures) == (12, 0, [])
    assert read_frame_numbers(tmp_path / "frames") == build_expected_numbers(frames)
    assert (tmp_path / "frames" / "a_000023.jpg").is_file()


def test_resume_writes_only_missing_and_truncated_files(video_directory, tmp_path):
    directory, frames = tmp_path / "frames", list_frames("a", "b")
    extract_frames(frames, video_directory, directory)
    (directory / "a_000002.jpg").unlink()
    (directory / "a_000023.jpg").write_bytes(b"")
    (path := directory / "a_000024.jpg").write_bytes(path.read_bytes()[:-50])
    (video_directory / "b.MKV").unlink()

    report = extract_frames(frames, video_directory, directory)

    assert (report.written_count, report.existing_count, report.failures) == (3, 9, [])
    assert read_frame_numbers(directory) == build_expected_numbers(frames)


def test_write_error_leaves_only_complete_files(video_directory, tmp_path, monkeypatch):
    encode_jpeg = extraction.encode_jpeg

    def fail_on_frame_24(image):
        if parse_frame_number(image) == 24:
            raise OSError("No space left on device")
        return encode_jpeg(image)

    monkeypatch.setattr(extraction, "encode_jpeg", fail_on_frame_24)
    with pytest.raises(OSError, match="No space left"):
        extract_frames(list_frames("a"), video_directory, tmp_path / "frames")

    assert read_frame_numbers(tmp_path / "frames") == build_expected_numbers(list_frames("a")[:3])


def test_failures_are_listed_and_other_frames_are_extracted(video_directory, tmp_path):
    (video_directory / "empty.mp4").touch()
    write_numbered_video(video_directory / "short.mp4", 25)
    frames = [*list_frames("a", "absent", "empty", "short", "../videos/a"), FrameLocation("a", -1)]

    report = extract_frames(frames, video_directory, tmp_path / "frames")

    assert [(failure.message.split(":")[0], len(failure.frames)) for failure in report.failures] == [
        ("../videos/a.mp4 does not exist.", 6),
        ("a.mp4 has no frame -1", 1),
        ("absent.mp4 does not exist.", 6),
        ("empty.mp4 is incomplete, or is not an MP4, MOV, MKV, WebM, TS or AVI video.", 6),
        ("short.mp4 has no frame 30", 2),
    ]
    expected_frames = list_frames("a") + list_frames("short")[:4]
    assert read_frame_numbers(tmp_path / "frames") == build_expected_numbers(expected_frames)
    assert report.written_count == len(expected_frames)


def test_damaged_key_frame_loses_only_its_group_of_pictures(video_directory, tmp_path):
    path = video_directory / "a.mp4"
    with av.open(path) as container:
        packet = [packet for packet in container.demux(video=0) if packet.is_keyframe][1]
        position, size = packet.pos, packet.size
    with path.open("r+b") as file:
        file.seek(position)
        file.write(b"\xff" * size)

    (failure,) = extract_frames(list_frames("a"), video_directory, tmp_path / "frames").failures

    assert "a.mp4 is damaged" in failure.message
    assert [frame.frame_number for frame in failure.frames] == [24, 30]
    assert sorted(read_frame_numbers(tmp_path / "frames").values()) == [0, 2, 23, 69]


def test_missing_video_directory_is_rejected(tmp_path):
    with pytest.raises(DataError, match="is not a directory"):
        extract_frames(list_frames("a"), tmp_path / "absent", tmp_path / "frames")
