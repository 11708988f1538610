"""User input is escaped in pages and badges."""

from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from django.core.files.base import ContentFile

from evaluation.error_analysis import Row
from leaderboard.pages.templatetags.formatting import render_breakdown_rows
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions

NAMES = ["<script>alert(1)</script>", '"><img src=x>', "=1+1", "a|b", "50%_&", "张伟", "{{ 7|add:7 }} &lt;"]
INJECTED_ELEMENT_SELECTOR = "script:not([src^='/static/']), img[src=x]"


@pytest.mark.parametrize("name", NAMES)
def test_names_are_escaped_in_pages_and_badges(
    board, create_user, upload_submission, fetch_page, client, create_challenge, name
):
    user = create_user(name)
    submission = upload_submission(user, board, 1.0, method=name, description=name)
    challenge = create_challenge(board, name=name, rules=name)
    challenge.announcements.create(title=name, text=name)
    url, submission_url = board.get_absolute_url(), submission.get_absolute_url()
    for page_url in (
        *("/", "/entries/", "/challenges/", challenge.get_absolute_url(), f"/teams/{submission.team_id}/"),
        *(
            url,
            f"{url}upload/?entry={submission.uid}",
            f"{url}compare/?entry={submission.uid}&entry={submission.uid}",
        ),
        *(submission_url, f"{submission_url}edit/"),
    ):
        page = fetch_page(page_url, user)
        assert name in page.main_text, page_url
        assert page.select(INJECTED_ELEMENT_SELECTOR) == [], page_url

    search_page = fetch_page(f"{url}?q={quote(name)}")
    assert search_page.method_names == [name]
    assert search_page.select_one("[name=q]")["value"] == name
    assert f"{name}: 100.00" in search_page.get_texts(".chart title")

    for page_url in (url, submission_url):
        badge = client.get(f"{page_url}badge.svg")
        assert badge["Content-Type"].startswith("image/svg+xml")
        texts = [text.text for text in ElementTree.fromstring(badge.content).findall(".//{*}text")]
        assert texts == ["EASG anticipation-t5/sample (made-up)", f"#1 {name} · Top-5 100.00"]


def test_badge_is_valid_xml_for_long_and_unprintable_names(board, user, upload_submission, client):
    submission = upload_submission(user, board, 1.0, method="A\uffff" + "long " * 20)
    badge = ElementTree.fromstring(client.get(f"{submission.get_absolute_url()}badge.svg").content)
    assert "Along long" in badge.find("{*}title").text
    assert int(badge.get("width")) < 700


def test_file_name_and_content_are_escaped(board, user, fetch_page):
    file = ContentFile(b'{"predictions": {"<img src=x>": [["a", "b"]]}}', "<img src=x>.json")
    fetch_page(f"{board.get_absolute_url()}upload/", user, post={"file": file, "method": "Mine"})
    process_queued_submissions()
    page = fetch_page(Submission.objects.get(method="Mine").get_absolute_url(), user)
    assert "<img src=x>.json has" in page.main_text
    assert page.select(INJECTED_ELEMENT_SELECTOR) == []


@pytest.mark.parametrize("field", ["paper_url", "code_url"])
@pytest.mark.parametrize(
    "link",
    ["javascript:alert(1)", " JavaScript://example.org/%0Aalert(1)", "data:text/html,x", "ftp://a.org/x"],
)
def test_non_http_url_is_rejected(
    board, user, upload_submission, build_predictions_file, fetch_page, field, link
):
    submission = upload_submission(user, board, 0.5, score=False)
    form = {"method": "Linked", field: link}
    fetch_page(
        f"{board.get_absolute_url()}upload/",
        user,
        post=form | {"file": build_predictions_file(board, 0.5)},
        status=400,
    )
    assert fetch_page(f"{submission.get_absolute_url()}edit/", user, post=form).select(f"#id_{field}_error")
    assert not Submission.objects.filter(method="Linked").exists()


def test_breakdown_rows_escape_their_label_and_link():
    html = render_breakdown_rows([Row("<b>", 1200, (-1.25, None))], {"<b>": '/a"b'})
    assert html == (
        '<tr><th scope="row"><a href="/a&quot;b">&lt;b&gt;</a></th><td class="number muted">1,200</td>'
        '<td class="number">−1.2</td><td class="number">–</td></tr>'
    )
