import hashlib

import pytest

from evaluation.datasets.ego4d_easg import download
from evaluation.datasets.ego4d_easg.download import download_source, get_source_cache_directory
from evaluation.datasets.ego4d_easg.source import DOWNSTREAM_PATH, SOURCE_FILE_PATHS
from evaluation.download import compute_file_sha256
from evaluation.errors import DataError
from evaluation.local_data import find_board


@pytest.fixture
def mirror_server(start_http_server, sample_source, tmp_path, monkeypatch):
    """Serves the synthetic source files. `faults` maps a path to a replacement response."""
    files = {name: (sample_source / name).read_bytes() for name in SOURCE_FILE_PATHS}
    faults = {}
    server = start_http_server(
        lambda request: faults.get(request.path[1:], (200, {}, files[request.path[1:]]))
    )
    monkeypatch.setenv("EASG_SOURCE_URL", f"{server.url}/")
    monkeypatch.setenv("EASG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        download, "CHECKSUMS", {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    )
    server.faults = faults
    return server


def list_cached_files():
    directory = get_source_cache_directory()
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}


def test_source_is_downloaded_once_into_the_cache(mirror_server, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert download_source() == download_source() == get_source_cache_directory()
    assert list_cached_files() == set(SOURCE_FILE_PATHS)
    assert len(mirror_server.requests) == len(SOURCE_FILE_PATHS)
    output = capsys.readouterr()
    assert (output.out, output.err.count("Downloading")) == ("", len(SOURCE_FILE_PATHS))
    assert find_board("edge-cls", "val").sample_ids


def test_corrupt_file_is_downloaded_again(mirror_server):
    (download_source() / DOWNSTREAM_PATH).write_text("{}")
    download_source()
    assert [request.path for request in mirror_server.requests[len(SOURCE_FILE_PATHS) :]] == [
        f"/{DOWNSTREAM_PATH}"
    ]
    assert (
        compute_file_sha256(get_source_cache_directory() / DOWNSTREAM_PATH)
        == download.CHECKSUMS[DOWNSTREAM_PATH]
    )


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((200, {}, b"<html>Sign in</html>"), "wrong checksum"),
        ((404, {}, b""), "answered 404"),
        ((200, {"Content-Length": 1000}, b"cut short"), "finished files are kept"),
        (None, "Check the connection"),
    ],
)
def test_failed_download_leaves_no_partial_file_and_resumes(mirror_server, response, message):
    mirror_server.faults[DOWNSTREAM_PATH] = response
    with pytest.raises(DataError, match=message):
        download_source()
    assert list_cached_files() == set(SOURCE_FILE_PATHS[: SOURCE_FILE_PATHS.index(DOWNSTREAM_PATH)])
    mirror_server.faults.clear()
    download_source()
    assert list_cached_files() == set(SOURCE_FILE_PATHS)
    assert len(mirror_server.requests) == len(SOURCE_FILE_PATHS) + 1


def test_pinned_checksums_and_size_match_the_real_files(real_source):
    assert {name: compute_file_sha256(real_source / name) for name in SOURCE_FILE_PATHS} == download.CHECKSUMS
    assert round(sum((real_source / name).stat().st_size for name in SOURCE_FILE_PATHS) / 1e6, 1) == 9.2
