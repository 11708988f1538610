"""An exclusive lock on the site's home directory. It does not require Django to be set up."""

import fcntl
import os
import time
from pathlib import Path

import psutil

from leaderboard.core.exceptions import StartupError


def lock_home_directory(lock_path: Path) -> None:
    """Lock the file `lock_path` until this process and its forked children exit.

    Raises StartupError if the process that locked it is running. Blocks while only its children hold the
    lock.
    """
    descriptor = os.open(lock_path, os.O_RDWR)
    has_printed_message = False
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            holder_pid = lock_path.read_text()
        if holder_pid and _is_process_running(int(holder_pid)):
            raise StartupError(
                f"Another `easg serve` (process {holder_pid}) is using {lock_path.parent}. "
                "Stop it, or set EASG_HOME to another directory."
            )
        if not has_printed_message:
            print("Waiting for the last server's work to finish.", flush=True)
        has_printed_message = True
        time.sleep(0.1)
    lock_path.write_text(str(os.getpid()))


def _is_process_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
