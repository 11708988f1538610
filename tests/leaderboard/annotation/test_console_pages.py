"""The organiser's pages of a project, through their forms."""

import csv
import json

import pytest
from django.core.files.base import ContentFile

from evaluation.formats import limits
from leaderboard.annotation import assignments, claims, corrections, members, references
from leaderboard.annotation.models import Project
from leaderboard.audit.models import Event
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board
from leaderboard.workers.jobs import process_queued_jobs
from leaderboard.workers.models import Job
from tests.leaderboard.annotation import test_comparisons, test_publishing
from tests.leaderboard.annotation.conftest import build_graph_body, list_actions
from tests.leaderboard.forms.html_forms import create_client, find_form, get_page_text

PROJECT_URL = "/console/annotation/projects/pilot/"
DRY_RUN_PATH = "publish/?split=test&track_names=edge-cls&live_share=0&opens_at=2020-01-01T00:00"
TABLE = (
    "video,pnr_seconds,narration\nkitchen,1,C takes a <b>bowl</b>\nkitchen,soon,C waits\ngarden,1,C digs\n"
)

annotator, finished_project = test_publishing.annotator, test_publishing.finished_project
summary_board, create_entry = test_comparisons.summary_board, test_comparisons.create_entry
entries, create_clip_project = test_comparisons.entries, test_comparisons.create_clip_project


@pytest.fixture
def get_page(organiser):
    """`get_page(path)` returns the organiser's response for `path`, relative to PROJECT_URL."""
    client = create_client(organiser)
    return lambda path="": client.get(path if path.startswith("/") else PROJECT_URL + path)


@pytest.fixture
def creation_form(get_page):
    form = find_form(get_page("/console/annotation/new/"), "Create")
    form.fields["name"] = "pilot"
    return form


@pytest.fixture
def merged_project(create_project, add_annotators):
    """One action, merged from two equal graphs."""
    project = create_project(annotator_count=2)
    for member in add_annotators(project, 2):
        member.complete_task()
    return project


def test_upload_reports_bad_input_and_a_repaired_video_completes_it(
    creation_form, get_page, get_video_bytes, organiser
):
    videos = [ContentFile(get_video_bytes(), "kitchen.mp4"), ContentFile(b"", "garden.mp4")]
    table = ContentFile(TABLE.encode("utf-16"), "Tabelle ü.csv")
    response = creation_form.submit(videos=videos, table=table, follow=True)
    assert "waiting for a worker" in get_page_text(response)
    assert b'hx-trigger="every' in response.content
    assert Event.objects.get(action="created an annotation project").actor == organiser.email

    process_queued_jobs()
    text = get_page_text(response := get_page())
    assert b'hx-trigger="every' not in response.content
    for expected in ("Unreadable videos 1", "Reported rows 1", "soon", "Tasks that need a new member: 1"):
        assert expected in text
    assert "C takes a <b>bowl</b>" in get_page_text(get_page("actions/"))

    find_form(get_page("sources/"), "Update").submit(videos=[ContentFile(get_video_bytes(), "garden.mp4")])
    process_queued_jobs()
    assert "Unreadable" not in get_page_text(get_page())
    assert "Final graphs: 0 of 2" in get_page_text(get_page("/console/annotation/"))


