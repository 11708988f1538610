from typing import Any

from leaderboard.annotation.commands import SourcesCommand
from leaderboard.annotation.projects import add_sources, get_project


class Command(SourcesCommand):
    help = "Add videos or actions to an annotation project, and resume an interrupted or failed extraction."

    def handle(self, *args: Any, **options: Any) -> None:
        project = get_project(options["name"])
        old_issue_count = project.import_issues.count()
        add_sources(None, project, self.read_sources(options), should_enqueue=options["background"])
        self.prepare_and_report(project, options, old_issue_count)
