import io
import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from evaluation.video.container import VideoError
from evaluation.video.probing import probe_video
from evaluation.video.reading import iter_frames, read_frame
from evaluation.video.writing import encode_jpeg, write_video
from tests.evaluation.video.numbered_videos import (
    HEIGHT,
    WIDTH,
    draw_frame_number,
    parse_frame_number,
    write_numbered_video,
)

VIDEO_VARIANTS = {
    "b-frames.mp4": {},
    "no-b-frames.mp4": {"options": {"bf": "0", "g": "10"}},
    "open-gop.mp4": {"options": {"x264-params": "keyint=22:scenecut=0:bframes=3:b-adapt=0:open-gop=1"}},
    "variable-rate.mp4": {"is_variable_rate": True},
    "late-start.mp4": {"start_milliseconds": 7000},
    "edit-list.mp4": {"start_milliseconds": -400},
    "long-edit-list.mp4": {"start_milliseconds": -1200},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=22:log-level=none:pools=none"}},
    "variable-rate.mkv": {"is_variable_rate": True, "start_milliseconds": 3000},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "24", "cpu-used": "8"}},
    "late-start.ts": {"start_milliseconds": 90_000},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"g": "24"}},
    "name: with 100% é.mp4": {},
}


def decode_sequentially(path):
    with av.open(f"file:{path}") as container:
        return [(frame.time, np.asarray(frame.to_image())) for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", VIDEO_VARIANTS)
def test_frames_equal_sequential_decode(tmp_path, name):
    path = write_numbered_video(tmp_path / name, **VIDEO_VARIANTS[name])
    times, expected_frames = zip(*decode_sequentially(path), strict=True)
    hidden_count = max(0, -VIDEO_VARIANTS[name].get("start_milliseconds", 0) // 40)
    info = probe_video(path)

    assert (info.frame_count, info.width, info.height) == (70 - hidden_count, WIDTH, HEIGHT)
    assert not info.is_truncated
    for number, expected in enumerate(expected_frames):
        image = read_frame(path, number)
        assert parse_frame_number(image) == number + hidden_count
        assert np.array_equal(image, expected)
        assert info.get_seconds(number) == pytest.approx(times[number] - times[0])
        assert info.get_frame_number(round(times[number] - times[0], 3)) == number
    for numbers in (range(info.frame_count), [38, 2, 23, 24, 2, 21]):
        frames = list(iter_frames(path, numbers))
        assert [number for number, _ in frames] == sorted(set(numbers))
        assert all(np.array_equal(image, expected_frames[number]) for number, image in frames)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_frames_are_oriented_for_display(tmp_path, degrees, is_mirrored):
    path = write_numbered_video(
        tmp_path / "a.mp4",
        30,
        configure_stream=lambda stream: stream.set_display_rotation(degrees, hflip=is_mirrored),
    )
    expected = np.rot90(decode_sequentially(path)[27][1], degrees // 90)
    expected = np.fliplr(expected) if is_mirrored else expected

    assert np.array_equal(read_frame(path, 27), expected)
    assert (probe_video(path).height, probe_video(path).width) == expected.shape[:2]


def test_non_square_pixels_are_scaled(tmp_path):
    def set_aspect_ratio(stream):
        stream.cctx.sample_aspect_ratio = Fraction(3, 2)

    path = write_numbered_video(tmp_path / "a.mp4", 3, configure_stream=set_aspect_ratio)
    assert read_frame(path, 1).size == (WIDTH * 3 // 2, HEIGHT)


def test_seconds_map_to_displayed_frame(tmp_path):
    info = probe_video(write_numbered_video(tmp_path / "a.mp4", 50, start_milliseconds=7000))

    assert (info.duration_seconds, info.frame_rate) == pytest.approx((2, 25))
    assert [info.get_frame_number(seconds) for seconds in (0, 0.03, 0.04, 1.99, 2)] == [0, 0, 1, 49, 49]
    for seconds in (-0.1, 2.1, float("nan")):
        with pytest.raises(VideoError, match=r"its duration is 2\.000 s"):
            info.get_frame_number(seconds)
    for number in (-1, 50):
        with pytest.raises(VideoError, match=f"a.mp4 has no frame {number}: its frames are 0 to 49"):
            read_frame(info.path, number)


def test_probe_follows_replaced_file(tmp_path):
    assert probe_video(write_numbered_video(tmp_path / "a.mp4", 5)).frame_count == 5
    assert probe_video(write_numbered_video(tmp_path / "a.mp4", 9)).frame_count == 9


def list_packet_ranges(path, only_key_frames=False):
    with av.open(str(path)) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
    return [(packet.pos, packet.size) for packet in packets if packet.is_keyframe or not only_key_frames]


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.mp4"])
def test_damage_affects_only_dependent_frames(tmp_path, name):
    path = write_numbered_video(tmp_path / "a.mp4", **VIDEO_VARIANTS[name])
    position, size = list_packet_ranges(path, only_key_frames=True)[1]
    data = bytearray(path.read_bytes())
    data[position + size // 2 : position + size] = b"\xff" * (size - size // 2)
    path.write_bytes(data)

    assert [parse_frame_number(image) for _, image in iter_frames(path, [3, 60])] == [3, 60]
    with pytest.raises(VideoError, match=r"a\.mp4 is damaged"):
        read_frame(path, 30)


def test_truncated_video_keeps_exact_frame_numbers(tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4", container_options={"movflags": "faststart"})
    data = path.read_bytes()
    for position, size in list_packet_ranges(path)[33:38]:
        path.write_bytes(data[: position + size // 2])
        info = probe_video(path)

        assert info.is_truncated
        assert 28 < info.frame_count < 38
        frames = iter_frames(path, range(info.frame_count))
        assert [parse_frame_number(image) for _, image in frames] == list(range(info.frame_count))
        with pytest.raises(VideoError, match="is truncated and has no frame 50"):
            read_frame(path, 50)


def test_unreadable_files_name_the_cause(tmp_path):
    video_data = write_numbered_video(tmp_path / "a.mp4", 5).read_bytes()
    with pytest.raises(VideoError, match=r"b\.mp4 does not exist"):
        probe_video(tmp_path / "b.mp4")
    audio = io.BytesIO()
    with wave.open(audio, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(1600))
    playlist = b"ffconcat version 1.0\nfile a.mp4\n"
    for data in (b"", b"<html>", video_data[: len(video_data) // 2], audio.getvalue(), playlist):
        (tmp_path / "b.mp4").write_bytes(data)
        with pytest.raises(VideoError, match=r"b\.mp4 (is incomplete|has no decodable)"):
            probe_video(tmp_path / "b.mp4")


def test_written_video_round_trips(tmp_path):
    images = [Image.fromarray(draw_frame_number(number)) for number in range(3)]
    write_video(tmp_path / "a.mp4", [images[0], images[1], images[1], images[2]], 30000 / 1001)

    frames = iter_frames(tmp_path / "a.mp4", range(4))
    assert [parse_frame_number(image) for _, image in frames] == [0, 1, 1, 2]
    assert probe_video(tmp_path / "a.mp4").frame_rate == pytest.approx(29.97, abs=0.01)
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_jpeg_has_no_metadata():
    image = Image.new("RGB", (8, 8))
    image.info["comment"] = b"clip-uid"

    assert b"clip-uid" not in encode_jpeg(image)
    assert image.info == {"comment": b"clip-uid"}
