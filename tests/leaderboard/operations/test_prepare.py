from leaderboard.accounts.organisers import make_organiser
from leaderboard.operations.management.commands import prepare


def test_prepare_prints_the_setup_link_until_an_organiser_exists(
    site, client, run_management_command, monkeypatch
):
    monkeypatch.setattr(prepare, "upgrade_database", lambda: None)
    assert client.get(run_management_command("prepare").split()[-1]).status_code == 200
    make_organiser("organiser@example.org")
    assert run_management_command("prepare") == ""
