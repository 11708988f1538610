import pytest
from django.core.management import CommandError

from leaderboard.audit.models import Event


def test_configure_board_sets_only_given_options(board, run_management_command):
    run_management_command(
        "configure_board", board.track, board.split, "--total-limit=7", "--closes-at=2030-06-01T23:59-12:00"
    )
    output = run_management_command(
        "configure_board", board.track, board.split, "--daily-limit=none", "--paused"
    )
    board.refresh_from_db()
    assert (board.daily_limit, board.total_limit, str(board.closes_at)) == (
        None,
        7,
        "2030-06-02 11:59:00+00:00",
    )
    assert "is paused" in output
    assert Event.objects.filter(action="set rules").count() == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("configure_board edge-cls val", "The boards are: edge-cls/sample"),
        ("configure_board edge-cls sample --daily-limit=-1", "not a limit"),
        ("configure_board edge-cls sample --daily-limit=99999999999999999999", "less than"),
        ("configure_board edge-cls sample --closes-at=2030-06-01", "not a date with a time"),
        ("configure_board edge-cls sample --opens-at=2030-06-01T00:00 --closes-at=now", "must come after"),
        ("attach edge-cls sample missing.zip", "No such file"),
    ],
)
def test_invalid_arguments_raise_command_error(site, arguments, message, run_management_command):
    with pytest.raises(CommandError, match=message):
        run_management_command(*arguments.split())
