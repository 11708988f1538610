import pytest

from leaderboard.boards.selectors import get_board
from leaderboard.submissions import moderation, rescoring
from leaderboard.submissions.entries import build_submission_views


@pytest.fixture
def submission(board, user, upload_submission):
    return upload_submission(user, board, 0.9, method="Mine", code_url="https://example.org/alpha")


@pytest.fixture
def click_button(fetch_page):
    """`click_button(submission, user, label)` posts the form of that button on the submission's page."""

    def submit_button_form(submission, user, label):
        button = fetch_page(submission.get_absolute_url(), user).find("button", string=label)
        return fetch_page(button.find_parent("form")["action"], user, post={})

    return submit_button_form


def test_anonymous_user_sees_scores_rank_gain_and_breakdowns(board, submission, user, fetch_page):
    page = fetch_page(submission.get_absolute_url())
    submission_view, prior_view = build_submission_views(
        user, [submission, board.submissions.get(method="Most recent actions")]
    )
    score, _, rank, gain = page.get_texts(".headline strong")
    assert (score, rank, gain) == (
        f"{submission_view.ranking_score:.2f}",
        "#1",
        f"+{submission_view.ranking_score - prior_view.ranking_score:.2f}",
    )
    assert all(text.startswith("[") for text in page.get_texts(".metrics small"))
    assert page.get_texts(".flow h3") == ["By verb frequency", "By noun frequency", "By clip"]


def test_error_analysis_and_file_are_visible_only_to_team_and_organisers(
    submission, user, other_user, create_user, organiser, fetch_page
):
    for viewer, is_allowed in (
        (None, False),
        (other_user, False),
        (create_user(teammate=user), True),
        (organiser, True),
    ):
        page = fetch_page(submission.get_absolute_url(), viewer)
        restricted_texts = ("Worst samples", "Commonest confusions", "wrong guess", "predictions.json")
        assert [text in page.main_text for text in restricted_texts] == [is_allowed] * 4
        assert bool(page.select("main [method=post] button")) == (is_allowed and viewer != organiser)


def test_worst_sample_links_to_its_explorer_step(submission, user, fetch_page):
    page = fetch_page(submission.get_absolute_url(), user)
    link = next(link for link in page.link_urls if "?sample=" in link)
    true_action = page.get_texts(".sides")[0].rpartition("True ")[2]
    assert fetch_page(link).get_texts(".step h2") == [f"{int(link[-3:]) + 1}. {true_action}"]


def test_worst_graphs_link_to_their_explorer_steps(site, organiser, fetch_page):
    submission = get_board("sg-cls", "sample").submissions.get(method="No-video prior")
    page = fetch_page(submission.get_absolute_url(), organiser)
    step_titles = []
    for element in page.select(".folds > details")[:3]:
        step_page = fetch_page(element.find("a", string="Open it in the explorer")["href"])
        graph_id = element.summary.text.split()[0]
        assert graph_id in step_page.get_texts("dd code")
        step_titles += step_page.get_texts(".step h2")
    # An unknown id opens step 1, so only a later step shows that the id was resolved.
    assert any(not title.startswith("1. ") for title in step_titles)


def test_private_submission_is_hidden_from_other_users(
    board, user, other_user, upload_submission, fetch_page, create_challenge
):
    public_submission, private_submission = (
        upload_submission(user, board, 0.1),
        upload_submission(user, board, 1.0, method="Secret", public=False),
    )
    url, private_url = board.get_absolute_url(), private_submission.get_absolute_url()
    listing_urls = [
        "/",
        f"{url}?entries=all",
        f"{url}compare/",
        f"{url}badge.svg",
        f"/teams/{public_submission.team_id}/",
    ]
    listing_urls.append(create_challenge(board).get_absolute_url())
    direct_urls = [
        private_url,
        f"{url}upload/?entry={private_submission.uid}",
        f"{url}compare/?entry={public_submission.uid}&entry={private_submission.uid}",
    ]
    for page_url in direct_urls:
        assert "Secret" in fetch_page(page_url, user).main_text
    for viewer in (None, other_user):
        for page_url in listing_urls:
            assert "Secret" not in fetch_page(page_url, viewer).response.text
        for page_url in direct_urls:
            fetch_page(page_url, viewer, status=404)
    fetch_page(f"{private_url}edit/", other_user, status=404)
    fetch_page(f"{private_url}badge.svg", user, status=404)
    assert fetch_page("/entries/", user).method_names == ["Secret", "Method 0.1"]
    assert fetch_page("/entries/", other_user).method_names == []


