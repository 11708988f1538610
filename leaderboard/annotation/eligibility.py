"""Keeps the teams of a split's annotators off that split's boards.

A split's projects are found from its graph uids, so the rule also holds for an exported and imported file.
"""

from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import Q

from leaderboard.accounts.mailboxes import get_person_keys
from leaderboard.accounts.models import Membership, Team
from leaderboard.annotation.models import Action, Member, Project
from leaderboard.boards.models import Board, DatasetVersion
from leaderboard.boards.selectors import get_dataset_boards
from leaderboard.core.exceptions import PermissionDeniedError
from leaderboard.importer.hidden_splits import load_key_rows
from leaderboard.submissions.leaderboard_rows import refresh_team_rows


def reject_annotator_upload(board: Board, team: Team, **_: Any) -> None:
    """Raise PermissionDeniedError if a member of `team` annotated the split of `board`."""
    if reason := get_ineligible_teams(board).get(team.pk):
        raise PermissionDeniedError(reason)


def get_ineligible_teams(board: Board, **_: Any) -> dict[int, str]:
    """Return, by team id, the reason of each team that has had an annotator of the split of `board`."""
    annotators = Member.objects.exclude(first_claimed_at=None)
    if not board.hidden or not annotators.exists():
        return {}
    reason = (
        f"A current or former member of this team annotated the split “{board.split}”, "
        "so the team cannot enter that split's boards."
    )
    split_annotators = annotators.filter(project__in=find_source_projects(board))
    return dict.fromkeys(_find_team_ids(list(split_annotators)), reason)


def record_first_claim(member: Member, now: datetime) -> None:
    """Make `member` an annotator from `now`, and update the rankings of a split that is published already."""
    member.first_claimed_at = now
    member.save(update_fields=["first_claimed_at"])
    for team in Team.objects.filter(pk__in=_find_team_ids([member])):
        refresh_team_rows(team)


def find_source_projects(board: Board) -> frozenset[int]:
    """Return the ids of the projects that have a graph in any board of the hidden split of `board`."""
    versions = DatasetVersion.objects.filter(
        kind=DatasetVersion.Kind.HIDDEN,
        editions__board__in=get_dataset_boards(board.edition.dataset.dataset_spec).filter(split=board.split),
    )
    return frozenset().union(*map(_find_version_projects, set(versions.values_list("file", flat=True))))


# A stored file never changes, and its graphs' actions were created before it. Deletion retains their uids.
@lru_cache(maxsize=256)
def _find_version_projects(key_file_name: str) -> frozenset[int]:
    key_rows = load_key_rows(Board.objects.filter(editions__dataset__file=key_file_name))
    graph_uids = {uid for row in key_rows for uid in row.graph_uids}
    actions = Action.objects.order_by().values_list("uid", "clip__project")
    project_ids = {project_id for uid, project_id in actions if str(uid) in graph_uids}
    # Read after the actions, so that a concurrent deletion cannot hide a project from both queries.
    deleted_projects = Project.objects.exclude(deleted_at=None).values_list("pk", "deleted_graph_uids")
    return frozenset(
        project_ids.union(pk for pk, uids in deleted_projects if not graph_uids.isdisjoint(uids))
    )


def _find_team_ids(annotators: list[Member]) -> set[int]:
    """Return the teams that one of `annotators`, or their mailbox, was on after their first claim."""
    memberships = Membership.objects.filter(
        Q(user__in=[annotator.user_id for annotator in annotators])
        | Q(mailbox_digest__in=[annotator.mailbox_digest for annotator in annotators])
    )
    return {
        membership.team_id
        for membership in memberships
        for annotator in annotators
        if {annotator.user_id, annotator.mailbox_digest}.intersection(get_person_keys(membership))
        and annotator.first_claimed_at
        and (membership.left_at is None or membership.left_at > annotator.first_claimed_at)
    }
