"""Chooses the one submission that stands for each team, among those that are eligible."""

from typing import NamedTuple

from leaderboard.boards.models import Board
from leaderboard.submissions.eligibility import (
    EligibilityRules,
    Exclusion,
    annotate_exclusions,
    get_final_ranking_rules,
)
from leaderboard.submissions.leaderboard_rows import select_final_scores
from leaderboard.submissions.models import ROW_ORDERING, FinalEntry, LeaderboardRow, Part, Submission


class RankedEntry(NamedTuple):
    submission_id: int
    team_id: int
    score_id: int


def select_ranked_entries(board: Board, rules: EligibilityRules) -> list[RankedEntry]:
    """Return each team's entry on `board` under `rules`, best first: the stored one, or its best live one."""
    if board.revealed_at:
        rows = LeaderboardRow.objects.filter(board=board, part=Part.FINAL, submission__reference=False)
        values = rows.order_by(*ROW_ORDERING).values_list("submission", "submission__team", "score")
        return [RankedEntry(*row) for row in values]
    scored_submissions = Submission.objects.filter(
        scores__edition=rules.get_edition_id(board),
        scores__part=Part.LIVE,
        scores__superseded=False,
        scores__value__isnull=False,
    )
    tie_break_fields = ("pk",) if rules.has_legacy_result else ("created_at", "pk")
    entries_by_team: dict[int, RankedEntry] = {}
    for submission_id, team_id, score_id in (
        annotate_exclusions(scored_submissions, board, rules, part=Part.LIVE)
        .filter(exclusion="")
        .order_by("-scores__value", *tie_break_fields)
        .values_list("pk", "team", "scores__pk")
    ):
        entries_by_team.setdefault(team_id, RankedEntry(submission_id, team_id, score_id))
    return list(entries_by_team.values())


def store_final_entries(board: Board) -> None:
    """Store each team's final entry on the locked, hidden `board`. Nothing replaces it afterwards.

    A banned team, or one with only hidden entries, gets one too, which is ranked if that is reversed.
    """
    submissions = annotate_exclusions(Submission.objects.all(), board, get_final_ranking_rules(board))
    scores = board.edition.scores.filter(
        submission__in=submissions.filter(exclusion__in=("", Exclusion.BANNED, Exclusion.HIDDEN)).values(
            "pk"
        ),
        superseded=False,
        value__isnull=False,
    )
    FinalEntry.objects.bulk_create(
        FinalEntry(
            submission=score.submission,
            board=board,
            team_id=score.submission.team_id,
            arrival_order=score.submission.arrival_order,
        )
        for score in select_final_scores(scores.select_related("submission").defer("metrics", "intervals"))
    )
