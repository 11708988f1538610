import av
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.test import Client

from evaluation.annotation.graphs import Grounding
from evaluation.annotation.seeds import ActionSeed, SeedFile
from evaluation.video.reading import read_frame
from leaderboard.annotation import projects, sources
from leaderboard.annotation.models import Project
from leaderboard.workers import cleanup
from leaderboard.workers.jobs import process_queued_jobs
from leaderboard.workers.models import Job
from tests.leaderboard.annotation.conftest import list_actions, read_frame_number


@pytest.fixture
def run_creation(run_management_command, video_directory):
    return lambda *arguments, name="pilot": run_management_command(
        "create_annotation_project", name, "--videos", video_directory, *arguments
    )


def test_commands_give_a_task_with_exact_frames_and_a_playable_excerpt(
    site, run_creation, run_management_command, write_table, tmp_path
):
    header = "video,pre_seconds,pnr_seconds,post_seconds,narration"
    run_creation("--actions", write_table("kitchen.mp4,3.1,4,4.79,#C C takes the knife", header=header))
    token = run_management_command("add_annotator", "pilot", "--email", "ada@example.org").splitlines()[-1]
    client = Client(headers={"Authorization": f"Bearer {token}"})
    task = client.post("/api/v1/annotation/pilot/claim/").json()

    assert (task["kind"], task["verb"], task["noun"], task["width"]) == ("annotate", "take", "knife", 96)
    assert [read_frame_number(client.get(url).getvalue()) for url in task["frames"].values()] == [31, 40, 47]
    (path := tmp_path / "excerpt.mp4").write_bytes(content := client.get(task["video"]).getvalue())
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.name, stream.cctx.format.name, container.duration) == (
            "h264",
            "yuv420p",
            5_000_000,
        )
    assert read_frame_number(read_frame(path, 0)) == 15
    for header, status_code, expected in (
        ("bytes=10-19", 206, content[10:20]),
        ("bytes=-5", 206, content[-5:]),
        ("bytes=100-", 206, content[100:]),
        ("bytes=99999999-", 416, b""),
        ("lines=1-2", 200, content),
    ):
        response = client.get(task["video"], headers={"Range": header})
        assert (response.status_code, response.getvalue()) == (status_code, expected)


def test_bad_rows_and_damaged_videos_are_reported_and_can_be_repaired(
    run_creation, run_management_command, write_table, video_directory, get_video_bytes
):
    (video_directory / "garden.mp4").write_bytes(b"not a video")
    (video_directory / "._kitchen.mp4").write_bytes(b"metadata")
    rows = ["C:\\clips\\KITCHEN.MP4,1,C takes a bowl", "kitchen,soon,C waits", "kitchen,99,C leaves"]
    table = write_table(*rows, "attic,1,C climbs", "garden,2,C digs a hole")
    problems = [line for line in run_creation("--actions", table).splitlines() if line.startswith("Problem")]

    expected_texts = (
        "line 3: pnr_seconds",
        'line 5: There is no video "attic"',
        "line 4: kitchen has no frame",
    )
    for problem, text in zip(problems, (*expected_texts, "garden is incomplete"), strict=True):
        assert text in problem
    project = Project.objects.get()
    assert [action.frame_numbers for action in list_actions(project)] == [(6, 10, 17)]

    (video_directory / "garden.mp4").write_bytes(get_video_bytes())
    assert "Problem" not in run_management_command("update_annotation_project", "pilot")
    run_management_command("update_annotation_project", "pilot", "--actions", table)
    assert [action.stage for action in list_actions(project)] == ["annotate"] * 2


