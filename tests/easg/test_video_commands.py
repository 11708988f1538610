"""`easg render`, `easg frames` and `easg features`, and the chain of docs/video.md."""

import shutil
import sys

import pytest
from django.core.management import call_command

from easg.client import Client
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from evaluation.datasets.ego4d_easg import spec
from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.datasets.ego4d_easg.synthetic import (
    master_writer,
    source_writer,
    video_renderer,
    write_synthetic_dataset,
)
from leaderboard.accounts.tokens import create_token
from leaderboard.boards.selectors import get_board
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.documents import extract_shell_commands

SMALLEST_MODEL = "timm/resnet18.a1_in1k"


@pytest.fixture
def small_source(working_directory, monkeypatch):
    """The directory `small`, with one clip of 22 actions in each split."""
    monkeypatch.setattr(source_writer, "ACTION_COUNT_RANGE", (22, 22))
    write_synthetic_dataset(working_directory / "small", scale=0.01)
    return working_directory / "small"


@pytest.fixture(scope="module")
def download_model():
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.snapshot_download(SMALLEST_MODEL, allow_patterns=["config.json", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"needs {SMALLEST_MODEL} from the Hugging Face Hub: {error}")


def test_frames_lists_missing_videos_and_resumes(run_cli, small_source, working_directory):
    run_cli("render", "--data", small_source, "--out", "videos")
    train_clip, sample_clip = read_source(small_source).clips
    video_path = working_directory / "videos" / f"{sample_clip.uid}.mp4"
    video_path.rename("moved.mp4")
    arguments = ("frames", "--videos", "videos", "--track", "sg-cls", "--split", "train", "--split", "sample")
    arguments += ("--data", small_source, "--out", "frames", "--json")

    result = run_cli(*arguments, exit_code=3)

    assert f"{sample_clip.uid}.mp4 does not exist" in result.stderr
    (failure,) = result.json()["failures"]
    shutil.move("moved.mp4", video_path)
    assert run_cli(*arguments).json() == {
        "written": failure["frames"],
        "existing": result.json()["written"],
        "failures": [],
    }
    assert {path.name for path in (working_directory / "frames").iterdir()} == {
        f"{graph.location.clip_uid}_{number:06d}.jpg"
        for graph in train_clip.graphs + sample_clip.graphs
        for number in (graph.location.pre, graph.location.pnr, graph.location.post)
    }


def test_anticipation_method_reads_computed_features(run_cli, small_source, download_model):
    board = ("--track", "anticipation-t5", "--split", "sample", "--data", small_source)
    run_cli("render", "--data", small_source, "--out", "videos")
    run_cli("frames", "--videos", "videos", *board, "--split", "train", "--out", "frames")
    arguments = ("features", "--frames", "frames", *board, "--out", "features", "--json")
    arguments += ("--model", SMALLEST_MODEL, "--image-size", 32)
    method = ("baseline", "run", "copy-or-compose", *board, "--features", "features", "--epochs", 1)

    run_cli(*arguments)
    assert "features are missing" in run_cli(*method, exit_code=2).stderr
    assert run_cli(*arguments, "--split", "train").json()["existing"] > 0
    assert run_cli(*method, "--json").json()["metrics"]


def test_render_rejects_real_annotations(run_cli, small_source):
    (small_source / SYNTHETIC_MARKER_FILENAME).unlink()

    result = run_cli("render", "--data", small_source, "--out", "videos", exit_code=3)

    assert "not a generated sample" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "module_name", "extra"),
    [(("frames", "--videos"), "av", "video"), (("features", "--frames"), "transformers", "vision")],
)
def test_missing_extra_is_named(run_cli, monkeypatch, arguments, module_name, extra):
    monkeypatch.setitem(sys.modules, module_name, None)

    result = run_cli(*arguments, ".", "--track", "sg-cls", "--split", "sample", "--out", "out", exit_code=8)

    assert f"`{extra}` extra" in result.stderr


def test_documented_chain_makes_hidden_reference_entry(
    live_server, organiser, run_cli, monkeypatch, download_model
):
    monkeypatch.setenv("EASG_URL", live_server.url)
    monkeypatch.setenv("EASG_TOKEN", create_token(organiser, "test")[1])
    wait_for_submission = Client.wait

    def score_and_wait(client, *arguments):
        process_queued_submissions()
        return wait_for_submission(client, *arguments)

    monkeypatch.setattr(Client, "wait", score_and_wait)
    # Fewer clips, actions and pixels than documented, for speed.
    monkeypatch.setattr(source_writer, "CLIP_COUNTS_BY_SPLIT", {"train": 9, "val": 3})
    monkeypatch.setattr(source_writer, "ACTION_COUNT_RANGE", (22, 22))
    monkeypatch.setattr(master_writer, "ACTION_COUNT_RANGE", (3, 3))
    monkeypatch.setattr(spec, "HIDDEN_CLIPS_PER_SCALE", 22)
    monkeypatch.setattr(video_renderer, "FRAME_SIZE", (64, 36))

    for arguments in extract_shell_commands("video.md"):
        if arguments[0] == "manage":
            call_command(*arguments[1:])
        else:
            run_cli(*("32" if argument == "96" else argument for argument in arguments))

    recalls = {
        submission.method.split()[0]: submission.scores.get().metrics["with_constraint_r20"]
        for submission in get_board("easg-cls", "test").submissions.all()
    }
    assert recalls["Linear"] > recalls["No-video"] + 15
    hidden_arguments = ("--videos", "videos", "--track", "easg-cls", "--split", "test", "--out", "frames")
    assert "frames.zip" in run_cli("frames", *hidden_arguments, exit_code=2).stderr
