"""Terminates a process whose scoring hangs, and logs its stack."""

import faulthandler
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exit_on_timeout(timeout_seconds: float, *, stall_timeout_seconds: float) -> Iterator[None]:
    """Exit the process if the block runs longer than `timeout_seconds`.

    If C code blocks every thread, exit after `stall_timeout_seconds`: the heartbeat has stopped too.
    """
    deadline, finished_event = time.monotonic() + timeout_seconds, threading.Event()

    def reset_timer() -> None:
        # faulthandler's timer runs without the GIL, unlike a thread or a signal handler.
        remaining_seconds = min(deadline - time.monotonic(), stall_timeout_seconds)
        faulthandler.dump_traceback_later(max(remaining_seconds, 0.001), exit=True)

    def reset_timer_periodically() -> None:
        while not finished_event.wait(stall_timeout_seconds / 10):
            reset_timer()

    reset_timer()
    thread = threading.Thread(target=reset_timer_periodically, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished_event.set()
        thread.join()
        faulthandler.cancel_dump_traceback_later()
