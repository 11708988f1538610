"""Forks the services, restarts any that exits, and stops them all when it exits or is killed."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import FrameType
from typing import NoReturn

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
RESTART_DELAY_SECONDS = 1

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, services: Mapping[str, Callable[[], None]]) -> None:
        self._services = services
        self._service_names_by_pid: dict[int, str] = {}
        self._stop_request_count = 0
        # Only this process holds the write end, so readers get EOF when it exits, even by SIGKILL.
        self._shutdown_read_fd, self._shutdown_write_fd = os.pipe()

    def __enter__(self) -> Supervisor:
        for signal_number in STOP_SIGNALS:
            if signal_number != signal.SIGHUP or signal.getsignal(signal_number) != signal.SIG_IGN:  # nohup
                signal.signal(signal_number, self._handle_stop_signal)
        for name in self._services:
            self._start_service(name)
        return self

    def __exit__(self, *exception_info: object) -> None:
        if not self._stop_request_count:
            self._handle_stop_signal(signal.SIGTERM, None)
        while self._service_names_by_pid:
            self._wait_for_service_exit()

    @property
    def is_stopping(self) -> bool:
        return self._stop_request_count > 0

    def supervise_services(self) -> None:
        """Restart services that exit, until a stop signal arrives."""
        while self._service_names_by_pid:
            name, status = self._wait_for_service_exit()
            if not self.is_stopping:
                logger.error("restarting", extra={"service": name, "exit": os.waitstatus_to_exitcode(status)})
                time.sleep(RESTART_DELAY_SECONDS)
                self._start_service(name)

    def _wait_for_service_exit(self) -> tuple[str, int]:
        pid, status = os.wait()
        while pid not in self._service_names_by_pid:
            pid, status = os.wait()  # as PID 1 of a container, this process also reaps orphans
        _kill_process_group(pid)
        return self._service_names_by_pid.pop(pid), status

    def _handle_stop_signal(self, signal_number: int, frame: FrameType | None) -> None:
        self._stop_request_count += 1
        if self._stop_request_count == 1:
            os.close(self._shutdown_write_fd)
            with suppress(OSError):
                os.write(2, b"\nStopping after the running work. Press Ctrl-C again to stop at once.\n")
        else:
            for pid in self._service_names_by_pid:
                _kill_process_group(pid)

    def _start_service(self, name: str) -> None:
        sys.stdout.flush()
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        if not self.is_stopping:
            if (pid := os.fork()) == 0:
                self._run_service_in_child(name)
            self._service_names_by_pid[pid] = name
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def _run_service_in_child(self, name: str) -> NoReturn:
        exit_code = 1
        try:
            os.setsid()  # so that only the supervisor receives the terminal's SIGINT
            os.close(self._shutdown_write_fd)
            # The thread inherits the blocked signals, so it cannot receive the service's.
            threading.Thread(target=self._watch_shutdown_pipe, daemon=True).start()
            for signal_number in STOP_SIGNALS:
                signal.signal(signal_number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            self._services[name]()
            exit_code = 0
        except SystemExit as error:
            exit_code = 1 if error.code else 0
        except BaseException:
            logger.exception("crashed", extra={"service": name})
        finally:
            os._exit(exit_code)

    def _watch_shutdown_pipe(self) -> None:
        os.read(self._shutdown_read_fd, 1)
        os.kill(os.getpid(), signal.SIGTERM)


def _kill_process_group(leader_pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader_pid, signal.SIGKILL)
