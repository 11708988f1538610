from django.apps import AppConfig


class ChallengesConfig(AppConfig):
    name = "leaderboard.challenges"

    def ready(self) -> None:
        from leaderboard.accounts.signals import membership_change_requested
        from leaderboard.challenges import registration
        from leaderboard.submissions.signals import upload_requested

        upload_requested.connect(registration.require_approved_registration)
        membership_change_requested.connect(registration.require_changeable_members)
