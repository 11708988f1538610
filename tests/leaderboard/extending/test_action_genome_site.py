"""One site serves Ego4D-EASG and Action Genome."""

import pytest
from django.core.management import call_command

from evaluation.datasets.action_genome.annotations import FILTERED_OBJECT_FILE_NAME, OBJECT_FILE_NAME
from evaluation.datasets.action_genome.synthetic import write_synthetic_dataset
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board
from leaderboard.importer.public_splits import ensure_data_imported
from leaderboard.workers.inline_scoring import process_queued_submissions


@pytest.fixture
def shared_site(site):
    ensure_data_imported()
    process_queued_submissions()


def test_the_pages_show_the_sample(shared_site, client):
    first_section, second_section = client.get("/").text.split('<section id="boards-')[1:]
    assert ["/boards/ag-" in section for section in (first_section, second_section)] == [False, True]
    assert second_section.count("Frequency prior") == 3
    entry = get_board("ag-sgdet", "sample").submissions.get()
    expected_texts_by_url = {
        "/boards/ag-predcls/sample/": ["Semi Constraint", "Frequency prior", OBJECT_FILE_NAME],
        entry.get_absolute_url(): ["Person not found", OBJECT_FILE_NAME],
        "/datasets/action-genome/": ["Spatial relations", "ji2020action"],
        "/datasets/action-genome/clips/": ["S0010"],
        "/datasets/action-genome/clips/S0010/": ["person, "],
    }
    for url, expected_texts in expected_texts_by_url.items():
        page = client.get(url).text
        assert [text for text in expected_texts if text not in page] == [], url
        assert "camera wearer" not in page


def test_an_import_has_its_own_boards_and_licence(shared_site, tmp_path, create_user, get_api_client):
    def list_other_boards():
        return list(Board.objects.exclude(track__startswith="ag-").values_list("pk", "current", "archived"))

    write_synthetic_dataset(tmp_path, 1, 5, 5, include_filtered_file=True)
    (tmp_path / SYNTHETIC_MARKER_FILENAME).unlink()
    boards_before = list_other_boards()
    call_command("import_data", data=tmp_path)
    assert list_other_boards() == boards_before

    api_client = get_api_client(create_user("Alpha"))
    assert [
        api_client.get(f"/api/v1/boards/{track}/test/").json()["annotation_file"]
        for track in ("ag-predcls", "ag-sgdet")
    ] == [OBJECT_FILE_NAME, FILTERED_OBJECT_FILE_NAME]
    assert api_client.get("/api/v1/boards/ag-sgdet/test/labels/").status_code == 403
    api_client.post("/api/v1/me/licences/action-genome/", {"confirmed": True})
    assert api_client.get("/api/v1/boards/ag-sgdet/test/labels/").status_code == 200
