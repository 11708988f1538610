"""Blind comparisons of summaries. The votes are scripted."""

import csv
import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.utils import timezone

from leaderboard.annotation import corrections, members, preparation, projects
from leaderboard.annotation.comparisons.creation import cancel_comparison, create_comparison
from leaderboard.annotation.comparisons.results import list_comparison_results
from leaderboard.audit.models import Event
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.core.exceptions import ServiceError
from leaderboard.importer import hidden_splits
from leaderboard.submissions.models import Status, Submission
from leaderboard.submissions.uploads import create_submission
from tests.leaderboard.annotation.conftest import Annotator

GOOD_SUMMARY, BAD_SUMMARY = "Someone cooks a meal.", "Nothing <b>happens</b>."


@pytest.fixture
def summary_board(site):
    return get_board("summarization", "sample")


def list_sample_ids(board):
    return [sample.id for sample in load_task(board.edition).inputs.samples]


@pytest.fixture
def create_entry(create_user):
    """`create_entry(board, team_name, summary)` returns a new team's entry. It skips the slow scorer."""

    def create_scored_entry(board, team_name, summary, summaries_by_id=None):
        predictions = dict.fromkeys(list_sample_ids(board), summary) | (summaries_by_id or {})
        file = ContentFile(json.dumps({"predictions": predictions}).encode(), "summaries.json")
        entry = create_submission(create_user(team_name), board, file, {"method": f"={team_name} method"})
        Submission.objects.filter(pk=entry.pk).update(status=Status.SCORED)
        return entry

    return create_scored_entry


@pytest.fixture
def entries(summary_board, create_entry):
    return [create_entry(summary_board, *item) for item in (("Alpha", GOOD_SUMMARY), ("Beta", BAD_SUMMARY))]


@pytest.fixture
def create_clip_project(tmp_path, get_video_bytes):
    def create_project_of_clips(clip_uids, name="study"):
        (directory := tmp_path / name).mkdir()
        for uid in clip_uids:
            (directory / f"{uid}.mp4").write_bytes(get_video_bytes(10))
        sources = projects.ProjectSources(video_directory=directory, should_mark=False)
        project = projects.create_project(None, name, sources)
        preparation.prepare_project(project)
        return project

    return create_project_of_clips


@pytest.fixture
def project(summary_board, create_clip_project):
    return create_clip_project([*list_sample_ids(summary_board)[:3], "unrelated"])


def start_comparison(project, entries, **options):
    comparisons = create_comparison(project, entries, actor=None, **options)
    preparation.prepare_project(project)
    return comparisons


def vote_on_all_tasks(rater, preferred_summary):
    tasks = []
    while task := rater.claim():
        assert rater.submit(task, {"choice": task["summaries"].index(preferred_summary)}).status_code == 200
        tasks.append(task)
    return tasks


@pytest.fixture
def add_rater(get_api_client):
    return lambda project, user: Annotator(
        members.add_member(None, project, user.email)[0], get_api_client(user)
    )


def test_five_votes_per_clip_give_the_preference_rates(
    project, entries, add_annotators, run_management_command
):
    output = run_management_command(
        "create_summary_comparison",
        project,
        entries[0].uid,
        f"https://example.org{entries[1].get_absolute_url()}",
    )
    assert "3 clips to rate, 0 with identical summaries" in output
    raters = add_annotators(project, 6)
    assert raters[0].claim() is None  # The clips' videos are not rendered yet.
    preparation.prepare_project(project)
    preferences = [GOOD_SUMMARY] * 4 + [BAD_SUMMARY] * 2
    assert [len(vote_on_all_tasks(*item)) for item in zip(raters, preferences, strict=True)] == [3] * 5 + [0]

    output = run_management_command("export_summary_comparisons", project)
    [row] = csv.DictReader(output.splitlines())
    assert (row["first"], row["second"]) == ("'=Alpha method (Alpha)", "'=Beta method (Beta)")
    assert (row["votes"], row["required_votes"], row["vote_rate"], row["majority_rate"]) == (
        "15",
        "15",
        "0.8",
        "1.0",
    )
    assert 0 < float(row["vote_rate_low"]) < 0.8 < float(row["vote_rate_high"]) < 1
    assert Event.objects.filter(action__contains="blind comparison").count() == 2


def test_a_task_shows_the_clip_and_nothing_about_the_entries(project, entries, add_annotators):
    start_comparison(project, entries, rater_count=12)
    raters = add_annotators(project, 12)
    first_task = raters[0].claim()
    assert raters[0].send(f"tasks/{first_task['id']}/", method="get").json() == first_task
    assert raters[0].client.get(first_task["video"])["Content-Type"] == "video/mp4"
    tasks = [task for rater in raters for task in vote_on_all_tasks(rater, GOOD_SUMMARY)]
    assert {task["summaries"][0] for task in tasks} == {GOOD_SUMMARY, BAD_SUMMARY}
    assert {name for task in tasks for name, value in task.items() if value} == {
        *("id", "kind", "state", "lease_expires_at", "question", "video", "summaries")
    }
    assert list_comparison_results(project)[0].preference.vote_rate == 1


