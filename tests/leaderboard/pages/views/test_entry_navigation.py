"""Navigation from an entry's page to the admin and to its samples."""

import pytest


@pytest.mark.usefixtures("default_review_threshold")
def test_organiser_link_lists_only_the_entry_awaiting_review(
    board, user, organiser, upload_submission, fetch_page
):
    upload_submission(user, board, 0.5)
    submission = upload_submission(user, board, 1.0, method="Copied labels", public=True)
    url = submission.get_absolute_url()
    link = fetch_page(url, organiser).find("a", string="Verify or hide")
    assert fetch_page(link["href"], organiser).get_texts("#result_list .field-method") == ["Copied labels"]
    assert link["href"] not in fetch_page(url, user).link_urls


def test_unknown_sample_id_keeps_the_form_and_its_value(board, user, upload_submission, fetch_page):
    submission = upload_submission(user, board, 0.5)
    page = fetch_page(f"{submission.get_absolute_url()}sample/?id=mistyped", user, status=400)
    assert "has no sample with this id" in page.get_texts("[role=alert]")[0]
    assert page.select_one("#sample-id")["value"] == "mistyped"
