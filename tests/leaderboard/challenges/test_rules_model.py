"""Random sequences of team and organiser actions give the rankings and refusals of `rules_model`."""

import os
import random
from contextlib import ExitStack, nullcontext
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from leaderboard.accounts import bans, teams
from leaderboard.accounts.models import Team
from leaderboard.accounts.users import get_or_create_verified_user
from leaderboard.boards.rules import configure_board
from leaderboard.challenges.editing import save_challenge
from leaderboard.challenges.ranking import compute_challenge_ranking
from leaderboard.challenges.reveal import reveal_challenge
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions import actions, moderation, rescoring, results
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.leaderboard.challenges.conftest import CLOSES_AT, CODE_URL, DAY, OPENS_AT
from tests.leaderboard.challenges.rules_model import ChallengeModel, ModelEntry

EXAMPLE_COUNT = int(os.environ.get("RULE_EXAMPLES", 16))
MAILBOXES_BY_EMAIL = {
    "a@example.org": "a",
    "b@example.org": "b",
    "c@example.org": "c",
    "a+2@example.org": "a",
}
STEP = timedelta(minutes=1)


def build_upload(random_seed):
    """Return (email, is on the hidden board, live score, final score, is public, has a code link)."""
    rng = random.Random(random_seed)
    scores = rng.choices([0.2, 0.5, 0.9], k=2)
    return (
        rng.choice(list(MAILBOXES_BY_EMAIL)),
        rng.random() < 0.7,
        *scores,
        rng.random() < 0.7,
        rng.random() < 0.5,
    )


# Hypothesis prefers small and repeated values, which rarely put two rules in conflict. They are only seeds.
emails = st.sampled_from(list(MAILBOXES_BY_EMAIL))
indices = st.integers(0, 999).map(lambda random_seed: random.Random(random_seed).randrange(1000))
uploads = st.integers(0, 999).map(build_upload)


def expect_acceptance(is_accepted):
    return nullcontext() if is_accepted else pytest.raises(ServiceError)


