"""Shared fixtures: the synthetic sample, and the real annotations if EASG_DATA is set."""

import os
import threading
import time
from contextlib import ExitStack
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset


@pytest.fixture(scope="session", autouse=True)
def _isolate_environment(tmp_path_factory):
    """Isolate the tests and their subprocesses from the user's cache, credentials and server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EASG_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("EASG_CONFIG", str(tmp_path_factory.mktemp("config")))
        # No client supports this scheme, so a test without a mock server cannot open a connection.
        patch.setenv("EASG_SOURCE_URL", "nowhere://source")
        patch.delenv("EASG_URL", raising=False)
        patch.delenv("EASG_TOKEN", raising=False)
        yield


@pytest.fixture(autouse=True)
def _wait_past_midnight():
    """Daily quotas reset at midnight UTC, so no test starts in the preceding minute."""
    if (seconds_to_midnight := -time.time() % 86400) < 60:
        time.sleep(seconds_to_midnight)


@pytest.fixture
def start_http_server():
    """`start_http_server(handle_request)` returns a loopback server with `.url` and received `.requests`.

    `handle_request(request)` returns (status, headers, body), or None to close the connection. A request has
    `method`, `path`, `headers` and `body`.
    """

    def start_server(handle_request):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = SimpleNamespace(
                    method=self.command, path=self.path, headers=self.headers, body=body
                )
                requests.append(request)
                if response := handle_request(request):
                    status, headers, body = response
                    self.send_response_only(status)
                    for name, value in ({"Content-Length": len(body)} | headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)

    with ExitStack() as stack:
        yield start_server


@pytest.fixture(scope="session")
def sample_source(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sample")
    write_synthetic_dataset(directory)
    return directory


@pytest.fixture(scope="session")
def sample_dataset(sample_source):
    return read_source(sample_source)


@pytest.fixture(scope="session")
def get_sample_dataset(sample_dataset, tmp_path_factory):
    """`get_sample_dataset("ag-sgdet")` returns the synthetic sample of that track's dataset."""
    from evaluation.datasets import DATASETS, DEFAULT_DATASET
    from evaluation.tracks import TRACKS

    @cache
    def load_sample(name):
        if name == DEFAULT_DATASET.name:
            return sample_dataset
        DATASETS[name].write_synthetic_source(directory := tmp_path_factory.mktemp(name))
        return DATASETS[name].read_source(directory)

    return lambda track: load_sample(TRACKS[track].dataset.name)


@pytest.fixture(scope="session")
def get_task(get_sample_dataset):
    """`get_task("edge-cls")` returns that track's task on the sample split."""
    from evaluation.tracks import TRACKS, build_task

    return cache(lambda name: build_task(TRACKS[name], get_sample_dataset(name), "sample"))


@pytest.fixture(scope="session")
def real_source():
    if not os.environ.get("EASG_DATA"):
        pytest.skip("needs the real annotations: set EASG_DATA to a clone of the authors' repository")
    return Path(os.environ["EASG_DATA"]).resolve()


@pytest.fixture(scope="session")
def real_dataset(real_source):
    return read_source(real_source)


@pytest.fixture(scope="session")
def real_cases_directory(real_source):
    directory = real_source.parent / "cases"
    if not (directory / "expected.json").is_file():
        pytest.skip("needs scored submissions in a directory `cases` next to EASG_DATA")
    return directory
