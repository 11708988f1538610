import json
import re
from datetime import timedelta

from django.utils import timezone

from evaluation.datasets.ego4d_easg.master_file import read_master_file
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_master_file
from evaluation.tracks import TRACKS
from evaluation.vocabulary import normalize_label
from leaderboard.boards.models import Board
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.importer import hidden_splits
from tests.ego4d_tracks import EGO4D_TRACKS


def test_downloads_contain_no_hidden_labels(site, create_user, get_api_client, tmp_path):
    write_synthetic_master_file(master_path := tmp_path / "master.json", 2, 125)
    plan = hidden_splits.plan_hidden_import(master_path, "test", list(EGO4D_TRACKS), 0)
    hidden_splits.import_hidden_split(plan, timezone.now())
    api_client, clips = get_api_client(create_user("Ada")), read_master_file(master_path)

    files = {}
    for track in EGO4D_TRACKS:
        for file in api_client.get(f"/api/v1/boards/{track}/test/").json()["downloads"]:
            files[track, file["name"].partition(".")[0]] = api_client.get(file["url"]).content
        assert api_client.get(f"/api/v1/boards/{track}/test/labels/").status_code == 404
    assert {kind for _, kind in files} == {"inputs", "vocabulary", "train", "example"}

    # No download contains a source id, and only the inputs derive from the hidden clips.
    all_content = b"".join(files.values()).decode(errors="replace")
    assert not [name for uid, clip in clips.items() for name in (uid, clip.video_uid) if name in all_content]
    assert plan.hmac_secret not in all_content
    for track in EGO4D_TRACKS:
        for kind in ("vocabulary", "train"):
            assert files[track, kind] == api_client.get(f"/api/v1/boards/{track}/sample/{kind}/").content
        inputs = load_task(get_board(track, "test").edition).inputs
        assert files[track, "example"] == TRACKS[track].submission_format.build_example_file(inputs).content

    samples = {track: json.loads(files[track, "inputs"])["samples"] for track in EGO4D_TRACKS}

    def collect_keys(value):
        if isinstance(value, dict):
            return {key for key, item in value.items() if item is not None} | collect_keys(
                list(value.values())
            )
        return set().union(*map(collect_keys, value)) if isinstance(value, list) else set()

    box_keys, action_keys = {"id", "slots", "boxes", "pre", "pnr", "post"}, {"id", "verb", "noun", "triplets"}
    assert {track: collect_keys(samples[track]) for track in EGO4D_TRACKS} == {
        "easg-det": {"id"},
        "edge-cls": box_keys | {"verb", "object"},
        "sg-cls": box_keys | {"verb"},
        "easg-cls": box_keys,
        "anticipation-t5": action_keys | {"observed"},
        "anticipation-t20": action_keys | {"observed"},
        "summarization": action_keys | {"graphs"},
    }

    # The key lists each sample's input graphs. No sample's target graph may be the input of another.
    key_rows = hidden_splits.load_key_rows(Board.objects.filter(split="test"))
    assert {(row.track, row.id) for row in key_rows} == {
        (track, sample["id"]) for track in EGO4D_TRACKS for sample in samples[track]
    }
    video_track_groups = {(row.video_uid, re.sub(r"-t\d+", "", row.track)) for row in key_rows}
    assert len(video_track_groups) == len({row.video_uid for row in key_rows})
    input_graph_uids = {graph for row in key_rows for graph in row.graph_uids}
    for row in key_rows:
        if row.track.startswith("anticipation"):
            graphs = clips[row.clip_uid].graphs
            (target,) = (graph for graph in graphs if graph.pre == row.observe_until_frame + 1)
            assert target.uid not in input_graph_uids
            (window,) = (sample["observed"] for sample in samples[row.track] if sample["id"] == row.id)
            expected_verbs = [normalize_label(graph.verb) for graph in graphs if graph.uid in row.graph_uids]
            assert [action["verb"] for action in window] == expected_verbs


def test_unopened_board_rejects_downloads_and_uploads(
    site, master_path, create_user, get_api_client, build_predictions_file
):
    (board,) = hidden_splits.import_hidden_split(
        hidden_splits.plan_hidden_import(master_path, "test", ["anticipation-t5"], 0.5)
    )
    api_client, url = get_api_client(create_user("Ada")), "/api/v1/boards/anticipation-t5/test/"
    response = api_client.post(
        f"{url}submissions/", {"file": build_predictions_file(board, 1), "method": "Early"}
    )
    assert (response.status_code, response.json()["detail"]) == (409, f"{board} has not opened yet.")
    assert "has not opened yet" in api_client.get(board.get_absolute_url()).text

    now, one_day = timezone.now(), timedelta(days=1)
    for rules in ({}, {"closes_at": now}, {"closes_at": None, "opens_at": now + one_day, "archived": True}):
        configure_board(None, board, rules)
        assert api_client.get(f"{url}inputs/").status_code == 403
    configure_board(None, board, {"opens_at": now})
    assert api_client.get(f"{url}inputs/").status_code == 200


def test_reimport_preserves_opening_time(hidden_board, master_path):
    expected_opens_at = hidden_board.opens_at
    plan = hidden_splits.plan_hidden_import(master_path, "test", ["anticipation-t5"], 0.5)
    hidden_board.edition.dataset.checksum = "before the correction"
    hidden_board.edition.dataset.save()
    (board,) = hidden_splits.import_hidden_split(plan, timezone.now())
    assert board.opens_at == expected_opens_at
