import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from evaluation.errors import InvalidSubmissionError
from evaluation.formats.text import decode_text, strip_code_fence
from leaderboard.annotation import corrections, references
from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.models import Action, Project

OPERATIONS: dict[str, Callable[[None, Action], None]] = {
    "reopen": corrections.reopen_action,
    "remove": corrections.remove_action,
    "set-reference": references.set_reference,
    "unset-reference": references.unset_reference,
}


class Command(ProjectCommand):
    help = "Reopen or remove an action of an annotation project, or make it a reference task."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("uid", help="its graph_uid, which `annotation_status --actions` lists")
        parser.add_argument("operation", choices=OPERATIONS)
        parser.add_argument(
            "--graph",
            type=Path,
            metavar="FILE",
            help="for set-reference: JSON with triplets and groundings (default: its merged graph)",
        )

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        action = corrections.get_action(project, options["uid"])
        if options["graph"] is None:
            OPERATIONS[options["operation"]](None, action)
        elif options["operation"] == "set-reference":
            references.set_reference(None, action, _read_graph(options["graph"]))
        else:
            raise CommandError("--graph applies only to set-reference.")
        self.stdout.write(f"Done: {options['operation']} {action}. Its stage is {action.stage}.")


def _read_graph(path: Path) -> object:
    try:
        return json.loads(strip_code_fence(decode_text(path.read_bytes()))) or {}
    except (ValueError, RecursionError, InvalidSubmissionError) as error:
        raise CommandError(f"{path} is not a graph in JSON: {error}") from None
