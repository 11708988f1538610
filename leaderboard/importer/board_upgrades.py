"""Updates stored boards at start-up, for a release that adds metrics or changes the ranking rules."""

from django.db import transaction

from evaluation.serialization import encode_task
from evaluation.tracks import TRACKS, build_task
from leaderboard.boards.downloads import build_task_downloads
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_all_boards, load_dataset, load_task
from leaderboard.core.files import discard_unreferenced_files, store_bytes
from leaderboard.importer.editions import update_edition_files
from leaderboard.submissions import leaderboard_rows, rescoring


def upgrade_boards() -> None:
    """Rebuild outdated rows and task files, and queue the scores that lack metrics.

    Entries keep their ranks throughout. An interrupted call is completed by the next one.
    """
    for board in get_all_boards().filter(track__in=TRACKS):
        if board.rows_fingerprint != leaderboard_rows.compute_rows_fingerprint(board):
            if board.hidden:
                leaderboard_rows.rebuild_board_rows(board)
            else:  # A release can change the track's threshold.
                rescoring.apply_review_threshold(board)
        if board.has_current_protocol:
            if board.edition.statistics_version < board.track_spec.statistics_version:
                _upgrade_edition(board)
            rescoring.rescore_outdated_submissions(board)


@discard_unreferenced_files()
def _upgrade_edition(board: Board) -> None:
    edition = board.edition
    if board.hidden:  # The task file is the only stored form of a hidden split's annotations.
        task, task_file_name, downloads = load_task(edition), edition.task_file.name, []
    else:
        task = build_task(TRACKS[board.track], load_dataset(edition.dataset), board.split)
        task_file_name, downloads = store_bytes("datasets", encode_task(task)), build_task_downloads(task)
    with transaction.atomic():
        board.lock_and_bump_revision()
        if board.current_id == edition.pk:  # A concurrent import may have replaced the edition.
            update_edition_files(board, task, task_file_name, downloads)
