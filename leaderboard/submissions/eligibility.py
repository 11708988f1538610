"""Decides which submissions count in a challenge or in a hidden board's final ranking.

`annotate_exclusions` is the only place that decides it. Rankings, the reveal, team pages, edit previews and
exports all call it, before they choose a team's entry.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from leaderboard.accounts.mailboxes import get_person_keys, load_memberships_of_linked_teams
from leaderboard.boards.models import Board
from leaderboard.submissions.models import (
    AnonymityPeriod,
    CodeLinkPeriod,
    Part,
    Publication,
    Score,
    Status,
    Submission,
)
from leaderboard.submissions.review import AWAITING_REVIEW_FILTER
from leaderboard.submissions.signals import ineligible_teams_requested


class Exclusion(models.TextChoices):
    """Why a submission does not count. The first that applies is reported, and its team reads the label."""

    REFERENCE = "reference", "Reference entries do not compete."
    BEFORE_OPENING = "before_opening", "It was uploaded before the opening time."
    AFTER_CLOSE = "after_close", "It was uploaded after the closing time."
    NOT_SCORED = "not_scored", "It is invalid or was cancelled."
    WITHDRAWN = "withdrawn", "It was withdrawn."
    NOT_REGISTERED = "not_registered", "Its team has no approved registration."
    INELIGIBLE_TEAM = "ineligible_team", "Its team cannot enter this board."
    NO_CODE_LINK = "no_code_link", "It needs a code link by the closing time."
    NOT_PUBLIC = "not_public", "It must be public at the closing time."
    OTHER_TEAM = (
        "other_team",
        "One person enters with one team. When it was uploaded, a member of its team, or an account with "
        "the same mailbox, had already entered with another team.",
    )
    BANNED = "banned", "Its team is banned."
    HIDDEN = "hidden", "An organiser has hidden it."
    SECOND_IDENTITY = "second_identity", "It is anonymous, and its team has named entries, which count."
    AWAITING_REVIEW = "awaiting_review", "It awaits an organiser's review."


@dataclass(frozen=True)
class EligibilityRules:
    """The settings of a challenge that decide which entries count. The defaults are those outside one."""

    boards: tuple[Board, ...]
    opens_at: datetime | None = None
    closes_at: datetime | None = None
    requires_code: bool = False
    approved_team_ids: frozenset[int] | None = None
    """None if teams need no registration."""
    has_legacy_result: bool = False
    is_exempt_from_review: bool = False

    def get_deadline(self, board: Board) -> datetime | None:
        """Return the last arrival time that counts on `board`, which may close before its challenge."""
        if self.closes_at and board.hidden and board.closes_at and not self.has_legacy_result:
            return min(self.closes_at, board.closes_at)
        return self.closes_at

    def get_edition_id(self, board: Board) -> int:
        """Return the id of the ranked edition of `board`. A public board's is fixed at the closing time."""
        if board.hidden or self.closes_at is None:
            return board.edition.pk
        return board.get_edition_id_at(self.closes_at)


def get_final_ranking_rules(board: Board) -> EligibilityRules:
    """Return the rules of the challenge of the hidden `board`, or the defaults if it is in none."""
    challenge = board.challenges.first()
    return challenge.load_eligibility_rules() if challenge else EligibilityRules((board,))


def annotate_exclusions(
    submissions: QuerySet[Submission],
    board: Board,
    rules: EligibilityRules,
    *,
    part: str | None = None,
    team_ids: Collection[int] | None = None,
) -> QuerySet[Any]:
    """Return the `submissions` of `board`, each with `exclusion`: an Exclusion value, or "" if it counts.

    A pending or failed submission counts once it has a score. `part` defaults to the one that decides the
    result on `board`. `team_ids`, if given, restricts the result to those teams, which is faster.
    """
    conditions = _build_entry_conditions(board, rules, part) | _build_moderation_conditions(board, rules)
    if not rules.has_legacy_result:
        conditions[Exclusion.OTHER_TEAM] = Q(pk__in=_find_entries_for_second_team(rules, team_ids))
    if rules.closes_at:
        conditions[Exclusion.SECOND_IDENTITY] = (
            Q(team__in=_find_teams_with_two_identities(rules, team_ids))
            & _build_period_filter(AnonymityPeriod, rules.closes_at)
            & _build_period_filter(Publication, rules.closes_at)
        )
    cases = (
        When(conditions[reason], then=Value(reason.value)) for reason in Exclusion if reason in conditions
    )
    if team_ids is not None:
        submissions = submissions.filter(team__in=team_ids)
    return submissions.filter(board=board).annotate(exclusion=Case(*cases, default=Value("")))


def get_ineligible_teams(board: Board) -> dict[int, str]:
    """Return, by team id, the reason of each team that a higher app keeps off the hidden `board`."""
    responses: list[tuple[Any, Any]] = (
        ineligible_teams_requested.send(Board, board=board) if board.hidden else []
    )
    return {team_id: reason for _, reasons in responses for team_id, reason in reasons.items()}