def test_anonymous_submission_does_not_reveal_team(
    board, user, upload_submission, fetch_page, create_challenge
):
    submission = upload_submission(
        user, board, 1.0, method="Blind", anonymous=True, code_url="https://example.org/Alpha"
    )
    url = board.get_absolute_url()
    for page_url in (
        "/",
        url,
        f"{url}compare/",
        submission.get_absolute_url(),
        create_challenge(board).get_absolute_url(),
    ):
        html = fetch_page(page_url).response.text
        assert "Blind" in html
        assert "Alpha" not in html
        assert f"/teams/{submission.team_id}/" not in html
    fetch_page(f"/teams/{submission.team_id}/", status=404)


def test_unpublish_publish_and_withdraw_update_board(
    board, submission, user, upload_submission, click_button, fetch_page
):
    upload_submission(user, board, 0.8, method="Next best")
    for label, leader in (
        ("Unpublish", "Next best"),
        (f"Publish as {submission.team}", "Mine"),
        ("Withdraw for good", "Next best"),
    ):
        page = click_button(submission, user, label)
        assert fetch_page(board.get_absolute_url()).method_names[0] == leader
        assert leader in fetch_page("/").main_text
    assert "withdrawn" in page.get_texts(".tag")
    assert page.select("main [method=post] button") == []
    fetch_page(f"{submission.get_absolute_url()}edit/", user, status=403)


def test_cancel_queued_submission(board, user, upload_submission, click_button, fetch_page):
    submission = upload_submission(user, board, 0.5, score=False)
    assert fetch_page(submission.get_absolute_url(), user).select("#entry[hx-get]")
    page = click_button(submission, user, "Cancel")
    assert "cancelled before it was scored" in page.main_text
    assert page.select("#entry[hx-get], main button") == []


def test_cancel_after_scoring_shows_error(submission, user, fetch_page):
    page = fetch_page(f"{submission.get_absolute_url()}cancel/", user, post={})
    assert "cannot be cancelled" in page.get_texts(".notice.error")[0]


def test_edit_preserves_unchanged_fields(submission, user, other_user, fetch_page):
    url = f"{submission.get_absolute_url()}edit/"
    fields = fetch_page(url, user).select("main input:not([type=checkbox]), main input[checked]")
    form = {field["name"]: field.get("value", "on" * field.has_attr("checked")) for field in fields}
    page = fetch_page(url, user, post=form | {"method": "Renamed", "description": "One\n\nTwo"})
    assert page.get_texts("h1") == ["Renamed"]
    assert page.get_texts(".about > p") == ["One", "Two"]
    assert "https://example.org/alpha" in fetch_page(submission.get_absolute_url()).link_urls
    fetch_page(url, other_user, post=form, status=403)


def test_hidden_reason_is_visible_only_to_team(submission, user, fetch_page):
    moderation.hide_submission(None, submission, "Trained on val.")
    assert "Trained on val." in fetch_page(submission.get_absolute_url(), user).main_text
    fetch_page(submission.get_absolute_url(), status=404)


def test_previous_scores_stay_visible_during_rescore(board, submission, fetch_page):
    original_scores = fetch_page(submission.get_absolute_url()).get_texts(".headline strong")
    rescoring.rescore_board(None, board)
    page = fetch_page(submission.get_absolute_url())
    assert "being scored again" in page.main_text
    assert page.get_texts(".headline strong") == original_scores
    assert "being rescored" in fetch_page(board.get_absolute_url()).main_text
