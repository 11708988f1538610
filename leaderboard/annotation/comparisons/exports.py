"""Writes the results of a project's comparisons as CSV."""

from evaluation.bootstrap import Interval
from evaluation.reports.escaping import format_spreadsheet_csv
from leaderboard.accounts.models import User
from leaderboard.annotation.comparisons.results import list_comparison_results
from leaderboard.annotation.models import Project
from leaderboard.audit import log

COLUMNS = (
    *("board", "first", "second", "cancelled", "clips", "identical_clips", "votes", "required_votes"),
    *(
        "vote_rate",
        "vote_rate_low",
        "vote_rate_high",
        "majority_rate",
        "majority_rate_low",
        "majority_rate_high",
    ),
)


def export_comparisons_csv(actor: User | None, project: Project) -> str:
    """Return a row for each comparison of `project`, and log the export."""
    rows = [
        [
            *(str(result.board), result.first_name, result.second_name, result.is_cancelled),
            *(result.clip_count, result.identical_clip_count),
            *(result.preference.vote_count, result.required_vote_count),
            *_round_estimate(result.preference.vote_rate, result.preference.vote_interval),
            *_round_estimate(result.preference.majority_rate, result.preference.majority_interval),
        ]
        for result in list_comparison_results(project)
    ]
    log.record_event(actor, "exported blind comparisons", project)
    return format_spreadsheet_csv([list(COLUMNS), *rows])


def _round_estimate(rate: float | None, interval: Interval | None) -> list[float | None]:
    return [None if value is None else round(value, 4) for value in (rate, *(interval or (None, None)))]
