"""Scores queued submissions without a worker process, for tests and benchmarks."""

import time

from leaderboard.submissions.results import score_submission
from leaderboard.workers import leases


def process_queued_submissions() -> int:
    """Score every queued submission in this process, and return their count. Exceptions propagate."""
    scored_count = 0
    while submission := leases.claim_submission("inline"):
        start_time = time.monotonic()
        leases.complete_attempt(submission, score_submission(submission), time.monotonic() - start_time)
        scored_count += 1
    return scored_count
