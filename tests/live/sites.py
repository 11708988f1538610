"""Runs a site in subprocesses, and uses it through its commands and its HTTP API."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from tests.live.processes import ManagedProcess, find_free_port, wait_until

EASG_COMMAND = (Path(sys.executable).with_name("easg"),)
FAULTY_SCORER_COMMAND = (sys.executable, Path(__file__).with_name("faulty_scorer.py"))
FASTEST_TRACK = "anticipation-t5"
METRICS_TOKEN = "the-scraper's-token"


class Site:
    """A site under `directory`. `variables`, here and in the methods, are environment variables."""

    def __init__(self, directory, base_command=EASG_COMMAND, **variables):
        directory.mkdir(exist_ok=True)
        self.directory, self.home_directory = directory, directory / "home"
        self.base_command = base_command
        self.processes = []
        self.environment = {
            "EASG_HOME": self.home_directory,
            "EASG_METRICS_TOKEN": METRICS_TOKEN,
            "EASG_WEB_PROCESSES": 1,
            "EASG_WORKER_PROCESSES": 1,
            "NO_PROXY": "*",
        } | variables
        self.http_client = httpx.Client(timeout=60, trust_env=False)
        self.url = None

    def __enter__(self):
        return self

    def __exit__(self, *exception_info):
        self.http_client.close()
        for process in self.processes:
            process.kill()

    def _build_subprocess_options(self, variables):
        overrides = {name: str(value) for name, value in (self.environment | variables).items()}
        return {"cwd": self.directory, "env": os.environ | overrides}

    def run_command(self, *arguments, base_command=None, **variables):
        command = [str(part) for part in (*(base_command or self.base_command), *arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=240, **self._build_subprocess_options(variables)
        )

    def run_management_command(self, *arguments):
        result = self.run_command("manage", *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def run_python(self, code):
        """Run `code` in `easg manage shell`, and return its output parsed as JSON."""
        return json.loads(self.run_management_command("shell", "--verbosity=0", "-c", f"import json\n{code}"))

    def start_process(self, *arguments, base_command=None, **variables):
        command = [*(base_command or self.base_command), *arguments]
        log_path = self.directory / f"{len(self.processes)}.log"
        self.processes.append(ManagedProcess(command, log_path, **self._build_subprocess_options(variables)))
        return self.processes[-1]

    def start_server(self, *arguments, **options):
        process = self.start_process("serve", "--port=0", *arguments, **options)
        self.url = process.wait_until(lambda: re.search(r"is at (\S+)/\n", process.output))[1]
        process.wait_until(self.is_ready)
        return process

    def start_web_process(self, *command, **options):
        port = find_free_port()
        process = self.start_process(
            *(command or ("manage", "web")), "--host=127.0.0.1", f"--port={port}", **options
        )
        self.url = process.url = f"http://127.0.0.1:{port}"
        process.wait_until(self.is_ready)
        return process

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.get_response("/healthz").status_code == 200

    def get_response(self, path, token=None):
        return self.http_client.get(
            self.url + path, headers={"Authorization": f"Bearer {token}"} if token else {}
        )

    def post_submission(self, token, content, track=FASTEST_TRACK, *, url=None, idempotency_key=""):
        return self.http_client.post(
            f"{url or self.url}/api/v1/boards/{track}/sample/submissions/",
            headers={"Authorization": f"Bearer {token}", "Idempotency-Key": idempotency_key},
            data={"method": "Test", "public": "true"},
            files={"file": ("predictions", content)},
        )

    def upload_submission(self, token, content, track=FASTEST_TRACK):
        response = self.post_submission(token, content, track)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def get_submission(self, token, uid):
        return self.get_response(f"/api/v1/submissions/{uid}/", token).json()

    def wait_for_result(self, token, uid):
        def get_finished_submission():
            submission = self.get_submission(token, uid)
            return submission["status"] not in ("queued", "running") and submission

        return wait_until(get_finished_submission, poll_interval_seconds=0.1)

    def upload_and_wait(self, token, content, track=FASTEST_TRACK):
        return self.wait_for_result(token, self.upload_submission(token, content, track))

    def get_leaderboard_rows(self, track=FASTEST_TRACK, token=None):
        return self.get_response(f"/api/v1/boards/{track}/sample/leaderboard/", token).json()["results"]

    def get_quota(self, token, track=FASTEST_TRACK):
        return self.get_response(f"/api/v1/boards/{track}/sample/", token).json()["quota"]

    def get_metric(self, name):
        """Return the value of the metric `easg_<name>`, or None while the site is unavailable."""
        with suppress(httpx.TransportError):
            match = re.search(
                rf"^easg_{re.escape(name)} (\S+)$", self.get_response("/metrics", METRICS_TOKEN).text, re.M
            )
            return match and float(match[1])

    def is_idle(self):
        return all(
            self.get_metric(f'submissions{{status="{status}"}}') == 0 for status in ("queued", "running")
        )