def test_server_paths_create_a_project_and_a_cancelled_extraction_resumes(
    creation_form, get_page, video_directory, write_table
):
    table_path = write_table("kitchen,1,C takes a bowl")
    creation_form.submit(video_directory=video_directory, table_path=table_path, annotator_count=5)
    find_form(get_page(Job.objects.get().get_absolute_url()), "Cancel").submit()
    assert "Resume the extraction" in get_page_text(get_page())
    find_form(get_page("sources/"), "Update").submit()
    process_queued_jobs()
    assert [action.stage for action in list_actions(Project.objects.get(annotator_count=5))] == ["annotate"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"video_directory": ""}, "has no video file"),
        ({"video_directory": "videos"}, "absolute path"),
        ({"name": "two words"}, "letters, digits and hyphens"),
        ({"annotator_count": "0"}, "greater than or equal to 1"),
        ({"table": ContentFile(b"a,b\n1,2\n", "é" * 200 + ".csv")}, "pnr_seconds"),
        ({"table": ContentFile(b"a", "a.csv"), "table_path": "/a.csv"}, "not both"),
        ({"table_path": "/missing/actions.csv"}, "actions.csv"),
        ({"table_path": "/"}, "is not a file"),
    ],
)
def test_invalid_sources_create_nothing(creation_form, video_directory, values, expected):
    response = creation_form.submit(**{"video_directory": video_directory} | values)
    assert response.status_code == 400
    assert expected in str(response.context["form"].errors)
    assert not Project.objects.exists()


def test_oversized_upload_names_the_alternative(creation_form, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1 << 20)
    response = creation_form.submit(videos=[ContentFile(bytes(3 << 20), "kitchen.mp4")])
    assert response.status_code == 413
    assert "the limit is 1 MB. Upload fewer at a time, or give their path" in get_page_text(response)


def test_members_are_added_together_or_not_at_all(create_project, get_page):
    project = create_project()
    response = find_form(get_page("members/"), "Add").submit(emails="ada@example.org, nonsense")
    assert (response.status_code, project.members.count()) == (400, 0)
    assert "'nonsense' is not an email address" in get_page_text(response)
    find_form(response, "Add").submit(emails="ada@example.org;\r\nBo@example.org ada@example.org")
    assert sorted(map(str, project.members.all())) == ["ada@example.org", "bo@example.org"]


def test_discarding_and_removing_a_member(merged_project, get_page):
    member = merged_project.members.earliest("pk")
    response = find_form(get_page(f"members/{member.pk}/"), "Discard").submit(confirmed="on", follow=True)
    assert "Discarded results1" in get_page_text(response)
    assert list_actions(merged_project)[0].stage == "annotate"
    find_form(response, "Remove").submit()
    assert member not in members.get_active_members()


def test_rows_of_another_project_are_not_found(merged_project, create_project, get_page):
    create_project(name="other")
    for path in (
        f"members/{merged_project.members.first().pk}/",
        f"actions/{list_actions(merged_project)[0].uid}/",
    ):
        assert get_page(path).status_code == 200
        assert get_page(f"/console/annotation/projects/other/{path}").status_code == 404


def test_quality_shows_each_stage_by_member(create_project, add_annotators, get_page):
    first, second, validator = add_annotators(create_project(annotator_count=2), 3)
    assert "No result" in get_page_text(get_page("quality/"))
    first.complete_task()
    second.complete_task(body=build_graph_body("left hand"))
    task = validator.claim()
    validator.submit(task, {"answers": {question["id"]: 0 for question in task["questions"]}})
    tables = (response := get_page("quality/")).context["tables"]
    assert {kind: [row["member"] for row in rows] for kind, rows in tables.items()} == {
        "annotate": [None, first.member, second.member],
        "validate": [None, validator.member],
    }
    assert get_page_text(response).count("100.0%0.0%0.0%100.0%") == 3


def test_action_becomes_a_reference_and_a_stale_form_does_not_reopen_it(merged_project, get_page):
    (action,) = list_actions(merged_project)
    path = f"actions/{action.uid}/"
    stale_form = find_form(get_page(path), "Reopen")
    find_form(get_page(path), "Use as a reference").submit()
    assert stale_form.submit().status_code == 409
    queries = {"reference=yes": 1, "reference=no": 0, "stage=annotate": 0, "search=BOWL": 1, "search=%25": 0}
    assert {query: len(get_page(f"actions/?{query}").context["page"]) for query in queries} == queries
    find_form(get_page(path), "Stop using").submit()
    assert not references.get_reference_actions(merged_project)
    for button_text, expected_stage in (("Remove", "removed"), ("Reopen", "annotate")):
        find_form(get_page(path), button_text).submit()
        assert list_actions(merged_project)[0].stage == expected_stage


