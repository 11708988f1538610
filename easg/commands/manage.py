"""`easg manage`: run a Django management command."""

import click

from easg.extras import require_server_extra
lazy from leaderboard.__main__ import main


@click.command("manage", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run_management_command(arguments: tuple[str, ...]) -> None:
    """Run one of the organiser's commands; the same as manage.py."""
    require_server_extra("manage")
    main(["easg manage", *arguments])


command = run_management_command
