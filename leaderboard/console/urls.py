from django.urls import path

import leaderboard.core.routes  # noqa: F401 (registers the `dataset` converter)
from leaderboard.console.views import boards, challenges, data, entrants, entries, finishing, jobs, overview
from leaderboard.console.views.base import restrict_to_organisers

READ, ACTION, FORM = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
BOARD, CHALLENGE = "boards/<slug:track>/<slug:split>/", "challenges/<slug:slug>/"

ROUTES = (
    ("", overview.show_home, "home", READ),
    ("audit/", overview.list_events, "audit", READ),
    ("data/", data.show_data, "data", READ),
    ("data/import/", data.import_data, "import_data", FORM),
    ("data/hidden-split/", data.plan_hidden_split, "hidden_split", FORM),
    ("data/<dataset:dataset_name>/rehearsal/", data.download_rehearsal_file, "rehearsal_file", READ),
    ("jobs/", jobs.list_jobs, "jobs", READ),
    ("jobs/<int:pk>/", jobs.show_job, "job", READ),
    ("jobs/<int:pk>/cancel/", jobs.cancel_job, "cancel_job", ACTION),
    ("jobs/<int:pk>/confirm/", jobs.confirm_dry_run, "confirm_dry_run", ACTION),
    (BOARD, boards.edit_board, "board", FORM),
    (BOARD + "attach/", boards.add_attachment, "attach", FORM),
    (BOARD + "frames/", boards.attach_frames, "frames", FORM),
    (BOARD + "key/", boards.download_key, "key", READ),
    (BOARD + "contacts/", boards.download_contacts, "board_contacts", READ),
    (BOARD + "rescore/", boards.rescore_board, "rescore_board", ACTION),
    (BOARD + "reveal/", boards.reveal_board, "reveal_board", ACTION),
    ("entries/", entries.list_entries, "entries", READ),
    ("entries/<int:pk>/", entries.moderate_entry, "entry", FORM),
    ("teams/", entries.list_teams, "teams", READ),
    ("teams/<int:pk>/", entries.moderate_team, "team", FORM),
    ("new-challenge/", challenges.edit_challenge, "new_challenge", FORM),
    (CHALLENGE, challenges.show_challenge, "challenge", READ),
    (CHALLENGE + "edit/", challenges.edit_challenge, "edit_challenge", FORM),
    (CHALLENGE + "delete/", challenges.delete_challenge, "delete_challenge", ACTION),
    (CHALLENGE + "preview/", challenges.preview_challenge, "preview", READ),
    (CHALLENGE + "announcements/", challenges.post_announcement, "announcements", FORM),
    ("announcements/<int:pk>/mail/", challenges.mail_announcement, "mail_announcement", ACTION),
    (CHALLENGE + "entrants/", entrants.list_entrants, "entrants", READ),
    (CHALLENGE + "duplicates/", entrants.list_duplicates, "duplicates", READ),
    ("registrations/<int:pk>/", entrants.decide_registration, "registration", FORM),
    (CHALLENGE + "finish/", finishing.show_checklist, "finishing", READ),
    (CHALLENGE + "close/", finishing.close_challenge, "close_challenge", ACTION),
    (CHALLENGE + "reveal/", finishing.reveal_challenge, "reveal_challenge", ACTION),
    (CHALLENGE + "results/<slug:export_format>/", finishing.download_results, "results", READ),
    (CHALLENGE + "contacts/", finishing.download_contacts, "contacts", READ),
)

app_name = "console"
urlpatterns = [
    path(route, restrict_to_organisers(view, *methods), name=name) for route, view, name, methods in ROUTES
]
