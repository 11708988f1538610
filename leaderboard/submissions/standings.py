"""Tells a submission's team, for each ranking that it could be in, why it does not count or how it ranks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse

from leaderboard.boards.models import Board
from leaderboard.submissions.eligibility import (
    EligibilityRules,
    Exclusion,
    annotate_exclusions,
    get_ineligible_teams,
)
from leaderboard.submissions.entry_selection import select_ranked_entries
from leaderboard.submissions.models import Submission

WARNED_EXCLUSIONS = (
    Exclusion.NOT_REGISTERED,
    Exclusion.INELIGIBLE_TEAM,
    Exclusion.NO_CODE_LINK,
    Exclusion.OTHER_TEAM,
)
DATE_EXCLUSIONS = (Exclusion.BEFORE_OPENING, Exclusion.AFTER_CLOSE)

type ChallengeRanks = dict[int, tuple[str, int]]
"""(challenge slug, rank) by submission id."""


@dataclass(frozen=True)
class Standing:
    """A submission's state in one challenge, or in the final ranking of a hidden board that is in none."""

    challenge_slug: str | None
    title: str
    exclusion_reason: str = ""
    """Empty if the submission is eligible."""
    is_warning: bool = False
    """The exclusion is not evident from the submission's own state, and is not routine."""
    final_rank: int | None = None
    """Set after the reveal, on its team's final entry."""

    @property
    def message(self) -> str:
        return f"This entry does not count in {self.title}. {self.exclusion_reason}"


def load_standings(submissions: Sequence[Submission]) -> dict[int, list[Standing]]:
    """Return the standings of `submissions` by id. Reference submissions have none."""
    submissions_by_board: dict[Board, list[Submission]] = defaultdict(list)
    for submission in submissions:
        if not submission.reference:
            submissions_by_board[submission.board].append(submission)
    standings: dict[int, list[Standing]] = defaultdict(list)
    for board, board_submissions in submissions_by_board.items():
        queryset = Submission.objects.filter(pk__in=[submission.pk for submission in board_submissions])
        team_ids = {submission.team_id for submission in board_submissions}
        for slug, title, rules in _iter_rankings(board):
            final_entries = select_ranked_entries(board, rules) if board.revealed_at else []
            ranks = {entry.submission_id: rank for rank, entry in enumerate(final_entries, 1)}
            rows = annotate_exclusions(queryset, board, rules, team_ids=team_ids)
            for pk, team_id, exclusion in rows.values_list("pk", "team", "exclusion"):
                if pk in ranks or not exclusion:  # A stored result outlasts later changes of eligibility.
                    standings[pk].append(Standing(slug, title, final_rank=ranks.get(pk)))
                    continue
                reason = str(Exclusion(exclusion).label)
                if exclusion == Exclusion.INELIGIBLE_TEAM:
                    reason = get_ineligible_teams(board).get(team_id, reason)
                elif exclusion == Exclusion.NOT_REGISTERED:
                    url = settings.SITE_URL + reverse("challenge", args=[slug])
                    reason += f" Register, or check the registration's status, at {url}"
                is_warning = exclusion in WARNED_EXCLUSIONS or (board.hidden and exclusion in DATE_EXCLUSIONS)
                standings[pk].append(Standing(slug, title, reason, is_warning))
    return standings


def load_challenge_ranks(board: Board) -> ChallengeRanks | None:
    """Return the ranks on `board` in its challenges, or None if it is in none.

    A submission that several challenges rank has its rank in the one that closes last.
    """
    if not (challenges := list(board.challenges.order_by("closes_at"))):
        return None
    return {
        entry.submission_id: (challenge.slug, rank)
        for challenge in challenges
        for rank, entry in enumerate(select_ranked_entries(board, challenge.load_eligibility_rules()), 1)
    }


def _iter_rankings(board: Board) -> Iterator[tuple[str | None, str, EligibilityRules]]:
    challenges = list(board.challenges.all())
    for challenge in challenges:
        yield challenge.slug, f"“{challenge}”", challenge.load_eligibility_rules()
    if board.hidden and not challenges:
        yield None, "the final ranking", EligibilityRules((board,))
