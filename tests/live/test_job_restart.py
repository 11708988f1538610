"""A background job in a real `easg serve`, which is killed while the job runs."""

import sqlite3
from contextlib import closing

from evaluation.datasets import DEFAULT_DATASET
from tests.live.sites import Site

ENQUEUE_CODE = """
from leaderboard.workers.jobs import enqueue_job
arguments = {{"dataset_name": "ego4d-easg", "directory": {directory!r}, "invalidate_entries": True}}
print(enqueue_job(None, "import-data", "Import", arguments).pk)
"""


def test_job_survives_a_killed_server(tmp_path):
    DEFAULT_DATASET.write_synthetic_source(tmp_path / "source", 1)

    with Site(tmp_path / "site", EASG_LEASE_SECONDS=10) as site:

        def read_job():
            [path] = (path for path in site.home_directory.glob("*.sqlite3") if path.stem != "broker")
            with closing(sqlite3.connect(path)) as database:
                return database.execute("SELECT status, step, attempt_count FROM workers_job").fetchone()

        server = site.start_server()
        site.run_python(ENQUEUE_CODE.format(directory=str(tmp_path / "source")))
        server.wait_until(lambda: read_job()[1])
        server.kill()
        assert read_job()[0] == "running"
        site.start_server().wait_until(lambda: read_job()[0] in ("succeeded", "failed"))
        assert read_job()[::2] == ("succeeded", 2)
