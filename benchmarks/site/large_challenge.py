"""A challenge on a populated board. Import it lazily, like `database`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db.models import CharField, Min
from django.db.models.functions import Cast
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.organisers import make_organiser
from leaderboard.challenges.models import Challenge, Registration
from leaderboard.submissions.models import Publication, Submission


@contextmanager
def open_challenge(slug: str, submission_id: str) -> Iterator[dict[str, str]]:
    """Enter every team of the board of `submission_id` in a challenge, and yield an organiser's cookies."""
    board = Submission.objects.get(uid=submission_id).board
    submissions = board.submissions.filter(reference=False).order_by()
    submissions.filter(file_sha256="").update(file_sha256=Cast("pk", CharField()))
    Publication.objects.bulk_create(
        Publication(submission_id=pk, starts_at=created_at)
        for pk, created_at in submissions.filter(public=True, publications=None).values_list(
            "pk", "created_at"
        )
    )
    challenge = Challenge.objects.create(
        name=slug,
        slug=slug,
        opens_at=submissions.aggregate(first=Min("created_at"))["first"],
        closes_at=timezone.now() + timedelta(days=1),
        requires_registration=True,
    )
    challenge.boards.add(board)
    Registration.objects.bulk_create(
        Registration(challenge=challenge, team_id=team_id, status=Registration.Status.APPROVED)
        for team_id in submissions.values_list("team", flat=True).distinct()
    )
    client = Client()
    client.force_login(make_organiser("organiser@example.org"))
    try:
        yield {settings.SESSION_COOKIE_NAME: client.cookies[settings.SESSION_COOKIE_NAME].value}
    finally:
        challenge.delete()