def test_damage_inside_a_video_fails_only_the_actions_that_need_it(
    run_creation, run_management_command, write_table, video_directory, get_video_bytes
):
    content, path = get_video_bytes(600), video_directory / "kitchen.mp4"
    path.write_bytes(content)
    with av.open(path) as container:
        packet = [packet for packet in container.demux() if packet.size][-20]
    path.write_bytes(content[: packet.pos] + b"\xff" * packet.size + content[packet.pos + packet.size :])
    output = run_creation("--actions", write_table("kitchen,1,C takes a bowl", "kitchen,59,C takes a cup"))

    assert "The action at frame 590: kitchen is damaged" in output
    assert [action.stage for action in list_actions(Project.objects.get())] == ["annotate", "failed"]
    path.write_bytes(content)
    run_management_command("update_annotation_project", "pilot")
    assert [action.stage for action in list_actions(Project.objects.get())] == ["annotate"] * 2


@pytest.mark.parametrize(
    ("name", "arguments", "row", "expected_message"),
    [
        ("my project", (), "kitchen,1,C waits", "letters, digits and hyphens"),
        ("pilot", ("--annotators", 0), "kitchen,1,C waits", "expected 1 to 9"),
        ("pilot", ("--videos", "/no/such/directory"), "kitchen,1,C waits", "is not a directory"),
        ("pilot", (), "attic,1,C waits", "None of the actions.*no video"),
        ("pilot", (), "", "actions.csv"),
    ],
)
def test_unusable_input_creates_nothing(run_creation, write_table, name, arguments, row, expected_message):
    with pytest.raises(CommandError, match=expected_message):
        run_creation("--actions", write_table(row), *arguments, name=name)
    assert not Project.objects.exists()


def test_background_creation_leaves_extraction_to_a_job(run_creation, write_table):
    table = write_table("kitchen,1,C takes a bowl", "kitchen,99,C leaves")
    assert "Videos that await a worker: 1." in run_creation("--actions", table, "--background")
    assert not list_actions(Project.objects.get())

    process_queued_jobs()
    assert [action.stage for action in list_actions(Project.objects.get())] == ["annotate"]
    assert "line 3: kitchen has no frame at 99 s" in Job.objects.get().report[0]


def test_name_is_unique(run_creation):
    run_creation("--no-mark")
    with pytest.raises(CommandError, match="exists already"):
        run_creation("--no-mark")
    assert not Project.objects.get().tasks.exists()


def test_table_after_an_upload_replaces_marking_and_files_survive_cleanup(
    db, get_video_bytes, write_table, add_annotators
):
    uploads = [ContentFile(get_video_bytes(), f"{name}.mp4") for name in ("kitchen", "garden")]
    project = projects.create_project(None, "pilot", projects.ProjectSources(uploaded_videos=uploads))
    process_queued_jobs()
    table = write_table(
        "kitchen,1,C takes a bowl,1", "garden,1,C digs,1", header="video,pnr_seconds,narration,clip"
    )
    projects.add_sources(None, project, projects.ProjectSources(table))
    process_queued_jobs()
    cleanup.run_cleanup()

    assert list(project.tasks.filter(state="open").values_list("kind", flat=True)) == ["annotate"] * 2
    assert [action.clip.video.uid for action in list_actions(project)] == ["kitchen", "garden"]
    (annotator,) = add_annotators(project, 1)
    assert read_frame_number(annotator.client.get(annotator.claim()["frames"]["pnr"]).getvalue()) == 10


def test_imported_boxes_are_scaled_to_the_video(create_project, add_annotators, monkeypatch):
    seed = ActionSeed(
        location="action 1",
        video="kitchen",
        narration="C takes a bowl",
        pnr_seconds=0,
        frame_numbers=(4, 5, 6),
        groundings={"pnr": {"bowl": Grounding(100, 200, 300, 400)}},
        frame_size=(960, 1280),
    )
    monkeypatch.setattr(sources, "read_seed_file", lambda *_: SeedFile([seed], []))
    project = create_project()

    assert list_actions(project)[0].frame_numbers == (4, 5, 6)
    assert add_annotators(project, 1)[0].claim()["groundings"] == {
        "pnr": {"bowl": {"left": 10, "top": 10, "width": 30, "height": 20}}
    }
