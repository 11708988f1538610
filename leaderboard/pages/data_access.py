"""Determines why a user cannot download a board's data, so that pages show the reason instead of a link."""

from leaderboard.accounts.licence import LicenceStatus, get_licence_status
from leaderboard.boards.downloads import require_download_access
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import PermissionDeniedError
from leaderboard.submissions.access import RequestUser


def get_access_denial_reason(user: RequestUser, board: Board) -> str:
    """Return `unconfirmed`, `awaiting-approval` or `upcoming`, or "" if `user` may download from `board`."""
    try:
        require_download_access(user, board)
    except PermissionDeniedError:
        licence_status = get_licence_status(user, board.dataset_spec)
        return "upcoming" if licence_status is LicenceStatus.GRANTED else licence_status.value
    return ""
