"""Creates, edits and deletes challenges, and previews which entries an edit admits or excludes."""

import copy
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.boards.rules import DATE_FIELDS
from leaderboard.boards.selectors import get_all_boards
from leaderboard.boards.validation import translate_validation_errors
from leaderboard.challenges import scheduling
from leaderboard.challenges.models import Challenge
from leaderboard.core.exceptions import ConflictError, NotFoundError, ServiceError
from leaderboard.core.preconditions import Precondition, require_nothing
from leaderboard.submissions.eligibility import Exclusion, annotate_exclusions
from leaderboard.submissions.models import Submission
from leaderboard.submissions.rescoring import enqueue_missing_scores
from leaderboard.submissions.result_changes import record_challenge_change

RESULT_FIELDS = (*DATE_FIELDS, "boards", "requires_code", "requires_registration")
"""The fields that decide which entries count. The reveal fixes them."""
TEXT_FIELDS = ("name", "slug", "rules", "contact")
EDITABLE_FIELDS = (*TEXT_FIELDS, *RESULT_FIELDS)
MAX_LISTED_ENTRIES = 200


@dataclass(frozen=True)
class EntryChange:
    submission: Submission
    reason: str
    """Why it is excluded: after the edit if the edit excludes it, otherwise before."""


@dataclass(frozen=True)
class BoardChange:
    board: Board
    old_state: str
    new_state: str
    opens_at: datetime | None
    closes_at: datetime | None


@dataclass(frozen=True)
class EditPreview:
    """The effects of an edit. Each list of entries has at most MAX_LISTED_ENTRIES."""

    admitted: list[EntryChange]
    admitted_count: int
    excluded: list[EntryChange]
    excluded_count: int
    board_changes: list[BoardChange]


@transaction.atomic
def save_challenge(
    actor: User | None,
    challenge: Challenge | None,
    values: dict[str, Any],
    precondition: Precondition = require_nothing,
) -> Challenge:
    """Apply the EDITABLE_FIELDS in `values` to `challenge`, or create one if it is None, and return it.

    The stored row is edited, not the instance `challenge`. If `requires_registration` is None or absent,
    a new challenge requires registration when it has a hidden board.
    """
    challenge = _lock_challenge(challenge) if challenge and challenge.pk else Challenge()
    previous, is_new = copy.copy(challenge), challenge.pk is None
    old_boards = set() if is_new else set(challenge.boards.all())
    new_boards = set(values.get("boards", old_boards))
    boards = _lock_boards(old_boards | new_boards)
    precondition()

    values = {name: values[name] for name in EDITABLE_FIELDS if values.get(name) is not None}
    values["boards"] = [board for board in boards if board in new_boards]
    if is_new:
        values.setdefault("requires_registration", any(board.hidden for board in boards))
    old_values = {name: getattr(challenge, name) for name in values if name != "boards"}
    old_values["boards"] = [board for board in boards if board in old_boards]
    changes = {name: value for name, value in values.items() if is_new or value != old_values[name]}
    if not changes:
        return challenge
    added_boards = [board for board in boards if board not in old_boards]
    _validate_changes(challenge, changes, added_boards)
    reason = "The organisers changed its dates, boards or requirements after the close."
    with nullcontext() if is_new else record_challenge_change(challenge, "The challenge was edited.", reason):
        _save_fields(challenge, changes)
        challenge.boards.set(values["boards"])

    scheduling.apply_challenge_dates(actor, challenge, added_boards)
    for board in old_values["boards"]:
        if board.hidden and board in new_boards:
            scheduling.move_board_dates(actor, board, previous, challenge)
        elif board.hidden:
            scheduling.restore_board_dates(actor, board)
    if not changes.keys().isdisjoint(RESULT_FIELDS):
        rules = challenge.load_eligibility_rules()
        for board in rules.boards:
            enqueue_missing_scores(board, rules)
    detail = log.format_changes({} if is_new else old_values, changes)
    log.record_event(actor, "added challenge" if is_new else "edited challenge", challenge, detail)
    return challenge


@transaction.atomic
def delete_challenge(actor: User | None, challenge: Challenge) -> None:
    """Delete `challenge` and restore the earlier dates of its hidden boards. Refused after a reveal."""
    challenge = _lock_challenge(challenge)
    boards = _lock_boards(set(challenge.boards.all()))
    if challenge.is_revealed:
        raise ConflictError(f"The final scores of “{challenge}” are revealed, so it cannot be deleted.")
    log.record_event(actor, "deleted challenge", challenge)
    challenge.delete()
    for board in boards:
        if board.hidden:
            scheduling.restore_board_dates(actor, board)


