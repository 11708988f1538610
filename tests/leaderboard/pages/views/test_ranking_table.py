"""The marks and links of a board's table, and the rank on an entry's page."""

import html
import re

from leaderboard.submissions import actions


def find_marked_scores(client, board):
    return re.findall(r'<strong class="best">(.*?)</strong>', client.get(f"/boards/{board}/").text)


def test_best_score_is_marked_only_with_a_significant_lead(board, create_user, upload_submission, client):
    upload_submission(create_user("Ada"), board, 1)
    assert set(find_marked_scores(client, board)) == {"100.00"}
    runner_up = upload_submission(create_user("Bo"), board, 1 - 1 / board.edition.sample_count)
    assert runner_up.scores.get().value < 100
    assert find_marked_scores(client, board) == []


def test_hidden_live_scores_are_not_marked(hidden_board, create_user, upload_submission, client):
    upload_submission(create_user("Ada"), hidden_board, 1)
    assert find_marked_scores(client, hidden_board) == []


def test_latex_link_of_all_metrics_exports_every_column(site, client):
    page = client.get("/boards/sg-cls/sample/?metrics=all")
    latex = client.get(html.unescape(re.search(r'href="([^"]*export/tex/[^"]*)"', page.text)[1])).text
    header_line = next(line for line in latex.splitlines() if line.startswith("Rank & "))
    assert len(header_line.split(" & ")) == 3 + len(page.context["board"].track_spec.columns)


def test_withdrawn_entry_has_no_hypothetical_rank(board, create_user, upload_submission, client):
    client.force_login(user := create_user("Ada"))
    submission = upload_submission(user, board, 0.9, public=False)
    assert "Would rank" in client.get(submission.get_absolute_url()).text
    actions.withdraw_submission(user, submission)
    assert "Would rank" not in client.get(submission.get_absolute_url()).text


def test_comparison_of_three_entries_is_rejected(board, create_user, upload_submission, client):
    user = create_user("Ada")
    uids = [upload_submission(user, board, accuracy).uid for accuracy in (0.1, 0.5, 0.9)]
    assert "3 were ticked" in client.get(f"/boards/{board}/compare/", {"entry": uids}).text


def test_board_shows_the_support_of_mean_recall(site, client):
    [support] = client.get("/api/v1/boards/sg-cls/sample/").json()["class_support"]
    assert len(support["counts"]) > 1
    page = client.get("/boards/sg-cls/sample/").text
    assert all(f"<code>{name}</code> {count}" in page for name, count in support["counts"].items())
