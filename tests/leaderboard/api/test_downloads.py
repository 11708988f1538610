import gzip
import hashlib
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts.licence import withdraw_licence
from leaderboard.boards.downloads import attach_file
from leaderboard.boards.rules import configure_board
from leaderboard.core.exceptions import ServiceError

HIDDEN_BOARD_PATH = "/api/v1/boards/anticipation-t5/test/"


def test_downloads_match_their_listed_checksum_and_size(board, client):
    attach_file(None, board, "frames.zip", ContentFile(b"frames"))
    downloads = client.get("/api/v1/boards/anticipation-t5/sample/").json()["downloads"]
    names = {download["name"].partition(".")[0] for download in downloads}
    assert names == {"inputs", "vocabulary", "labels", "train", "example", "frames"}
    for download in downloads:
        content = client.get(download["url"]).getvalue()
        assert (hashlib.sha256(content).hexdigest(), len(content)) == (download["sha256"], download["size"])


def test_download_supports_gzip_and_etag(site, client):
    path = "/api/v1/boards/sg-cls/sample/inputs/"
    plain_response, gzip_response = client.get(path), client.get(path, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(gzip_response.content) == plain_response.content
    assert client.get(path, headers={"If-None-Match": plain_response["ETag"]}).status_code == 304


@pytest.mark.parametrize(
    ("track", "has_verb", "has_objects"),
    [("edge-cls", True, True), ("sg-cls", True, False), ("easg-cls", False, False)],
)
def test_inputs_contain_only_the_fields_of_the_track(site, client, track, has_verb, has_objects):
    for sample in client.get(f"/api/v1/boards/{track}/sample/inputs/").json()["samples"]:
        assert set(sample) == {"id", "slots", "location"} | ({"verb"} if has_verb else set())
        assert all(
            set(slot) == {"boxes"} | ({"object"} if has_objects else set()) for slot in sample["slots"]
        )


def test_real_data_requires_the_licence(hidden_board, client, create_user, get_api_client):
    attach_file(None, hidden_board, "features.npz", ContentFile(b"features"))
    licensed_user, unlicensed_user = create_user("Licensed"), create_user("Unlicensed")
    withdraw_licence(unlicensed_user, DEFAULT_DATASET)
    for download in client.get(HIDDEN_BOARD_PATH).json()["downloads"]:
        responses = [
            api_client.get(download["url"])
            for api_client in (client, get_api_client(unlicensed_user), get_api_client(licensed_user))
        ]
        assert [response.status_code for response in responses] == [401, 403, 200]
        assert "private" in responses[-1]["Cache-Control"]
    assert get_api_client(licensed_user).get(f"{HIDDEN_BOARD_PATH}labels/").status_code == 404

    configure_board(None, hidden_board, {"opens_at": timezone.now() + timedelta(days=1)})
    assert (
        "published when it opens"
        in get_api_client(licensed_user).get(f"{HIDDEN_BOARD_PATH}inputs/").json()["detail"]
    )


@pytest.mark.parametrize("name", ["../secret", "a b.zip", "labels.json", ""])
def test_invalid_or_reserved_attachment_name_is_rejected(board, name):
    with pytest.raises(ServiceError, match="name"):
        attach_file(None, board, name, ContentFile(b"x"))
