"""Lists the teams that entered a challenge or a board, and their members' addresses."""

from collections import Counter

from django.db.models import Count

from evaluation.reports.escaping import format_spreadsheet_csv
from leaderboard.accounts.models import Membership, User
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.challenges.models import Challenge
from leaderboard.submissions.eligibility import EligibilityRules, Exclusion, annotate_exclusions
from leaderboard.submissions.models import SCORED_OR_PENDING_FILTER, Submission

NON_ENTRY_EXCLUSIONS = (
    Exclusion.REFERENCE,
    Exclusion.BEFORE_OPENING,
    Exclusion.AFTER_CLOSE,
    Exclusion.WITHDRAWN,
    Exclusion.NOT_REGISTERED,
)
"""A submission with another exclusion, such as a private one, still makes its team an entrant."""


def count_entries_by_team(target: Challenge | Board) -> Counter[int]:
    """Return the entry count of each entrant of `target`, by team id. A banned team is no entrant."""
    rules = target.load_eligibility_rules() if isinstance(target, Challenge) else EligibilityRules((target,))
    submissions = Submission.objects.filter(SCORED_OR_PENDING_FILTER, team__banned_at=None)
    entry_counts = Counter[int]()
    for board in rules.boards:
        entries = annotate_exclusions(submissions, board, rules).exclude(exclusion__in=NON_ENTRY_EXCLUSIONS)
        entry_counts.update(dict(entries.order_by().values_list("team").annotate(Count("pk"))))
    return entry_counts


def find_participant_team_ids(challenge: Challenge) -> set[int]:
    """Return the ids of the entrants of `challenge`, and of its pending or approved unbanned teams."""
    registrations = challenge.registrations.filter(team__banned_at=None).exclude(status="rejected")
    return {*count_entries_by_team(challenge), *registrations.values_list("team", flat=True)}


def export_contacts_csv(actor: User | None, target: Challenge | Board) -> str:
    """Return CSV with a row for each current member of each entrant of `target`, and audit it for `actor`."""
    entry_counts = count_entries_by_team(target)
    memberships = Membership.objects.filter(team__in=entry_counts, left_at=None).order_by("team_id", "pk")
    rows = [
        [name, email, is_owner, entry_counts[team_id]]
        for team_id, name, email, is_owner in memberships.values_list(
            "team", "team__name", "user__email", "is_owner"
        )
    ]
    log.record_event(
        actor, "exported contacts", target, f"{len(rows)} addresses of {len(entry_counts)} teams"
    )
    return format_spreadsheet_csv([["team", "email", "is_owner", "entry_count"], *rows])