def test_entered_reference_graph_replaces_the_final_graph(merged_project, get_page):
    path = f"actions/{list_actions(merged_project)[0].uid}/"
    assert find_form(get_page(path), "Save the reference").submit().status_code == 302
    form = find_form(get_page(path), "Save the reference")
    for text in ("{", "[]", "[" * 500_000, "1" * 5000, '{"triplets": []}'):
        assert form.submit(graph=text).status_code == 400
    form.submit(graph=json.dumps(build_graph_body(noun="cup")))
    assert references.get_reference_actions(merged_project).get().graph["triplets"][1][2] == "cup"


def test_publication_needs_the_current_dry_run(finished_project, annotator, get_page, organiser):
    assert len(json.loads(get_page("export/").content)) == test_publishing.CLIP_COUNT
    assert Event.objects.get(action="exported annotations").actor == organiser.email
    assert get_page(DRY_RUN_PATH.replace("test", "two words")).status_code == 400
    response = get_page(DRY_RUN_PATH)
    assert "final: 20 samples in 20 clips" in get_page_text(response)
    member = members.get_member("pilot", annotator)
    assignments.submit_result(member, claims.claim_task(member).pk, build_graph_body())
    response = find_form(response, "Publish").submit()
    process_queued_jobs()
    assert response.status_code == 409
    assert "opens at 1 Jan 2020, 00:00 UTC" in get_page_text(response)
    assert "final: 21 samples" in get_page_text(response)
    assert not Board.objects.filter(split="test").exists()

    job_url = find_form(response, "Publish").submit()["Location"]
    process_queued_jobs()
    assert "edge-cls/test is open" in get_page_text(get_page(job_url))
    assert get_board("edge-cls", "test").attachments.get().name == "frames.zip"


def test_unfinished_project_has_no_dry_run(site, merged_project, get_page):
    corrections.reopen_action(None, list_actions(merged_project)[0])
    response = get_page(DRY_RUN_PATH)
    assert (response.status_code, response.context["report"]) == (409, [])
    assert "has no finished clip" in get_page_text(response)


def test_comparison_is_started_reported_and_cancelled(
    summary_board, entries, create_clip_project, add_annotators, get_page
):
    project = create_clip_project(test_comparisons.list_sample_ids(summary_board)[:3], "pilot")
    form = find_form(get_page("comparisons/"), "Start")
    assert "needs 2 to 10 entries" in get_page_text(form.submit(submissions=[entries[0].pk]))
    form.submit(submissions=[entry.pk for entry in entries], rater_count=2)
    process_queued_jobs()
    first_rater, second_rater = add_annotators(project, 2)
    test_comparisons.vote_on_all_tasks(first_rater, test_comparisons.GOOD_SUMMARY)
    text = get_page_text(response := get_page("comparisons/"))
    assert "3 of 6 votes on 3 clips" in text
    assert "100.0%of votes prefer the first95% interval: 13.9% to 100.0%" in text
    assert list(get_page("quality/").context["tables"]) == ["compare"]
    (row,) = csv.DictReader(get_page("comparisons/export/").content.decode("utf-8-sig").splitlines())
    assert (row["first"], row["vote_rate"]) == ("'=Alpha method (Alpha)", "1.0")
    find_form(response, "Cancel").submit()
    assert second_rater.claim() is None
    assert find_form(get_page("delete/"), "Delete").submit(name="pilot").status_code == 302
    assert not project.comparisons.exists()


def test_deletion_needs_the_name_and_the_current_graph_count(merged_project, get_page):
    form = find_form(get_page("delete/"), "Delete")
    assert form.submit(name="other").status_code == 400
    corrections.reopen_action(None, list_actions(merged_project)[0])
    response = form.submit(name="pilot")
    assert response.status_code == 409
    response = find_form(response, "Delete").submit(follow=True)
    assert "There is no project yet" in get_page_text(response)
    assert get_page().status_code == 404
