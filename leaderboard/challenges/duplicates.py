"""Finds teams of a challenge that may be the same people, for an organiser to judge."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from django.db.models import Count

from leaderboard.accounts.mailboxes import get_person_keys
from leaderboard.accounts.models import Membership, Team
from leaderboard.challenges.entrants import find_participant_team_ids
from leaderboard.challenges.models import Challenge
from leaderboard.submissions.models import SCORED_OR_PENDING_FILTER, Submission


@dataclass(frozen=True)
class SharedMailbox:
    emails: list[str]
    """Empty if the accounts were deleted."""
    teams: list[Team]


@dataclass(frozen=True)
class IdenticalFiles:
    sha256: str
    submissions: list[Submission]


def find_shared_mailboxes(challenge: Challenge) -> list[SharedMailbox]:
    """Return each mailbox or account that is, or was, on several participating teams of `challenge`."""
    memberships = Membership.objects.filter(team__in=find_participant_team_ids(challenge))
    memberships_by_person: dict[int | str, list[Membership]] = {}
    for membership in memberships.select_related("user", "team").order_by("team_id"):
        for key in get_person_keys(membership):
            memberships_by_person.setdefault(key, []).append(membership)
    groups: list[list[Membership]] = []
    # An account's memberships usually repeat those of its mailbox.
    for group in sorted(memberships_by_person.values(), key=len, reverse=True):
        has_several_teams = len({membership.team_id for membership in group}) > 1
        if has_several_teams and not any(set(group) <= set(larger_group) for larger_group in groups):
            groups.append(group)
    return [
        SharedMailbox(
            sorted({membership.user.email for membership in group} - {""}),
            list(dict.fromkeys(membership.team for membership in group)),
        )
        for group in groups
    ]


def find_identical_files(challenge: Challenge) -> list[IdenticalFiles]:
    """Return each file that several teams uploaded to the boards of `challenge` between its dates."""
    submissions = Submission.objects.filter(
        SCORED_OR_PENDING_FILTER,
        board__challenges=challenge,
        created_at__range=(challenge.opens_at, challenge.closes_at),
        reference=False,
    )
    digests = submissions.order_by().values("file_sha256").annotate(team_count=Count("team", distinct=True))
    duplicates = submissions.filter(file_sha256__in=digests.filter(team_count__gt=1).values("file_sha256"))
    duplicates = duplicates.select_related("team", "board").order_by("file_sha256", "created_at")
    return [
        IdenticalFiles(sha256, list(group))
        for sha256, group in groupby(duplicates, attrgetter("file_sha256"))
    ]