def test_whoever_can_read_an_entry_does_not_rate_it(project, entries, organiser, create_user, add_rater):
    former_member = create_user(teammate=entries[1].submitted_by)
    former_member.memberships.update(left_at=timezone.now())
    start_comparison(project, entries)
    for user in (organiser, entries[0].submitted_by, entries[1].submitted_by, former_member):
        assert add_rater(project, user).claim() is None
    assert add_rater(project, create_user("Gamma")).claim()["kind"] == "compare"


def test_three_entries_give_three_pairs_without_identical_summaries(
    project, entries, summary_board, create_entry
):
    third = create_entry(
        summary_board, "Gamma", "A third.", {list_sample_ids(summary_board)[0]: GOOD_SUMMARY}
    )
    start_comparison(project, entries)
    assert len(start_comparison(project, [*entries, third])) == 2
    results = list_comparison_results(project)
    assert [(item.clip_count, item.identical_clip_count) for item in results] == [(3, 0), (2, 1), (3, 0)]
    with pytest.raises(ServiceError, match="already compares"):
        start_comparison(project, entries[::-1])


def test_a_hidden_board_is_compared_on_its_source_clips(
    site, master_path, create_entry, create_clip_project, add_annotators, add_rater
):
    plan = hidden_splits.plan_hidden_import(master_path, "test", ["summarization"], 0)
    [board] = hidden_splits.import_hidden_split(plan, datetime(2020, 1, 1, tzinfo=UTC))
    key_rows = hidden_splits.load_key_rows(Board.objects.filter(pk=board.pk))
    project = create_clip_project([key_rows[1].clip_uid])
    first = create_entry(board, "Alpha", "Another clip.", {key_rows[1].id: GOOD_SUMMARY})
    second, third = (create_entry(board, name, BAD_SUMMARY) for name in ("Beta", "Gamma"))
    start_comparison(project, [first, second])
    assert add_rater(project, third.submitted_by).claim() is None
    assert Counter(add_annotators(project, 1)[0].claim()["summaries"]) == Counter([GOOD_SUMMARY, BAD_SUMMARY])


@pytest.mark.parametrize("body", [{}, {"choice": 2}, {"choice": True}, {"choice": "0"}, [0]])
def test_an_invalid_vote_is_refused(project, entries, add_annotators, body):
    start_comparison(project, entries)
    [rater] = add_annotators(project, 1)
    assert rater.submit(rater.claim(), body).status_code == 400
    assert list_comparison_results(project)[0].preference.vote_count == 0


def test_repeated_and_discarded_votes_do_not_count(project, entries, add_annotators):
    start_comparison(project, entries, rater_count=1)
    first_rater, second_rater = add_annotators(project, 2)
    task = vote_on_all_tasks(first_rater, GOOD_SUMMARY)[0]
    assert first_rater.submit(task, {"choice": task["summaries"].index(GOOD_SUMMARY)}).status_code == 200
    assert list_comparison_results(project)[0].preference.vote_count == 3
    corrections.discard_member_work(None, first_rater.member)
    vote_on_all_tasks(second_rater, BAD_SUMMARY)
    preference = list_comparison_results(project)[0].preference
    assert (preference.vote_count, preference.vote_rate) == (3, 0)


def test_cancelling_ends_the_tasks_and_keeps_the_votes(project, entries, add_annotators):
    [comparison] = start_comparison(project, entries)
    [rater] = add_annotators(project, 1)
    rater.complete_task("compare", {"choice": 0})
    task = rater.claim()
    cancel_comparison(comparison, actor=None)
    assert rater.submit(task, {"choice": 0}).status_code == 409
    assert rater.claim() is None
    [result] = list_comparison_results(project)
    assert (result.is_cancelled, result.preference.vote_count) == (True, 1)


def test_invalid_requests_are_refused_and_create_nothing(
    project, entries, summary_board, board, create_entry, create_clip_project, run_management_command
):
    duplicate = create_entry(summary_board, "Gamma", GOOD_SUMMARY)
    for arguments, message in (
        ([project, entries[0].uid], "needs 2 to 10 entries"),
        ([project, entries[0].uid, entries[0].uid], "each given once"),
        ([project, entries[0].uid, "missing"], "no entry “missing”"),
        ([project, entries[0].uid, board.submissions.first().uid], "not a scored entry of a summarization"),
        ([project, entries[0].uid, entries[1].uid, "--raters", 0], "raters is 0"),
        ([project, entries[0].uid, duplicate.uid], "identical summaries of every clip"),
        ([create_clip_project(["other"], "other"), entries[0].uid, entries[1].uid], "has no clip of"),
    ):
        with pytest.raises(CommandError, match=message):
            run_management_command("create_summary_comparison", *arguments)
    assert list_comparison_results(project) == []
