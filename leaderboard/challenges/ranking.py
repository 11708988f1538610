"""Computes challenge rankings from the publication history, so that they freeze at the closing time."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from operator import itemgetter
from statistics import fmean

from evaluation.tracks.base import MetricColumn
from leaderboard.boards.models import Board
from leaderboard.challenges.models import Challenge
from leaderboard.submissions.eligibility import EligibilityRules
from leaderboard.submissions.entries import ANONYMOUS_TEAM_NAME, SubmissionView, build_ranked_entry
from leaderboard.submissions.entry_selection import select_ranked_entries
from leaderboard.submissions.leaderboard_rows import get_visible_columns
from leaderboard.submissions.models import Score
from leaderboard.submissions.ranking import get_default_part


@dataclass(frozen=True)
class BoardRanking:
    board: Board
    part: str
    entries: list[SubmissionView]
    entry_count: int
    """Over all pages."""
    challenge_closes_at: datetime | None

    @property
    def deadline(self) -> datetime | None:
        """The last time at which the board accepts an upload that counts."""
        return min(filter(None, (self.board.closes_at, self.challenge_closes_at)), default=None)

    @property
    def secondary_column(self) -> MetricColumn | None:
        """The column shown beside the ranking metric, if the track has one and `part` discloses it."""
        key = self.board.track_spec.secondary_metric
        return next(
            (column for column in get_visible_columns(self.board, self.part) if column.key == key), None
        )


@dataclass(frozen=True)
class OverallRankingRow:
    """A team's mean rank. On a board where it has no entry, its rank is the entry count + 1."""

    rank: int
    team: str
    team_id: int | None
    mean_rank: float
    entered_board_count: int
    entrant_id: int
    """The team's id even if it is anonymous. Only the organiser's exports use it."""


@dataclass(frozen=True)
class ChallengeRanking:
    board_rankings: list[BoardRanking]
    overall_rows: list[OverallRankingRow]

    def slice_rows(self, page_number: int, page_size: int) -> ChallengeRanking:
        """Return the same page of every ranking. `page_number` counts from 1."""
        rows = slice((page_number - 1) * page_size, page_number * page_size)
        return ChallengeRanking(
            [replace(ranking, entries=ranking.entries[rows]) for ranking in self.board_rankings],
            self.overall_rows[rows],
        )


def compute_challenge_ranking(challenge: Challenge) -> ChallengeRanking:
    """Return the per-board and overall rankings of `challenge`. The result is cached, so do not modify it."""
    rules = challenge.load_eligibility_rules()
    return _compute_ranking(rules, tuple(board.revision for board in rules.boards))


@lru_cache(maxsize=16)
def _compute_ranking(rules: EligibilityRules, revisions: tuple[int, ...]) -> ChallengeRanking:
    """`revisions` is part of the cache key."""
    rankings = []
    entries_by_team: dict[int, list[SubmissionView]] = defaultdict(list)
    for board in rules.boards:
        ranked_entries = select_ranked_entries(board, rules)
        scores = Score.objects.select_related("submission__team").in_bulk(
            [entry.score_id for entry in ranked_entries]
        )
        entries = []
        for rank, (_, team_id, score_id) in enumerate(ranked_entries, 1):
            entries.append(build_ranked_entry(board, scores[score_id], rank))
            entries_by_team[team_id].append(entries[-1])
        rankings.append(BoardRanking(board, get_default_part(board), entries, len(entries), rules.closes_at))
    for entries in entries_by_team.values():
        _mask_named_entries(entries, rankings)
    return ChallengeRanking(rankings, _compute_overall_ranking(rankings, entries_by_team))


def _mask_named_entries(team_entries: list[SubmissionView], rankings: list[BoardRanking]) -> None:
    """Remove the identity of the named `team_entries` in `rankings` if another of them is anonymous.

    A frozen ranking has such a team if an earlier release let it change one entry after the closing time.
    """
    if not any(entry.anonymous for entry in team_entries):
        return
    for ranking in rankings:
        for entry in team_entries:
            if entry.board == ranking.board and entry.team_id and entry.rank:
                ranking.entries[entry.rank - 1] = SubmissionView(
                    entry.board,
                    rank=entry.rank,
                    metrics=entry.metrics,
                    intervals=entry.intervals,
                    submission_id=entry.submission_id,
                )


def _compute_overall_ranking(
    rankings: list[BoardRanking], entries_by_team: dict[int, list[SubmissionView]]
) -> list[OverallRankingRow]:
    # Boards without entries are excluded from the mean.
    default_ranks = {ranking.board.pk: len(ranking.entries) + 1 for ranking in rankings if ranking.entries}
    mean_ranks = [
        fmean((default_ranks | {entry.board.pk: entry.rank or 0 for entry in entries}).values())
        for entries in entries_by_team.values()
    ]
    rows: list[OverallRankingRow] = []
    for mean_rank, entrant_id in sorted(zip(mean_ranks, entries_by_team, strict=True), key=itemgetter(0)):
        entries = entries_by_team[entrant_id]
        rank = rows[-1].rank if rows and rows[-1].mean_rank == mean_rank else len(rows) + 1
        is_identified = all(entry.team_id for entry in entries)
        team, team_id = (
            (entries[0].team, entries[0].team_id) if is_identified else (ANONYMOUS_TEAM_NAME, None)
        )
        rows.append(OverallRankingRow(rank, team, team_id, mean_rank, len(entries), entrant_id))
    return rows
