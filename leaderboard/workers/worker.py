"""The Celery worker: a pool of scorer processes, and a thread that limits their memory."""

import gc
import importlib
import logging
import os
import threading
import time
import warnings
from contextlib import suppress
from multiprocessing.sharedctypes import RawValue
from typing import Any

import billiard
import psutil
from billiard.util import get_logger
from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connections

from leaderboard.core.broker import TASK_NAME, app
from leaderboard.core.outages import OUTAGE_ERRORS, run_periodically
from leaderboard.workers.job_runner import JobRunner
from leaderboard.workers.models import Process, generate_process_name
from leaderboard.workers.scorer import Scorer

logger = logging.getLogger(__name__)


def run_worker() -> None:
    """Run until SIGTERM, then finish the running attempts."""
    stop_flag = RawValue("b", 0)
    scorer = Scorer(generate_process_name(), lambda: bool(stop_flag.value))
    job_runner = JobRunner(scorer.worker_name, scorer.is_stopping)

    @app.task(name=TASK_NAME)
    def handle_notification() -> None:
        with suppress(*OUTAGE_ERRORS):  # the scorer's next poll logs it
            scorer.drain_queue()
            job_runner.poll_jobs()

    def start_scorer(**_: Any) -> None:
        # A scorer drains the queue anyway, and its parent's broker connection must not cross the fork.
        settings.BROKER_URL = None
        scorer.start()
        threading.Thread(target=run_periodically, args=(job_runner.poll_jobs, 1), daemon=True).start()

    def stop_scorer(**_: Any) -> None:
        job_runner.suspend_jobs()
        scorer.scoring_lock.acquire()

    def request_stop(**_: Any) -> None:
        stop_flag.value = 1

    def configure_logging(**_: Any) -> None:
        get_logger().propagate = True

    signals.setup_logging.connect(configure_logging, weak=False)
    signals.worker_process_init.connect(start_scorer, weak=False)
    signals.worker_shutting_down.connect(request_stop, weak=False)
    signals.worker_process_shutdown.connect(stop_scorer, weak=False)
    warnings.simplefilter("ignore", SecurityWarning)  # about running as root
    # Celery prints its shutdown message to stdout, and would not stop if the terminal were closed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # Scoring imports it lazily. Before the fork, one import serves all processes and their replacements.
    importlib.import_module("evaluation.submission_reader")
    connections.close_all()
    gc.freeze()
    # The scorers inherit Django's state, the task and `stop_flag`. On macOS billiard defaults to spawn,
    # even with Celery's worker_pool_start_method="fork".
    billiard.set_start_method("fork", force=True)
    worker = app.Worker(
        hostname=scorer.worker_name,
        concurrency=settings.WORKER_PROCESS_COUNT + 1,
        pool_cls="prefork",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    threading.Thread(target=_enforce_memory_limit, daemon=True).start()
    worker.start()
    Process.objects.unregister_process(scorer.worker_name)


def _enforce_memory_limit() -> None:
    """Runs in the parent, because C code that allocates blocks a scorer's threads. Java limits its heap."""
    while True:
        scorers = psutil.Process().children()
        for _ in range(20):
            time.sleep(0.1)
            for scorer in scorers:
                with suppress(psutil.Error):
                    if (resident_mb := scorer.memory_info().rss >> 20) > settings.SCORING_MEMORY_LIMIT_MB:
                        scorer.kill()
                        logger.error(
                            "stopped at the memory limit", extra={"pid": scorer.pid, "mb": resident_mb}
                        )
