"""The `easg` entry point: loads subcommands, and maps exceptions to messages and exit codes."""

import atexit
import gc
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import click

from easg.errors import EasgError, ExitCode, InvalidFile
from easg.shadowing import prioritize_bundled_packages
lazy from easg.output import print_to_stderr
lazy from evaluation.errors import DataError, InvalidSubmissionError, MissingExtraError

COMMANDS_DIRECTORY = Path(__file__).with_name("commands")
SHORT_LIVED_ARGUMENTS = ("--help", "-h", "compare", "score", "submit", "validate")
"""The first arguments of invocations that allocate too little to need garbage collection."""


class _LazyCommandGroup(click.Group):
    """Imports `easg/commands/<name>.py` on demand. Its attribute `command` is the subcommand `<name>`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in COMMANDS_DIRECTORY.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"easg.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError:
            raise
        except KeyboardInterrupt:
            ctx.exit(ExitCode.INTERRUPTED)
        except Exception as error:
            if os.environ.get("EASG_DEBUG"):
                raise
            message, exit_code = _get_error_message_and_exit_code(error)
            print_to_stderr(message)
            ctx.exit(exit_code)


def _get_error_message_and_exit_code(error: Exception) -> tuple[str, ExitCode]:
    match error:
        case InvalidFile():
            return str(error), ExitCode.INVALID_FILE
        case EasgError():
            return f"Error: {error}", error.exit_code
        case InvalidSubmissionError():
            return f"The file is invalid.\n{error}", ExitCode.INVALID_FILE
        case MissingExtraError():
            return f"Error: {error}", ExitCode.MISSING_EXTRA
        case DataError() | OSError():
            return f"Error: {error}", ExitCode.MISSING_DATA
    return (
        f"Unexpected {type(error).__name__}: {error}\nRun again with EASG_DEBUG=1 for a traceback.",
        ExitCode.INTERNAL_ERROR,
    )


@click.group(
    cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="easg-leaderboard", prog_name="easg")
def cli() -> None:
    """Score, submit and host egocentric action scene graph results."""


def main() -> None:
    """Run the subcommand in `sys.argv`, and exit with its exit code."""
    prioritize_bundled_packages()
    for stream in (sys.stdout, sys.stderr):
        # Escape characters that the stream's encoding lacks, instead of raising UnicodeEncodeError.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if not sys.argv[1:] or sys.argv[1] in SHORT_LIVED_ARGUMENTS:
        _reduce_startup_overhead()
    cli(prog_name="easg")


def _reduce_startup_overhead() -> None:
    """Tune the interpreter for a short-lived process, whose run time is mostly start-up and shutdown."""
    # The matrix products are too small to parallelize, so additional BLAS threads only busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    atexit.register(gc.freeze)
