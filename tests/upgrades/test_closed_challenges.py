"""An upgrade changes no challenge result that was closed or revealed before it."""

import sqlite3
from contextlib import closing

import pytest

from tests.live.sites import Site
from tests.upgrades.released_site import RELEASED_SITES

# On the release's database: a perfect public entry, a person on two teams, and challenges in each state.
SETUP_SQL = """
UPDATE submissions_submission SET public = 1 WHERE method = 'Private';
INSERT INTO submissions_publication (submission_id, with_code, since)
    SELECT id, 0, created_at FROM submissions_submission WHERE method = 'Private';
INSERT INTO accounts_membership (user_id, team_id, is_owner, joined_at, left_at, excused)
    SELECT first.submitted_by_id, second.team_id, 0, '2000-01-01 00:00:00', datetime('now'), 0
    FROM submissions_submission AS first, submissions_submission AS second
    WHERE first.method = 'Private' AND second.method = 'Blind';
INSERT INTO challenges_challenge (name, slug, opens_at, closes_at, rules, contact, requires_code) VALUES
    ('closed', 'closed', '2000-01-01 00:00:00', datetime('now'), '', '', 0),
    ('code', 'code', '2000-01-01 00:00:00', datetime('now'), '', '', 1),
    ('open', 'open', '2000-01-01 00:00:00', '2200-01-01 00:00:00', '', '', 0),
    ('revealed', 'revealed', datetime('now', '-1 second'), datetime('now'), '', '', 1);
INSERT INTO challenges_challenge_boards (challenge_id, board_id)
    SELECT challenge.id, board.id FROM challenges_challenge AS challenge, boards_board AS board
    WHERE CASE challenge.slug
        WHEN 'workshop' THEN 0
        WHEN 'revealed' THEN board.revealed_at IS NOT NULL
        ELSE board.track = 'anticipation-t5' AND board.split = 'sample'
    END;
"""
RANKING_SCRIPT = """
from leaderboard.challenges.ranking import compute_challenge_ranking
rankings = {each.slug: compute_challenge_ranking(each).board_rankings[0] for each in Challenge.objects.all()}
print(json.dumps({
    "methods": {slug: [entry.method for entry in ranking.entries] for slug, ranking in rankings.items()},
    "registration_count": Challenge.objects.filter(requires_registration=True).count(),
}))
"""
DIGEST_SCRIPT = """
from leaderboard.accounts.mailboxes import compute_mailbox_digest
memberships = Membership.objects.exclude(user__email="")
print(json.dumps([each.mailbox_digest == compute_mailbox_digest(each.user.email) for each in memberships]))
"""


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


def test_new_rules_apply_only_to_challenges_that_are_still_open(site):
    RELEASED_SITES["v1"].extract_home(site)
    with closing(sqlite3.connect(site.home_directory / "site.sqlite3")) as connection:
        connection.executescript(SETUP_SQL)
    site.run_management_command("prepare")
    summary = site.run_python(RANKING_SCRIPT)
    assert summary["methods"] == {
        "closed": ["Private", "Blind"],
        "code": ["Public", "Blind"],
        "revealed": ["Final"],
        "open": ["Public"],  # “Private” awaits review, and “Blind” is a person's second team.
        "workshop": ["Final"],
    }
    assert summary["registration_count"] == 0


def test_restore_computes_mailbox_digests_with_the_backups_secret_key(site):
    site.run_management_command("restore", RELEASED_SITES["v1"].backup_path)
    assert set(site.run_python(DIGEST_SCRIPT)) == {True}