def preview_challenge_edit(challenge: Challenge | None, values: dict[str, Any]) -> EditPreview:
    """Return what `save_challenge` would change, by running it in a transaction that is rolled back."""
    stored_challenge = Challenge.objects.filter(pk=challenge.pk).first() if challenge else None
    old_exclusions = _load_exclusions(stored_challenge) if stored_challenge else {}
    old_boards = list(get_all_boards())
    with transaction.atomic():
        new_exclusions = _load_exclusions(save_challenge(None, challenge, values))
        new_boards = get_all_boards().in_bulk()
        transaction.set_rollback(True)
    admitted = _find_newly_eligible(old_exclusions, new_exclusions)
    excluded = _find_newly_eligible(new_exclusions, old_exclusions)
    board_changes = [
        BoardChange(old, old.get_state(), new.get_state(), new.opens_at, new.closes_at)
        for old in old_boards
        if (old.opens_at, old.closes_at) != ((new := new_boards[old.pk]).opens_at, new.closes_at)
    ]
    return EditPreview(
        _load_entry_changes(admitted),
        len(admitted),
        _load_entry_changes(excluded),
        len(excluded),
        board_changes,
    )


def _lock_challenge(challenge: Challenge) -> Challenge:
    if locked_challenge := Challenge.objects.select_for_update(no_key=True).filter(pk=challenge.pk).first():
        return locked_challenge
    raise NotFoundError(f"“{challenge}” was deleted.")


def _lock_boards(boards: set[Board]) -> list[Board]:
    """Return `boards` reloaded and locked, which serializes an edit with a reveal."""
    locked_boards = list(Board.objects.filter(pk__in=[board.pk for board in boards]))
    for board in locked_boards:
        if board.editions.count() > 1:  # An edit may requeue its submissions, which are locked before boards.
            board.lock_submissions()
    for board in locked_boards:
        board.lock_and_bump_revision()
    return locked_boards


def _validate_changes(challenge: Challenge, changes: dict[str, Any], added_boards: list[Board]) -> None:
    if challenge.pk and challenge.is_revealed and not changes.keys().isdisjoint(RESULT_FIELDS):
        raise ConflictError(
            f"The final scores of “{challenge}” are revealed, so its dates, its boards and its code and "
            "registration requirements cannot change."
        )
    if changes.get("boards") == []:
        raise ServiceError("A challenge needs at least one board.")
    for board in added_boards:
        if board.hidden and (other_challenge := board.challenges.first()):
            raise ConflictError(f"{board} belongs to {other_challenge}, whose dates it has.")
        if board.revealed_at:
            raise ConflictError(f"The final scores of {board} are revealed, so it cannot join a challenge.")


def _save_fields(challenge: Challenge, changes: dict[str, Any]) -> None:
    for name in changes.keys() - {"boards"}:
        setattr(challenge, name, changes[name])
    if not changes.keys().isdisjoint((*DATE_FIELDS, "boards")):  # It is no longer the result that closed.
        challenge.has_legacy_result = challenge.is_exempt_from_review = False
    with translate_validation_errors():
        challenge.full_clean(exclude=set(TEXT_FIELDS) - changes.keys() if challenge.pk else None)
    challenge.save()


def _load_exclusions(challenge: Challenge) -> dict[int, str]:
    rules = challenge.load_eligibility_rules()
    return {
        pk: exclusion
        for board in rules.boards
        for pk, exclusion in annotate_exclusions(Submission.objects.all(), board, rules).values_list(
            "pk", "exclusion"
        )
    }


def _find_newly_eligible(exclusions: dict[int, str], other_exclusions: dict[int, str]) -> dict[int, str]:
    """Return the reason in `exclusions` of each submission that is eligible only in `other_exclusions`."""
    return {
        pk: str(Exclusion(exclusions[pk]).label) if pk in exclusions else "Its board is not in the challenge."
        for pk, exclusion in other_exclusions.items()
        if not exclusion and exclusions.get(pk) != ""
    }


def _load_entry_changes(reasons_by_id: dict[int, str]) -> list[EntryChange]:
    submissions = Submission.objects.filter(pk__in=sorted(reasons_by_id)[:MAX_LISTED_ENTRIES])
    return [
        EntryChange(submission, reasons_by_id[submission.pk])
        for submission in submissions.select_related("team", "board").order_by("pk")
    ]
