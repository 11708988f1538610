from typing import Any

from django.apps import AppConfig


class SubmissionsConfig(AppConfig):
    name = "leaderboard.submissions"

    def ready(self) -> None:
        from leaderboard.accounts.signals import ban_changing, team_changed

        team_changed.connect(_refresh_changed_team)
        ban_changing.connect(_record_ban_change)


def _refresh_changed_team(team: Any, **_: Any) -> None:
    from leaderboard.submissions.leaderboard_rows import refresh_team_rows

    refresh_team_rows(team)


def _record_ban_change(team: Any, is_banned: bool, reason: str, **_: Any) -> None:
    from leaderboard.submissions.result_changes import record_ban_change

    record_ban_change(team, is_banned, reason)
