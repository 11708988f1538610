"""Exports a challenge's rankings for its organiser."""

from typing import Any

from evaluation.reports.escaping import escape_latex, format_spreadsheet_csv
from evaluation.reports.latex_tables import join_latex_cells, render_latex_table
from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.ranking import ChallengeRanking, compute_challenge_ranking
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions.exports import EXPORT_FORMATS, ExportFile, render_latex_ranking
from leaderboard.submissions.leaderboard_rows import get_visible_columns
from leaderboard.submissions.models import Submission

SUBMISSION_FIELDS = (
    "method",
    "uid",
    "created_at",
    "public",
    "anonymous",
    "verified",
    "paper_url",
    "code_url",
)


def export_challenge_results(actor: User | None, challenge: Challenge, export_format: str) -> ExportFile:
    """Return the rankings of `challenge` as `csv` or `tex`, and record an audit event for `actor`.

    The CSV names the teams of private and anonymous entries. The LaTeX is for publication, so it does not.
    """
    if export_format not in ("csv", "tex"):
        raise ServiceError(f"A challenge is exported as csv or tex, not “{export_format}”.")
    ranking = compute_challenge_ranking(challenge)
    text = _render_csv(ranking) if export_format == "csv" else _render_latex(challenge, ranking)
    log.record_event(actor, "exported results", challenge, export_format)
    content_type, _ = EXPORT_FORMATS[export_format]
    return ExportFile(
        text.encode(), f"{content_type}; charset=utf-8", f"{challenge.slug}-results.{export_format}"
    )


def _render_csv(ranking: ChallengeRanking) -> str:
    entries = [(each, entry) for each in ranking.board_rankings for entry in each.entries]
    submissions = Submission.objects.select_related("team").in_bulk(
        [entry.submission_id for _, entry in entries]
    )
    overall_rows = {row.entrant_id: row for row in ranking.overall_rows}
    metric_keys = list(dict.fromkeys(key for _, entry in entries for key in entry.metrics or {}))
    table: list[list[Any]] = [
        ["board", "part", "rank", "team", "overall_rank", "mean_rank", *SUBMISSION_FIELDS, *metric_keys]
    ]
    for board_ranking, entry in entries:
        submission = submissions[entry.submission_id]
        overall_row = overall_rows[submission.team_id]
        table.append(
            [
                *(str(entry.board), board_ranking.part, entry.rank, submission.team.name),
                *(overall_row.rank, overall_row.mean_rank),
                *(getattr(submission, name) for name in SUBMISSION_FIELDS),
                *map((entry.metrics or {}).get, metric_keys),
            ]
        )
    return format_spreadsheet_csv(table)


def _render_latex(challenge: Challenge, ranking: ChallengeRanking) -> str:
    tables = [
        render_latex_ranking(
            f"{challenge}: {each.board.track_spec.title} on {each.board.split}.",
            each.board,
            get_visible_columns(each.board, each.part),
            each.entries,
        )
        for each in ranking.board_rankings
    ]
    if len(tables) > 1:
        rows = [
            join_latex_cells([str(row.rank), escape_latex(row.team), f"{row.mean_rank:.2f}"])
            for row in ranking.overall_rows
        ]
        header = join_latex_cells(["Rank", "Team", "Mean rank"])
        tables.insert(0, render_latex_table(f"{challenge}: overall.", "rlr", [header, r"\midrule", *rows]))
    return "\n".join(tables)