def _build_entry_conditions(board: Board, rules: EligibilityRules, part: str | None) -> dict[Exclusion, Q]:
    """Return the exclusions that depend neither on moderation nor on another submission."""
    conditions = {
        Exclusion.REFERENCE: Q(reference=True),
        Exclusion.NOT_SCORED: Q(status__in=(Status.INVALID, Status.CANCELLED), counts_toward_quota=False),
        Exclusion.WITHDRAWN: Q(withdrawn_at__isnull=False),
        Exclusion.INELIGIBLE_TEAM: Q(team__in=list(get_ineligible_teams(board))),
    }
    if rules.approved_team_ids is not None:
        conditions[Exclusion.NOT_REGISTERED] = ~Q(team__in=rules.approved_team_ids)
    if not (rules.opens_at and rules.closes_at and (deadline := rules.get_deadline(board))):
        return conditions
    conditions[Exclusion.AFTER_CLOSE] = Q(created_at__gt=deadline)
    if not (board.hidden and rules.has_legacy_result):
        conditions[Exclusion.BEFORE_OPENING] = Q(created_at__lt=rules.opens_at)
    if rules.requires_code:
        conditions[Exclusion.NO_CODE_LINK] = ~_build_period_filter(CodeLinkPeriod, deadline)
    if not board.hidden or part == Part.LIVE:  # A frozen live ranking ignores later withdrawals.
        conditions[Exclusion.WITHDRAWN] = Q(withdrawn_at__isnull=False, withdrawn_at__lte=rules.closes_at)
        conditions[Exclusion.NOT_PUBLIC] = ~_build_period_filter(Publication, rules.closes_at)
    return conditions


def _build_moderation_conditions(board: Board, rules: EligibilityRules) -> dict[Exclusion, Q]:
    conditions = {Exclusion.BANNED: Q(team__banned_at__isnull=False), Exclusion.HIDDEN: ~Q(hidden_reason="")}
    if not (board.hidden or rules.is_exempt_from_review):
        scores = Score.objects.filter(
            AWAITING_REVIEW_FILTER,
            submission=OuterRef("pk"),
            edition=rules.get_edition_id(board),
            superseded=False,
        )
        conditions[Exclusion.AWAITING_REVIEW] = Q(Exists(scores))
    return conditions


def _build_period_filter(
    model: type[Publication | AnonymityPeriod | CodeLinkPeriod], timestamp: datetime
) -> Q:
    """Match the submissions that have a period of `model` at `timestamp`."""
    periods = model.objects.filter(
        Q(ends_at=None) | Q(ends_at__gt=timestamp), submission=OuterRef("pk"), starts_at__lte=timestamp
    )
    return Q(Exists(periods))


def _filter_unexcluded(board: Board, conditions: dict[Exclusion, Q]) -> QuerySet[Submission]:
    return board.submissions.filter(*(~condition for condition in conditions.values())).order_by()


def _find_entries_for_second_team(rules: EligibilityRules, team_ids: Collection[int] | None) -> list[int]:
    """Return the ids of the submissions with a member whose earlier entry belongs to another team.

    Only arrival order decides, so neither a score nor a later change of members can exclude an entry.
    Moderation is ignored, so that hiding a person's first entry does not admit their second.
    """
    memberships_by_team = defaultdict(list)
    for membership in load_memberships_of_linked_teams(team_ids):
        memberships_by_team[membership.team_id].append(membership)
    if not memberships_by_team:
        return []
    entries = sorted(
        entry
        for board in rules.boards
        for entry in _filter_unexcluded(board, _build_entry_conditions(board, rules, None))
        .filter(team__in=memberships_by_team)
        .values_list("created_at", "pk", "team")
    )
    team_ids_by_person: dict[int | str, int] = {}
    excluded_ids = []
    for created_at, submission_id, team_id in entries:
        person_keys = {
            key
            for membership in memberships_by_team[team_id]
            if membership.joined_at <= created_at <= (membership.left_at or created_at)
            for key in get_person_keys(membership)
        }
        if all(team_ids_by_person.get(key, team_id) == team_id for key in person_keys):
            team_ids_by_person |= dict.fromkeys(person_keys, team_id)
        else:
            excluded_ids.append(submission_id)
    return excluded_ids


def _find_teams_with_two_identities(rules: EligibilityRules, team_ids: Collection[int] | None) -> set[int]:
    """Return the teams with an anonymous submission and a public, named one that counts.

    `submissions.anonymity` prevents that, unless a challenge is edited. The anonymous entries must then not
    count, because their effect on the named ranks would identify them.
    """
    assert rules.closes_at is not None
    periods = AnonymityPeriod.objects.filter(submission__board__in=rules.boards)
    if team_ids is not None:
        periods = periods.filter(submission__team__in=team_ids)
    if not (anonymous_team_ids := set(periods.values_list("submission__team", flat=True).distinct())):
        return set()
    return {
        team_id
        for board in rules.boards
        for team_id in _filter_unexcluded(
            board,
            _build_entry_conditions(board, rules, Part.LIVE) | _build_moderation_conditions(board, rules),
        )
        .filter(~_build_period_filter(AnonymityPeriod, rules.closes_at))
        .filter(team__in=anonymous_team_ids, counts_toward_quota=True)
        .values_list("team", flat=True)
        .distinct()
    }
