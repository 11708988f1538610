"""Keeps a team's public submissions all named or all anonymous in a challenge and on a hidden board.

Those rankings count a team once. If the boards showed it under both identities, the entry that the ranking
omits would be known to belong to one of the named teams.
"""

from collections.abc import Iterator

from django.db.models import Q

from leaderboard.boards.models import DatasetVersion
from leaderboard.submissions.models import Status, Submission


def get_anonymity_conflict(submission: Submission) -> str | None:
    """Return a message if `submission`, when public, gives its team two identities in one ranking."""
    if submission.reference:
        return None
    other_submissions = (
        Submission.objects.filter(
            team=submission.team_id, anonymous=not submission.anonymous, public=True, hidden_reason=""
        )
        .exclude(status__in=(Status.INVALID, Status.CANCELLED), counts_toward_quota=False)
        .exclude(pk=submission.pk)
    )
    for ranking_name, ranking_filter in _iter_rankings(submission):
        if other_submission := other_submissions.filter(ranking_filter).first():
            visibility = "anonymous" if other_submission.anonymous else "named"
            return (
                f"In “{ranking_name}”, a team's public entries must be all named or all anonymous, because "
                f"the ranking would link them. “{other_submission.method}” on {other_submission.board} is "
                f"{visibility}. Make this entry {visibility} too, or unpublish the team's {visibility} "
                "entries there first."
            )
    return None


def _iter_rankings(submission: Submission) -> Iterator[tuple[str, Q]]:
    """Yield the name and the submission filter of each one-entry-per-team ranking of `submission`."""
    board = submission.board
    for challenge in board.challenges.all():
        if board.hidden or challenge.opens_at <= submission.created_at <= challenge.closes_at:
            is_in_period = Q(created_at__range=(challenge.opens_at, challenge.closes_at))
            is_on_hidden_board = Q(board__kind=DatasetVersion.Kind.HIDDEN)
            yield str(challenge), Q(is_on_hidden_board | is_in_period, board__in=challenge.boards.all())
    if board.hidden:
        yield str(board), Q(board=board)
