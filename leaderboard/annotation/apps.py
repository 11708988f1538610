from importlib import import_module

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "leaderboard.annotation"

    def import_models(self) -> None:
        super().import_models()
        import_module(f"{self.name}.comparisons.models")

    def ready(self) -> None:
        from leaderboard.annotation import eligibility
        from leaderboard.submissions.signals import ineligible_teams_requested, upload_requested

        upload_requested.connect(eligibility.reject_annotator_upload)
        ineligible_teams_requested.connect(eligibility.get_ineligible_teams)
