"""Access control for submissions."""

from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.core.files import File
from django.db.models import QuerySet

from leaderboard.accounts.models import Team, User
from leaderboard.accounts.teams import get_user_team
from leaderboard.core.exceptions import NotFoundError, PermissionDeniedError
from leaderboard.submissions.models import Submission
from leaderboard.submissions.publication import PUBLISHED_CONDITIONS, build_submission_filter, is_published

RequestUser = User | AnonymousUser


def is_submission_owner(user: RequestUser, submission: Submission) -> bool:
    """Return whether `user` is on the team of `submission`. Organisers own reference submissions."""
    if submission.reference:
        return user.is_staff
    team = get_user_team(user)
    return team is not None and team.pk == submission.team_id


def can_manage_submission(user: RequestUser, submission: Submission) -> bool:
    """Return whether `user` may read the file, validation errors and error analysis of `submission`."""
    return user.is_staff or is_submission_owner(user, submission)


def open_submission_file(user: RequestUser, submission: Submission) -> File[bytes]:
    """Return the opened file of `submission`. Raises a ServiceError if `user` lacks access or it expired."""
    if not can_manage_submission(user, submission):
        raise PermissionDeniedError("Only the entry's team and the organisers can download its file.")
    if not submission.file:
        raise NotFoundError(
            "This file was never scored, so it has expired or was deleted to make room for newer uploads."
        )
    return submission.file.open()


def get_submission(user: RequestUser, uid: UUID | str) -> Submission:
    """Return the submission `uid`. Raises the same NotFoundError if it is missing or invisible to `user`."""
    submission = _get_submission_queryset().filter(uid=uid).first()
    if submission is None or not (is_published(submission) or can_manage_submission(user, submission)):
        raise NotFoundError("There is no such entry, or it is private. Its team can see it when signed in.")
    return submission


def get_team_submissions(user: RequestUser) -> QuerySet[Submission]:
    """Return the submissions of the team of `user`, or an empty queryset if there is no team."""
    team = get_user_team(user)
    return _get_submission_queryset().filter(team=team) if team else Submission.objects.none()


def get_public_submissions(team: Team) -> QuerySet[Submission]:
    """Return the published, non-anonymous submissions of `team`."""
    published_submissions = _get_submission_queryset().filter(build_submission_filter(PUBLISHED_CONDITIONS))
    return published_submissions.filter(team=team, anonymous=False)


def _get_submission_queryset() -> QuerySet[Submission]:
    return Submission.objects.select_related("team", "board__current__dataset")
