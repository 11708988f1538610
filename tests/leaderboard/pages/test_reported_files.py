"""The files of `reported_files`, and the binary table formats, through the upload page and the API."""

import json

import pandas as pd
import pytest
from django.core.files.base import ContentFile

from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.evaluation.formats.reported_files import FIXTURE_DIRECTORY, REPORTED_FILES, ReportedFile
from tests.evaluation.formats.table_files import encode_parquet, encode_workbook


@pytest.fixture
def uploads():
    summaries = json.loads((FIXTURE_DIRECTORY / "right-summaries.json").read_bytes())
    table = pd.DataFrame(summaries.items(), columns=["id", "summary"])
    return [
        *((file, file.path.read_bytes()) for file in REPORTED_FILES),
        (ReportedFile("run.xlsx", "summarization", 36.32), encode_workbook(table)),
        (ReportedFile("run.parquet", "summarization", 36.32), encode_parquet(table)),
    ]


def test_page_gives_the_expected_results(uploads, user, fetch_page):
    for file, content in uploads:
        url = f"/boards/{file.track}/sample/upload/"
        page = fetch_page(url, user, post={"file": ContentFile(content, file.name), "method": file.name})
        process_queued_submissions()
        result = fetch_page(url + page.select_one("#result")["hx-get"], user).select_one("#result")
        assert file.message in result.get_text(), file.name
        if file.score is not None:
            entry_page = fetch_page(result.select_one('a:-soup-contains("See the")')["href"], user)
            assert f"{file.score:.2f}" in entry_page.main_text, file.name


def test_api_gives_the_expected_results(uploads, user, get_api_client):
    client = get_api_client(user)
    for file, content in uploads:
        response = client.post(
            f"/api/v1/boards/{file.track}/sample/submissions/",
            {"file": ContentFile(content, file.name), "method": file.name},
        )
        process_queued_submissions()
        submission = client.get(response["Location"]).json()
        assert file.message in str(submission["errors"] + submission["warnings"]), file.name
        if file.score is None:
            assert submission["status"] == "invalid", file.name
        else:
            assert submission["metrics"][file.metric] == pytest.approx(file.score, abs=0.005), file.name