class ChallengeMachine(RuleBasedStateMachine):
    def __init__(self, challenge, boards, upload_submission, time_machine):
        super().__init__()
        self.challenge, self.boards = challenge, boards
        self.upload_submission, self.time_machine = upload_submission, time_machine
        self.exit_stack = ExitStack()
        self.exit_stack.enter_context(transaction.atomic())
        time_machine.move_to(OPENS_AT + 2 * DAY, tick=False)
        self.model = ChallengeModel(OPENS_AT, CLOSES_AT)
        self.teams_by_email = {email: email for email in MAILBOXES_BY_EMAIL}
        self.submission_ids = {}

    def teardown(self):
        transaction.set_rollback(True)
        self.exit_stack.close()

    def advance_clock(self):
        self.time_machine.shift(STEP)
        return timezone.now()

    def choose_entry(self, index):
        """Return a model entry, its submission, and a member of its team or None."""
        entry = self.model.entries[index % len(self.model.entries)]
        email = next((email for email, team in self.teams_by_email.items() if team == entry.team), None)
        return (
            entry,
            Submission.objects.get(pk=self.submission_ids[entry]),
            email and get_or_create_verified_user(email),
        )

    def is_fixed(self, entry):
        return entry.is_on_hidden_board and timezone.now() > self.model.closes_at

    @initialize(random_seed=st.integers(0, 999))
    def upload_first_entries(self, random_seed):
        for offset in range(8):
            self.upload_entry(build_upload(1000 * offset + random_seed))
        self.score_queue()
        # Random steps rarely produce these sequences.
        if (variate := random.Random(random_seed).random()) < 0.25:
            self.move_close(4, is_before_entry=True)
        elif variate > 0.8:
            self.cancel_late_then_fail_entry()

    def cancel_late_then_fail_entry(self):
        self.upload_entry(("b@example.org", True, 0.5, 0.5, True, True))
        self.move_close(-1, is_before_entry=True)
        self.cancel_or_withdraw_entry(-1)
        self.edit_challenge("closes_at", CLOSES_AT)
        self.fail_or_rescore_entry(-1)
        self.check_reveal_from_this_state()
        self.fail_or_rescore_entry(-1)
        self.score_queue()

    @rule(upload=uploads, next_step=st.sampled_from(["score", "fail", "wait"]))
    def upload_and_process_entry(self, upload, next_step):
        self.upload_entry(upload)
        if next_step == "score":
            self.score_queue()
        elif next_step == "fail":
            self.fail_or_rescore_entry(-1)

    def upload_entry(self, upload):
        email, is_on_hidden_board, live_score, final_score, is_public, has_code = upload
        model, now, team = self.model, self.advance_clock(), self.teams_by_email[email]
        is_hidden_upload_valid = model.opens_at <= now <= model.closes_at and (
            has_code or not model.requires_code
        )
        with expect_acceptance(
            team not in model.banned_teams and (is_hidden_upload_valid or not is_on_hidden_board)
        ):
            submission = self.upload_submission(
                get_or_create_verified_user(email),
                self.boards[is_on_hidden_board],
                live_score,
                final=final_score,
                score=False,
                public=is_public,
                code_url=CODE_URL * has_code,
            )
            mailboxes = {
                MAILBOXES_BY_EMAIL[each] for each, name in self.teams_by_email.items() if name == team
            }
            history = [(now, {"public": is_public, "code": has_code})]
            entry = ModelEntry(team, mailboxes, is_on_hidden_board, now, live_score, final_score, history)
            model.entries.append(entry)
            self.submission_ids[entry] = submission.pk

    @rule()
    def score_queue(self):
        process_queued_submissions()
        for entry in self.model.entries:
            if entry.status == "queued":
                entry.status, entry.has_score = "scored", True

    @rule(index=indices)
    def fail_or_rescore_entry(self, index):
        entry, submission, _ = self.choose_entry(index)
        if entry.status == "queued":
            results.record_failure(submission)
            entry.status = "failed"
        elif entry.status != "cancelled":
            rescoring.rescore_submission(None, submission)
            entry.status = "queued"

    @rule(index=indices)
    def pick_entry(self, index):
        self.advance_clock()
        entry, submission, user = self.choose_entry(index)
        is_usable = (entry.has_score or entry.status == "queued") and not (
            entry.is_hidden or entry.withdrawn_at
        )
        if user:
            with expect_acceptance(entry.is_on_hidden_board and is_usable and not self.is_fixed(entry)):
                actions.select_final_submission(user, submission)
                self.model.picks[entry.team] = entry

    @rule(index=indices, name=st.sampled_from(["public", "code"]))
    def toggle_flag(self, index, name):
        now = self.advance_clock()
        entry, submission, user = self.choose_entry(index)
        flags = entry.history[-1][1] | {name: not entry.history[-1][1][name]}
        removes_required_code = name == "code" and not flags["code"] and self.model.requires_code
        if user:
            with expect_acceptance(
                not (entry.withdrawn_at or (removes_required_code and entry.is_on_hidden_board))
            ):
                actions.edit_submission(
                    user, submission, {"public": flags["public"], "code_url": CODE_URL * flags["code"]}
                )
                entry.history.append((now, flags))

    @rule(index=indices)
    def cancel_or_withdraw_entry(self, index):
        now = self.advance_clock()
        entry, submission, user = self.choose_entry(index)
        if user and entry.has_score:
            with expect_acceptance(not (entry.withdrawn_at or self.is_fixed(entry))):
                actions.withdraw_submission(user, submission)
                entry.withdrawn_at = now
                entry.history.append((now, entry.history[-1][1] | {"public": False}))
        elif user:
            with expect_acceptance(entry.status == "queued" and not self.is_fixed(entry)):
                actions.cancel_submission(user, submission)
                entry.status = "cancelled"

    @precondition(lambda self: not self.model.banned_teams)
    @rule(email=emails, teammate_email=emails, upload=uploads)
    def change_team_and_upload(self, email, teammate_email, upload):
        now, user = self.advance_clock(), get_or_create_verified_user(email)
        name = self.teams_by_email[teammate_email]
        with teams.lock_membership(user) as membership:
            teams.end_membership(membership)
        if name == self.teams_by_email[email]:
            name = teams.create_team(user, f"Team {now.timestamp()}").name
        else:
            teams.add_member(user, Team.objects.get(name=name))
        self.teams_by_email[email] = name
        self.upload_entry((email, *upload[1:]))
        self.score_queue()

    @rule(index=indices)
    def toggle_hidden(self, index):
        entry, submission, _ = self.choose_entry(index)
        entry.is_hidden = not entry.is_hidden
        (moderation.hide_submission if entry.is_hidden else moderation.unhide_submission)(
            None, submission, "Reason"
        )

    @rule(index=indices)
    def toggle_ban(self, index):
        entry, submission, _ = self.choose_entry(index)
        self.model.banned_teams ^= {entry.team}
        (bans.ban_team if entry.team in self.model.banned_teams else bans.unban_team)(
            None, submission.team, "Reason"
        )

    @rule(index=indices, is_before_entry=st.sampled_from([True, True, False]))
    def move_opening(self, index, is_before_entry):
        arrived_at = self.choose_entry(index)[0].arrived_at
        self.edit_challenge("opens_at", arrived_at - STEP / 2 if is_before_entry else OPENS_AT)

    @rule(index=indices, is_before_entry=st.sampled_from([True, True, False]))
    def move_close(self, index, is_before_entry):
        arrived_at = self.choose_entry(index)[0].arrived_at
        self.edit_challenge("closes_at", arrived_at - STEP / 3 if is_before_entry else timezone.now() + DAY)

    @rule()
    def toggle_code_requirement(self):
        self.edit_challenge("requires_code", not self.model.requires_code)

    def edit_challenge(self, name, value):
        model = self.model
        dates = {"opens_at": model.opens_at, "closes_at": model.closes_at, name: value}
        is_allowed = model.final_entries is None and dates["opens_at"] < dates["closes_at"]
        with expect_acceptance(is_allowed or value == getattr(model, name)):
            save_challenge(None, self.challenge, {name: value})
            setattr(model, name, value)

    @precondition(lambda self: self.model.final_entries is None)
    @rule()
    def close_and_reveal(self):
        self.time_machine.move_to(max(self.model.closes_at, timezone.now()), tick=False)
        with expect_acceptance(self.model.can_reveal(self.advance_clock())):
            reveal_challenge(None, self.challenge)
            self.model.reveal()

    @invariant()
    def check_rankings(self):
        self.challenge.refresh_from_db()
        for ranking in compute_challenge_ranking(self.challenge).board_rankings:
            expected_ids = [
                self.submission_ids[entry] for entry in self.model.get_ranking(ranking.board.hidden)
            ]
            assert [entry.submission_id for entry in ranking.entries] == expected_ids

    @invariant()
    def check_reveal_from_this_state(self):
        """Reveal in a savepoint, so that every state also tests the final ranking."""
        if self.model.final_entries is not None:
            return
        now = timezone.now()
        self.time_machine.move_to(max(self.model.closes_at, now), tick=False)
        with transaction.atomic():
            with expect_acceptance(self.model.can_reveal(self.advance_clock())):
                reveal_challenge(None, self.challenge)
                self.model.reveal()
            self.check_rankings()
            transaction.set_rollback(True)
        self.model.final_entries = None
        self.time_machine.move_to(now, tick=False)


def test_rankings_and_refusals_match_the_model(
    board, hidden_board, create_challenge, upload_submission, time_machine, monkeypatch
):
    monkeypatch.setattr(teams.rate_limits, "enforce_team_name_rate_limit", lambda user: None)
    challenge = create_challenge(board, hidden_board)
    configure_board(None, hidden_board, {"daily_limit": None})
    for email in MAILBOXES_BY_EMAIL:
        teams.create_verified_team(email, email)

    @seed(15)
    def create_machine():
        return ChallengeMachine(challenge, (board, hidden_board), upload_submission, time_machine)

    run_state_machine_as_test(
        create_machine,
        settings=settings(
            max_examples=EXAMPLE_COUNT,
            stateful_step_count=15,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
