from leaderboard.audit.models import Event
from tests.leaderboard.forms.html_forms import open_form


def test_duplicate_submission_creates_one_announcement(board, organiser, create_challenge):
    challenge = create_challenge(board)
    form = open_form(organiser, f"/admin/challenges/challenge/{challenge.pk}/change/", "Save")
    values = {
        "announcements-TOTAL_FORMS": 1,
        "announcements-0-title": "Extension",
        "announcements-0-text": "One more week.",
        "announcements-0-posted_at_0": "2030-01-01",
        "announcements-0-posted_at_1": "00:00",
    }
    assert form.submit(**values).status_code == 302
    expected_event_count = Event.objects.count()
    response = form.submit(**values)
    assert (challenge.announcements.count(), Event.objects.count()) == (1, expected_event_count)
    assert response.status_code == 302
