"""Loads each board's labels and starts Java while the queue is empty, so that no upload waits for them."""

import logging

from filelock import FileLock

from evaluation.cache import get_cache_directory
from evaluation.scoring import prepare_scoring
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_unarchived_boards, load_task
from leaderboard.submissions.models import PENDING_STATUSES, Submission

logger = logging.getLogger(__name__)


class BoardPreloader:
    def __init__(self) -> None:
        self._preloaded_edition_ids: set[int | None] = set()

    def preload_boards(self) -> None:
        if self._preloaded_edition_ids.issuperset(
            Board.objects.filter(archived=False).values_list("current", flat=True)
        ):
            return
        for board in get_unarchived_boards():
            if board.current_id in self._preloaded_edition_ids:
                continue
            task = load_task(board.edition)
            # Serialized, so that only one process builds METEOR's table and a core stays free.
            with FileLock(get_cache_directory() / "warming.lock"):
                if Submission.objects.filter(status__in=PENDING_STATUSES).exists():
                    return
                self._preloaded_edition_ids.add(board.current_id)
                prepare_scoring(task)
        logger.debug("warm")
