"""Requeues expired leases, sends notifications and runs the cleanup. It needs no broker."""

import signal
import threading
import time

from django.conf import settings

from leaderboard.accounts import mail
from leaderboard.core.outages import run_periodically
from leaderboard.core.worker_notification import notify_workers
from leaderboard.workers import cleanup, jobs, leases, notifications
from leaderboard.workers.models import Process, generate_process_name


class Sweeper:
    def __init__(self) -> None:
        self.process_name = generate_process_name()
        self._requeue_not_before = 0.0

    def sweep_leases(self) -> None:
        try:
            Process.objects.record_heartbeat(self.process_name, Process.Role.SWEEPER)
            if time.monotonic() >= self._requeue_not_before:
                if leases.requeue_expired_leases():
                    notify_workers()
                jobs.requeue_expired_jobs()
        except Exception:
            # Workers cannot renew leases during a database outage, so delay requeueing until they can.
            self._requeue_not_before = time.monotonic() + settings.LEASE_SECONDS / 2
            raise


def run_sweeper() -> None:
    """Run until SIGTERM. Several sweepers may run at once, and every step is safe to interrupt."""
    stop_signals = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
    # One thread per task, so that a slow mail server or bucket does not delay requeueing.
    sweeper = Sweeper()
    periodic_tasks = (
        (sweeper.sweep_leases, 1),
        (notifications.send_due_notifications, 5),
        (mail.send_deferred_emails, 30),
        (cleanup.run_cleanup, 3600),
    )
    for task, interval_seconds in periodic_tasks:
        threading.Thread(target=run_periodically, args=(task, interval_seconds), daemon=True).start()
    signal.sigwait(stop_signals)
    Process.objects.unregister_process(sweeper.process_name)
