"""Atomic file downloads."""

import pytest

from evaluation.download import download_file, save_response


def test_keyboard_interrupt_keeps_the_existing_file(tmp_path):
    class InterruptedResponse:
        headers, num_bytes_downloaded = {}, 0

        def iter_bytes(self):
            yield b"new"
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save_response(InterruptedResponse(), tmp_path / "file", None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_redirect_is_followed(start_http_server, tmp_path):
    server = start_http_server(
        lambda request: (200, {}, b"here") if request.path == "/new" else (302, {"Location": "/new"}, b"")
    )
    download_file(f"{server.url}/old", tmp_path / "file")
    assert (tmp_path / "file").read_text() == "here"
