"""Sends the emails of accounts and teams, and retries those that failed temporarily.

Each recipient gets a separate message, because smtplib raises no error if only some recipients are refused.
"""

import logging
import smtplib
from collections.abc import Iterable
from datetime import timedelta
from email.errors import MessageError
from enum import Enum, auto
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import console
from django.template.loader import render_to_string
from django.utils import timezone

from leaderboard.accounts.models import DeferredEmail, Invitation

RETRY_DELAY = timedelta(minutes=5)
MAX_DEFERRED_EMAIL_AGE = timedelta(days=3)

logger = logging.getLogger(__name__)


class DeliveryStatus(Enum):
    SENT = auto()
    REJECTED = auto()
    """The address is invalid, or the server answered it with a 5xx code. A retry would fail too."""
    DEFERRED = auto()
    """The server answered the recipient or the message with a 4xx code."""
    SERVER_UNAVAILABLE = auto()
    """The connection, the authentication or the sender failed, so every message would fail."""


def send_templated_email(template_name: str, recipients: Iterable[str], **context: Any) -> bool:
    """Render `template_name` with `context`, and send it to `recipients`. The first line is the subject.

    Returns False if no recipient received it, and the caller should retry later. Otherwise the recipients
    that failed temporarily are left to `send_deferred_emails`, so that the others receive no duplicate.
    """
    is_sent, deferred_emails = _send_to_each_recipient(template_name, recipients, context)
    if is_sent:
        DeferredEmail.objects.bulk_create(deferred_emails)
    return is_sent


def send_or_defer_email(template_name: str, recipients: Iterable[str], **context: Any) -> bool:
    """Like `send_templated_email`, for callers that do not retry: every temporary failure is deferred.

    Returns whether any of `recipients` received it now. Deleting the `invitation` in `context`, if there
    is one, cancels the retries.
    """
    is_sent, deferred_emails = _send_to_each_recipient(template_name, recipients, context)
    DeferredEmail.objects.bulk_create(deferred_emails)
    return is_sent


def enqueue_email(template_name: str, recipients: Iterable[str], **context: Any) -> int:
    """Store a message for each of `recipients`, for `send_deferred_emails`, and return their count.

    It contacts no server, so it can share the transaction of the change that it reports. The template gets
    `context` and `site_url`.
    """
    subject, body = _render_email(template_name, context | {"site_url": settings.SITE_URL})
    emails = DeferredEmail.objects.bulk_create(
        DeferredEmail(recipient=recipient, subject=subject, body=body, due_at=timezone.now())
        for recipient in dict.fromkeys(recipients)
    )
    return len(emails)


def deliver_or_defer_message(message: EmailMessage) -> None:
    """Send `message`, which has one recipient. A temporary failure is left to `send_deferred_emails`."""
    if deliver_message(message) not in (DeliveryStatus.SENT, DeliveryStatus.REJECTED):
        _build_deferred_email(message).save()


def send_deferred_emails() -> None:
    """Retry the deferred emails that are due, and delete those older than MAX_DEFERRED_EMAIL_AGE."""
    due_emails = DeferredEmail.objects.filter(due_at__lte=timezone.now())
    for email in due_emails.order_by("due_at", "pk")[:500]:
        # Advancing `due_at` claims the row, and schedules the next attempt.
        if not due_emails.filter(pk=email.pk).update(due_at=timezone.now() + RETRY_DELAY):
            continue
        status = deliver_message(EmailMessage(email.subject, email.body, to=[email.recipient]))
        if status is DeliveryStatus.SENT and email.invitation_id:
            Invitation.objects.filter(pk=email.invitation_id).update(is_email_sent=True)
        is_expired = email.created_at < timezone.now() - MAX_DEFERRED_EMAIL_AGE
        if is_expired or status in (DeliveryStatus.SENT, DeliveryStatus.REJECTED):
            email.delete()
        if status is DeliveryStatus.SERVER_UNAVAILABLE:
            return


def deliver_message(message: EmailMessage) -> DeliveryStatus:
    """Send `message`, which has one recipient, and return the outcome. A failure is logged, not raised."""
    try:
        message.send()
    except (OSError, ValueError, MessageError) as error:
        logger.exception("Mail could not be sent: %s", message.subject)
        return _classify_error(error)
    return DeliveryStatus.SENT


def _classify_error(error: Exception) -> DeliveryStatus:
    match error:
        case smtplib.SMTPRecipientsRefused():
            reply_code = min(code for code, _ in error.recipients.values())
        case smtplib.SMTPDataError():
            reply_code = error.smtp_code
        case OSError():
            return DeliveryStatus.SERVER_UNAVAILABLE
        case _:
            return DeliveryStatus.REJECTED
    return DeliveryStatus.REJECTED if reply_code >= 500 else DeliveryStatus.DEFERRED


def _render_email(template_name: str, context: dict[str, Any]) -> tuple[str, str]:
    """Return the subject, which is the template's first line, and the body."""
    subject, _, body = render_to_string(f"accounts/mail/{template_name}.txt", context).strip().partition("\n")
    return settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + subject, body.strip()


def _send_to_each_recipient(
    template_name: str, recipients: Iterable[str], context: dict[str, Any]
) -> tuple[bool, list[DeferredEmail]]:
    """Return whether any message was sent, and an unsaved row for each temporary failure."""
    subject, body = _render_email(template_name, context)
    is_sent, status, deferred_emails = False, None, []
    for recipient in dict.fromkeys(recipients):
        message = EmailMessage(subject, body, to=[recipient])
        # An unavailable server costs one timeout, not one per recipient.
        if status is not DeliveryStatus.SERVER_UNAVAILABLE:
            status = deliver_message(message)
        if status is DeliveryStatus.SENT:
            is_sent = True
        elif status is not DeliveryStatus.REJECTED:
            deferred_emails.append(_build_deferred_email(message, context.get("invitation")))
    return is_sent, deferred_emails


def _build_deferred_email(message: EmailMessage, invitation: Invitation | None = None) -> DeferredEmail:
    return DeferredEmail(
        recipient=message.to[0],
        subject=str(message.subject),
        body=str(message.body),
        invitation=invitation,
        due_at=timezone.now() + RETRY_DELAY,
    )


class PlainTextConsoleBackend(console.EmailBackend):
    """Prints the decoded message. Django's console backend prints MIME, which wraps long URLs."""

    def write_message(self, message: EmailMessage) -> None:
        recipients = ", ".join(message.recipients())
        self.stream.write(f"\n--- Mail to {recipients}: {message.subject}\n\n{message.body}\n---\n")
