"""Identifies the addresses that deliver to one mailbox, which the site treats as one person."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from leaderboard.accounts.models import Membership
from leaderboard.accounts.users import compute_email_digest

GMAIL_DOMAINS = ("gmail.com", "googlemail.com")


def normalize_mailbox(email: str) -> str:
    """Return `email` in lowercase without its `+tag`. Gmail also ignores dots, and has two domains."""
    local_part, _, domain = email.lower().rpartition("@")
    local_part = local_part.partition("+")[0] or local_part
    if domain in GMAIL_DOMAINS:
        local_part, domain = local_part.replace(".", ""), GMAIL_DOMAINS[0]
    return f"{local_part}@{domain}"


def compute_mailbox_digest(email: str) -> str:
    """Return an HMAC that is equal for all addresses of the mailbox of `email`."""
    return compute_email_digest(normalize_mailbox(email))


def get_memberships_of_same_people(memberships: QuerySet[Membership]) -> QuerySet[Membership]:
    """Return the past and current memberships that share an account or a mailbox with `memberships`."""
    return Membership.objects.filter(
        Q(user__in=memberships.values("user"))
        | Q(mailbox_digest__in=memberships.exclude(mailbox_digest="").values("mailbox_digest"))
    )


def get_person_keys(membership: Membership) -> list[int | str]:
    """Return the account id and the mailbox digest of `membership`. Either one identifies a person."""
    return (
        [membership.user_id, membership.mailbox_digest] if membership.mailbox_digest else [membership.user_id]
    )


def load_memberships_of_linked_teams(team_ids: Collection[int] | None = None) -> list[Membership]:
    """Return the past and current memberships of the teams that share a person with another team.

    With `team_ids`, only the teams that a chain of shared people connects to one of those are included.
    """
    other_memberships = Membership.objects.exclude(team=OuterRef("team"))
    shared_memberships = Membership.objects.filter(
        Exists(other_memberships.filter(user=OuterRef("user")))
        | Exists(
            other_memberships.filter(mailbox_digest=OuterRef("mailbox_digest")).exclude(mailbox_digest="")
        )
    )
    if team_ids is None:
        return list(Membership.objects.filter(team__in=shared_memberships.values("team")))
    linked_ids, new_ids = set[int](), set(team_ids)
    while new_ids:
        memberships = get_memberships_of_same_people(shared_memberships.filter(team__in=new_ids))
        new_ids = set(memberships.values_list("team", flat=True)) - linked_ids
        linked_ids |= new_ids
    return list(Membership.objects.filter(team__in=linked_ids))
