"""Adds and removes a project's members, and checks membership."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from leaderboard.accounts import users
from leaderboard.accounts.mailboxes import compute_mailbox_digest
from leaderboard.accounts.models import User
from leaderboard.annotation.models import Member, Project
from leaderboard.audit import log
from leaderboard.core.exceptions import NotFoundError


def get_active_members() -> QuerySet[Member]:
    """Return the members who can claim tasks, joined with their projects."""
    return Member.objects.filter(removed_at=None, user__is_active=True).select_related("project")


def get_member(project_name: str, user: User | int) -> Member:
    """Return the membership of `user` in the project `project_name`.

    Raises the same NotFoundError for an unknown project and for a user who is not its member.
    """
    member = get_active_members().filter(project__name=project_name, user=user).first()
    if member is None:
        raise NotFoundError(
            f"You are not a member of an annotation project “{project_name}”. Ask an organiser to add you."
        )
    return member


def get_member_by_email(project: Project, email: str) -> Member:
    """Return the current or removed member of `project` with `email`. Raises ServiceError."""
    member = project.members.filter(user__email__iexact=users.clean_email(email)).first()
    if member is None:
        raise NotFoundError(f"{email} is not a member of “{project}”.")
    return member


def lock_member(member: Member) -> Member:
    """Lock the project of `member`, and return `member` reloaded. Raises NotFoundError if it was removed."""
    member.project.lock_row()
    return get_member(member.project.name, member.user_id)


@transaction.atomic
def add_member(actor: User | None, project: Project, email: str) -> tuple[Member, bool]:
    """Add the user `email` to `project`, creating a verified account if necessary.

    Returns the member, and whether they were not a member before.
    """
    project.lock_row()
    user = users.get_or_create_verified_user(email)
    member, is_created = project.members.get_or_create(
        user=user,
        defaults={
            "mailbox_digest": compute_mailbox_digest(user.email),
            "tasks_until_reference": project.sample_reference_gap(),
        },
    )
    is_added = is_created or member.removed_at is not None
    if is_added:
        member.removed_at = None
        member.save(update_fields=["removed_at"])
        log.record_event(actor, "added an annotator", project, user.email)
    return member, is_added


@transaction.atomic
def remove_member(actor: User | None, member: Member) -> None:
    """Remove `member` from their project and end their leases. Their results and drafts remain."""
    member.project.lock_row()
    if Member.objects.filter(pk=member.pk, removed_at=None).update(removed_at=timezone.now()):
        member.assignments.update(lease_expires_at=None)
        log.record_event(actor, "removed an annotator", member.project, str(member))
