from datetime import UTC, datetime

from django.template.loader import render_to_string
from django.utils import timezone


def test_notification_time_includes_the_time_zone():
    context = {"timestamp": datetime(2030, 1, 2, 3, 4, tzinfo=UTC)}
    with timezone.override("Asia/Tokyo"):
        body = render_to_string("account/email/password_reset_message.txt", context)
    assert "2 January 2030, 12:04 JST" in body
    assert "all your API tokens were revoked" in body
