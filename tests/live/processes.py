"""Subprocesses for tests, which are stopped by their pids."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

import psutil


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout_seconds=120, poll_interval_seconds=0.05):
    """Poll `condition` and return its first truthy result. Raises TimeoutError."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition is still false after {timeout_seconds} s")
        time.sleep(poll_interval_seconds)
    return result


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class ManagedProcess:
    """A restartable subprocess whose output is appended to `log_path`."""

    def __init__(self, command, log_path, **options):
        self.command, self.log_path, self.popen_options = [str(part) for part in command], log_path, options
        self.start()

    def start(self):
        with self.log_path.open("ab") as log_file:
            self.popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                process_group=0,
                **self.popen_options,
            )
        self.process = psutil.Process(self.popen.pid)

    @property
    def output(self):
        return self.log_path.read_text(errors="replace")

    def wait_until(self, condition):
        def check_condition():
            assert self.popen.poll() is None, f"{self.command} ended:\n{self.output}"
            return condition()

        return wait_until(check_condition)

    def get_process_tree(self):
        try:
            return [self.process, *self.process.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    def stop(self, signal_number=signal.SIGTERM):
        """Signal only the root process, wait for the whole tree, and return the root's exit code."""
        process_tree = self.get_process_tree()
        self.popen.send_signal(signal_number)
        try:
            exit_code = self.popen.wait(90)
            wait_until(lambda: not any(map(is_running, process_tree)), 60)
        finally:
            _kill_processes(process_tree)
        return exit_code

    def kill(self):
        """Kill the whole process tree with SIGKILL."""
        process_tree = self.get_process_tree()
        if process_tree:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
        _kill_processes(process_tree)
        self.popen.wait()
        wait_until(lambda: not any(map(is_running, process_tree)))


def _kill_processes(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
