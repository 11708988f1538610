from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from PIL import Image

from evaluation.errors import DataError
from evaluation.video.frame_store import open_frame_store
from evaluation.video.writing import encode_jpeg

JPEG_BYTES = encode_jpeg(Image.new("RGB", (40, 30), "white"))


def test_directory_archive_and_board_directory_are_equivalent(tmp_path):
    for name in ("frames", "board"):
        (tmp_path / name).mkdir()
    (tmp_path / "frames" / "a.jpg").write_bytes(JPEG_BYTES)
    with ZipFile(tmp_path / "board" / "frames.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("frames/a.jpg", JPEG_BYTES)
        archive.writestr("__MACOSX/frames/._a.jpg", b"resource fork")

    for path in ("frames", "board", "board/frames.zip"):
        with open_frame_store(tmp_path / path) as store:
            assert store.read_bytes("a.jpg") == JPEG_BYTES
            assert store.read_image("a.jpg").size == (40, 30)
            assert store.list_missing_names(["b.jpg", None, "a.jpg", "b.jpg"]) == ["b.jpg"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"<html>", "not a JPEG or PNG"), (JPEG_BYTES[:-30], "(?i)truncated"), (None, "Frames missing")],
    ids=["text", "truncated", "absent"],
)
def test_unreadable_frame_names_file_and_cause(tmp_path, content, message):
    if content:
        (tmp_path / "a.jpg").write_bytes(content)
    with open_frame_store(tmp_path) as store, pytest.raises(DataError, match=message) as error:
        store.read_image("a.jpg")
    assert "a.jpg" in str(error.value)


def test_truncated_archive_is_rejected(tmp_path):
    with ZipFile(path := tmp_path / "frames.zip", "w") as archive:
        archive.writestr("a.jpg", JPEG_BYTES)
    path.write_bytes(path.read_bytes()[:-30])

    with pytest.raises(DataError, match="complete zip archive"), open_frame_store(tmp_path):
        pass
