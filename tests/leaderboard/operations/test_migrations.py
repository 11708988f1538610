from django.apps import apps
from django.core.management import call_command


def test_every_model_change_has_a_migration(db):
    # Without labels, `makemigrations` skips an app that has no migrations directory.
    app_labels = [app.label for app in apps.get_app_configs() if app.name.startswith("leaderboard.")]
    call_command("makemigrations", *app_labels, check=True, dry_run=True)
