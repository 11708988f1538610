"""Restricts each dataset's real data to the users who hold its licence."""

from enum import StrEnum

from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.accounts import mail, rate_limits
from leaderboard.accounts.models import LicenceConfirmation, LicencePolicy, User
from leaderboard.accounts.names import clean_line
from leaderboard.accounts.users import get_active_organisers, lock_user
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError
from leaderboard.core.preconditions import Precondition, require_nothing

MAX_HOLDER_LENGTH = 200


class LicenceStatus(StrEnum):
    UNCONFIRMED = "unconfirmed"
    AWAITING_APPROVAL = "awaiting-approval"
    GRANTED = "granted"


class LicenceRequiredError(PermissionDeniedError):
    def __init__(self, message: str, dataset_spec: AnyDatasetSpec) -> None:
        super().__init__(message)
        self.dataset_spec = dataset_spec


def is_approval_required() -> bool:
    """Return whether a confirmation also needs an organiser's approval."""
    return LicencePolicy.objects.filter(approval_required=True).exists()


def get_licence_path(spec: AnyDatasetSpec) -> str:
    """Return the path of the page that confirms the licence of the dataset `spec`."""
    return reverse("licence", kwargs={"dataset_name": spec.name})


def find_confirmation(user: User, spec: AnyDatasetSpec) -> LicenceConfirmation | None:
    """Return the confirmation of `user` for the dataset `spec`, or None."""
    return user.licence_confirmations.filter(dataset_name=spec.name).first()


def get_licence_status(user: User | AnonymousUser, spec: AnyDatasetSpec) -> LicenceStatus:
    """Return the access of `user` to the real data of the dataset `spec`. Organisers always have access."""
    if not isinstance(user, User) or not user.is_active:
        return LicenceStatus.UNCONFIRMED
    if user.is_staff:
        return LicenceStatus.GRANTED
    if (confirmation := find_confirmation(user, spec)) is None:
        return LicenceStatus.UNCONFIRMED
    if confirmation.approved_at is None and is_approval_required():
        return LicenceStatus.AWAITING_APPROVAL
    return LicenceStatus.GRANTED


def can_read_real_data(user: User | AnonymousUser, spec: AnyDatasetSpec) -> bool:
    """Return whether `user` may read the real data of the dataset `spec`."""
    return get_licence_status(user, spec) is LicenceStatus.GRANTED


def require_licence(user: User | AnonymousUser, spec: AnyDatasetSpec) -> None:
    """Raise LicenceRequiredError unless `user` may read the real data of the dataset `spec`."""
    status = get_licence_status(user, spec)
    if status is LicenceStatus.AWAITING_APPROVAL:
        raise LicenceRequiredError(
            f"Your {spec.licence.name} licence awaits an organiser's approval. "
            "You will get a mail when it is given.",
            spec,
        )
    if status is LicenceStatus.UNCONFIRMED:
        instruction = "Confirm" if user.is_authenticated else "Sign in or send an API token, and confirm"
        raise LicenceRequiredError(
            f"This data is only for holders of the {spec.licence.name} licence. {instruction} that you hold "
            f"it, on the site's page {get_licence_path(spec)}",
            spec,
        )


def confirm_licence(
    user: User, spec: AnyDatasetSpec, holder: str, site_url: str, precondition: Precondition = require_nothing
) -> None:
    """Record that `user` holds the licence of `spec`, signed by `holder`. A repeated call changes nothing.

    If approval is required, the organisers get an email with a link under `site_url`.
    """
    if find_confirmation(user, spec):
        precondition()
        return
    holder = clean_line(holder, "The licence holder", MAX_HOLDER_LENGTH) if holder.strip() else ""
    rate_limits.enforce_licence_confirmation_rate_limit(user)
    with transaction.atomic():
        lock_user(user)
        precondition()
        if find_confirmation(user, spec):
            return
        user.licence_confirmations.create(dataset_name=spec.name, holder=holder)
        # After a withdrawal, only the audit log records who had access and from when.
        log.record_event(user, "confirmed licence", user, f"{spec.name}: {holder}" if holder else spec.name)
    if get_licence_status(user, spec) is LicenceStatus.AWAITING_APPROVAL:
        mail.send_or_defer_email(
            "approval_request",
            get_active_organisers().values_list("email", flat=True),
            applicant=user,
            holder=holder,
            licence=spec.licence,
            link=f"{site_url}{reverse('admin:accounts_user_changelist')}?licence=unapproved",
        )


@transaction.atomic
def withdraw_licence(user: User, spec: AnyDatasetSpec, precondition: Precondition = require_nothing) -> None:
    """Delete the confirmation of `user` for the dataset `spec`, with its approval."""
    lock_user(user)
    # An approval locks only the confirmation's row.
    confirmation = user.licence_confirmations.select_for_update().filter(dataset_name=spec.name).first()
    precondition()
    if confirmation:
        confirmation.delete()
        log.record_event(user, "withdrew licence", user, spec.name)


def grant_licence_access(user: User, spec: AnyDatasetSpec) -> None:
    """Give `user` a confirmed and approved licence of the dataset `spec`. Existing timestamps are kept."""
    confirmation, _ = user.licence_confirmations.get_or_create(dataset_name=spec.name)
    confirmation.approved_at = confirmation.approved_at or timezone.now()
    confirmation.save(update_fields=["approved_at"])


def approve_licence(organiser: User, user: User, spec: AnyDatasetSpec, site_url: str) -> None:
    """Approve the confirmation of `user` for `spec` as `organiser`, and email a link under `site_url`."""
    if (confirmation := find_confirmation(user, spec)) is None:
        raise ConflictError(f"This user has not confirmed that they hold the {spec.licence.name} licence.")
    if confirmation.approved_at is None:
        user.licence_confirmations.filter(pk=confirmation.pk).update(approved_at=timezone.now())
        log.record_event(organiser, "approved licence", user, spec.name)
        mail.send_or_defer_email(
            "approved", [user.email], licence=spec.licence, link=site_url + get_licence_path(spec)
        )


def revoke_approval(organiser: User, user: User, spec: AnyDatasetSpec) -> None:
    """Revoke, as `organiser`, the approval of `user` for the dataset `spec`."""
    if not is_approval_required():
        raise ConflictError(
            "Approval is not required, so revoking it has no effect. Change the licence policy first."
        )
    user.licence_confirmations.filter(dataset_name=spec.name).update(approved_at=None)
    log.record_event(organiser, "revoked licence approval", user, spec.name)
