"""`easg login`: save or delete a server's API token."""

import sys
lazy from urllib.parse import urlsplit

import click

from easg.errors import EasgError
from easg.output import escape_control_characters, print_message, print_to_stderr
lazy from easg import credentials
lazy from easg.client import Client


@click.command("login")
@click.argument("url_argument", metavar="[URL]", required=False)
@click.option("--url", metavar="URL", help="The same as the argument.")
@click.option("--token", help="Prompted for if omitted, which keeps it out of the shell history.")
@click.option("--forget", is_flag=True, help="Delete the token saved for the server.")
def save_credentials(url_argument: str | None, url: str | None, token: str | None, forget: bool) -> None:
    """Save a server's address and your API token.

    Create the token on your account's page. It is saved for this server alone, in a file only you can read.
    """
    server_url, _ = credentials.resolve_server_and_token(url_argument or url)
    if forget:
        credentials.save_token(server_url, None)
        print_message(f"No token is saved for {server_url} now. To revoke one, use your account's page.")
        return
    if server_url.startswith("http:") and urlsplit(server_url).hostname not in credentials.LOOPBACK_HOSTS:
        print_to_stderr(f"Warning: {server_url} is not HTTPS, so anyone on the network can read the token.")
    token = (token or credentials.get_environment_token(server_url) or _prompt_for_token(server_url)).strip()
    if not token:
        raise EasgError("No token was given. Create one on your account's page.")

    with Client(server_url, token) as client:
        account = client.me()
    credentials.save_token(server_url, token)
    team = account.get("team")
    print_message(
        f"Logged in to {server_url}, "
        + (f"for the team {escape_control_characters(team)}." if team else "with no team yet.")
    )
    print_message(f"The token is in {credentials.get_token_file_path()}.")
    if credentials.get_environment_token(server_url) not in (None, token):
        print_to_stderr("Warning: EASG_TOKEN is set, and overrides the saved token.")


def _prompt_for_token(server_url: str) -> str:
    return (
        str(click.prompt(f"Token for {server_url}", hide_input=True))
        if sys.stdin.isatty()
        else sys.stdin.readline()
    )


command = save_credentials
