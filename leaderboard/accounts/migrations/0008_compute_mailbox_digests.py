from typing import Any

from django.db import migrations

from leaderboard.accounts.mailboxes import compute_mailbox_digest


def compute_mailbox_digests(apps: Any, schema_editor: Any) -> None:
    """A deleted account has only the digest of its address, which equals its mailbox's if it had no tag."""
    model = apps.get_model("accounts", "Membership")
    memberships = list(model.objects.select_related("user"))
    for membership in memberships:
        user = membership.user
        membership.mailbox_digest = compute_mailbox_digest(user.email) if user.email else user.email_digest
    model.objects.bulk_update(memberships, ["mailbox_digest"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0007_mailboxes_and_organiser_invitations")]
    operations = [migrations.RunPython(compute_mailbox_digests)]
