import json

import pytest
from django.core.management import CommandError

from leaderboard.accounts.deletion import delete_account
from leaderboard.annotation import corrections, preparation, references
from leaderboard.annotation.models import Member
from leaderboard.annotation.progress import get_progress
from leaderboard.annotation.quality import build_quality_report
from leaderboard.audit.models import Event
from leaderboard.core.exceptions import ConflictError
from tests.leaderboard.annotation.conftest import build_graph_body, list_actions


@pytest.fixture
def validated_project(create_project, add_annotators):
    """One action, on which the third annotator had another hand and the validator chose the left one."""
    project = create_project()
    *annotators, validator = add_annotators(project, 4)
    for annotator, hand in zip(annotators, ("right hand", "right hand", "left hand"), strict=True):
        annotator.complete_task(body=build_graph_body(hand))
    validator.complete_task("validate", {"answers": {"hand-1": 0}})
    return project, annotators, validator


def test_discarded_graph_is_redone_by_a_member_who_has_seen_no_graph(validated_project, add_annotators):
    project, annotators, validator = validated_project
    assert corrections.discard_member_work(None, annotators[2].member) == 1
    assert corrections.discard_member_work(None, annotators[2].member) == 0

    assert (list_actions(project)[0].stage, list_actions(project)[0].graph) == ("annotate", None)
    assert [member.claim() for member in (*annotators, validator)] == [None] * 4
    assert get_progress(project).blocked_task_count == 1
    (replacement,) = add_annotators(project, 1)
    assert get_progress(project).blocked_task_count == 0
    replacement.complete_task()
    assert list_actions(project)[0].graph["triplets"] == build_graph_body()["triplets"]
    assert Event.objects.filter(action="discarded an annotator's work").count() == 1


def test_discarded_validation_keeps_the_graphs(validated_project, add_annotators, run_management_command):
    project, _, validator = validated_project
    email = validator.member.user.email.upper()
    output = run_management_command("remove_annotator", project, "--email", email, "--discard-work")

    assert "Discarded results: 1." in output
    assert validator.send("claim/").status_code == 404
    add_annotators(project, 1)[0].complete_task("validate", {"answers": {"hand-1": 1}})
    assert list_actions(project)[0].graph["triplets"] == build_graph_body()["triplets"]


def test_discarded_marks_remove_their_actions(create_project, add_annotators):
    project = create_project(0)
    marker, annotator = add_annotators(project, 2)
    body = {"actions": [{"pre": 1, "pnr": 2, "post": 3, "narration": "C takes a bowl"}], "summary": "Wrong."}
    marker.complete_task("mark", body)
    preparation.prepare_project(project)
    task = annotator.claim()
    corrections.discard_member_work(None, marker.member)

    assert annotator.submit(task, build_graph_body()).status_code == 409
    assert project.clips.get().summary == ""
    annotator.complete_task("mark", body | {"summary": "Right."})
    preparation.prepare_project(project)
    assert [action.stage for action in list_actions(project)] == ["removed", "annotate"]


def test_reopening_withdraws_the_link_task_and_excludes_its_viewer(
    create_project, add_annotators, run_management_command
):
    project = create_project(2, annotator_count=1)
    annotator, linker = add_annotators(project, 2)
    annotator.complete_task()
    annotator.complete_task()
    link_task = linker.claim()
    run_management_command("edit_annotation_action", project, list_actions(project)[0].uid, "reopen")

    assert linker.submit(link_task, {}).status_code == 409
    assert linker.claim() is None
    annotator.complete_task(body=build_graph_body("left hand"))
    assert "left hand" in linker.complete_task("link", {})["graphs"][0]["instances"]
    assert get_progress(project).finished_clip_count == 1
    corrections.discard_member_work(None, linker.member)
    assert (project.clips.get().links, get_progress(project).finished_clip_count) == (None, 0)


def test_removing_the_last_open_action_lets_its_clip_be_linked(create_project, add_annotators):
    project = create_project(3, annotator_count=1)
    (annotator,) = add_annotators(project, 1)
    annotator.complete_task()
    annotator.complete_task()
    corrections.remove_action(None, list_actions(project)[2])

    assert len(annotator.complete_task("link", {})["graphs"]) == 2


def test_reference_task_looks_ordinary_and_only_measures(
    create_project, add_annotators, run_management_command, tmp_path
):
    project = create_project(3, reference_interval=2)
    action, graph_path = list_actions(project)[2], tmp_path / "graph.json"
    with pytest.raises(ConflictError, match="no final graph"):
        references.set_reference(None, action)
    command = ("edit_annotation_action", project, action.uid, "set-reference", "--graph", graph_path)
    graph_path.write_text("{")
    with pytest.raises(CommandError, match="not a graph in JSON"):
        run_management_command(*command)
    graph_path.write_text(json.dumps(build_graph_body("left hand")), encoding="utf-16")
    run_management_command(*command)
    (annotator,) = add_annotators(project, 1)
    tasks = [annotator.complete_task() for _ in range(3)]

    assert str(action.uid) in tasks[1]["video"]
    differing_fields = {name for name in tasks[0] | tasks[1] if tasks[0].get(name) != tasks[1].get(name)}
    assert differing_fields <= {"id", "lease_expires_at", "frames", "video", "proposals"}
    assert list_actions(project)[2].graph["triplets"] == build_graph_body("left hand")["triplets"]
    agreement = build_quality_report(project).members[0][1].reference
    assert (agreement.pair_count, agreement.action_rate, agreement.graph_rate) == (1, 1, 0)
    references.unset_reference(None, action)
    assert not references.get_reference_actions(project).exists()


def test_member_who_has_seen_an_action_does_not_get_it_as_a_reference(create_project, add_annotators):
    project = create_project(2, annotator_count=1)
    (annotator,) = add_annotators(project, 1)
    first_task = annotator.complete_task()
    references.set_reference(None, list_actions(project)[0])
    Member.objects.update(tasks_until_reference=0)

    assert annotator.claim()["video"] != first_task["video"]


def test_report_has_agreement_per_stage_and_member(validated_project, run_management_command):
    project, annotators, _ = validated_project
    delete_account(annotators[0].member.user)
    report = build_quality_report(project)

    assert report.total.annotate.graph_rate == pytest.approx(1 / 3)
    assert [summary.annotate.graph_rate for _, summary in report.members] == [0.5, 0.5, 0, None]
    assert report.members[3][1].validate.rate == 0
    assert {kind: timing.count for kind, timing in report.total.timings.items()} == {
        "annotate": 3,
        "validate": 1,
    }
    output = run_management_command("annotation_status", project)
    assert "Actions by stage: 1 merged" in output
    assert "same graph 33%" in output
    assert "Deleted account" in output
    assert "annotator1@" not in output
    listing = run_management_command("annotation_status", project, "--actions")
    assert f"{list_actions(project)[0].uid},kitchen,10,merged" in listing
