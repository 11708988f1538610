"""The licence requirement and the published results on a site with non-synthetic data."""

import pytest
from django.core.files.base import ContentFile

from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG
from leaderboard.accounts.licence import withdraw_licence
from leaderboard.accounts.models import LicencePolicy
from leaderboard.boards.models import Frame
from leaderboard.boards.selectors import get_board
from leaderboard.core.files import store_file
from leaderboard.importer.public_splits import import_source
from leaderboard.submissions.models import Status, Submission
from leaderboard.workers.inline_scoring import process_queued_submissions


@pytest.fixture
def val_board(site, unmarked_source_directory):
    import_source(unmarked_source_directory)
    queued_submissions = Submission.objects.filter(status=Status.QUEUED)
    queued_submissions.exclude(board__track="anticipation-t5", board__split="val").update(
        status=Status.CANCELLED
    )
    process_queued_submissions()
    return get_board("anticipation-t5", "val")


def test_data_is_visible_only_to_licence_holders(
    val_board, unmarked_source_directory, user, upload_submission, fetch_page, client
):
    clips = read_source(unmarked_source_directory).clips
    clip, submission = clips[0], upload_submission(user, val_board, 0.5)
    Frame.objects.create(
        dataset_name=EGO4D_EASG.name,
        name=f"{clip.graphs[0].id}/pre",
        file=store_file("frames", ContentFile(b"jpeg")).name,
    )
    url, reference_submission = (
        val_board.get_absolute_url(),
        val_board.submissions.filter(reference=True).first(),
    )
    restricted_urls = [
        "/dataset/clips/",
        f"/dataset/clips/{clip.uid}/",
        f"/dataset/frames/{clip.graphs[0].id}/pre/",
    ]
    partly_restricted_urls = [
        submission.get_absolute_url(),
        f"{url}compare/?entry={submission.uid}&entry={reference_submission.uid}",
    ]
    listing_urls = ["/dataset/", url, f"{url}upload/"]

    def is_data_visible(page_url, user):
        page = fetch_page(page_url, user)
        has_download_link = any("/val/example/" in link for link in page.link_urls)
        return has_download_link or any(clip.uid in page.response.text for clip in clips)

    assert all(
        is_data_visible(page_url, user)
        for page_url in (*restricted_urls[:2], *partly_restricted_urls, *listing_urls)
    )
    client.force_login(user)
    frame = client.get(restricted_urls[2])
    assert (frame.getvalue(), frame["Content-Type"]) == (b"jpeg", "image/jpeg")
    assert "private" in frame["Cache-Control"]

    LicencePolicy.objects.update_or_create(defaults={"approval_required": True})
    user.licence_confirmations.update(approved_at=None)
    assert "once an organiser approves" in fetch_page(url, user).main_text
    fetch_page(restricted_urls[0], user, status=403)

    withdraw_licence(user, EGO4D_EASG)
    for page_url in restricted_urls:
        assert fetch_page(page_url).get_texts("h1") == ["Sign in"]
        assert f"/account/licence/?next={page_url}" in fetch_page(page_url, user, status=403).link_urls
    for page_url in ("/", *partly_restricted_urls, *listing_urls):
        assert not is_data_visible(page_url, None), page_url
        assert not is_data_visible(page_url, user), page_url
    assert "By clip" in fetch_page(submission.get_absolute_url(), user).main_text
    assert "confirmed it holds that licence" in fetch_page(submission.get_absolute_url(), user).main_text
    assert fetch_page(f"{url}upload/", user).select("#upload") == []


def test_published_results_are_shown_and_only_archived_sample_has_banner(val_board, fetch_page, organiser):
    page = fetch_page("/boards/sg-cls/val/")
    assert page.get_texts(".quoted td.rank") == ["–", "–"]
    assert page.get_texts(".quoted td.ranking") == ["44.3", "0.4"]
    assert "Table 3 of Rodin et al." in page.main_text
    assert fetch_page("/boards/sg-cls/val/?q=zebra").select(".quoted") == []
    assert fetch_page("/boards/anticipation-t20/trainval/").get_texts(".quoted td.ranking") == [
        "9.24",
        "4.98",
    ]
    assert (
        fetch_page("/boards/summarization/trainval/").get_texts(".quoted .tag")
        == ["quoted, not comparable"] * 3
    )

    assert page.select(".made-up") == fetch_page("/").select(".made-up") == []
    archived_board = get_board("edge-cls", "sample")
    assert "boards of the real data" in fetch_page(archived_board.get_absolute_url()).get_texts(".made-up")[0]
    links = fetch_page(archived_board.submissions.first().get_absolute_url(), organiser).link_urls
    assert not any("/clips/" in link for link in links)
