import json

import pytest

from leaderboard.annotation import exports, seeding
from leaderboard.annotation.models import Action
from leaderboard.workers.jobs import process_queued_jobs
from tests.leaderboard.annotation.conftest import build_graph_body, list_actions, read_frame_number


def export_clips(project):
    return json.loads(exports.export_master_file(None, project).content)


def select_option(task, text):
    (question,) = task["questions"]
    return {"answers": {question["id"]: question["options"].index(text)}}


def test_agreeing_graphs_skip_validation_and_get_median_boxes(create_project, add_annotators):
    project = create_project()
    *annotators, validator = add_annotators(project, 4)
    for annotator, left in zip(annotators, (10, 40, 12), strict=True):
        annotator.complete_task(body=build_graph_body(left=left))

    assert validator.claim() is None
    (graph,) = export_clips(project)["kitchen"]["graphs"]
    assert graph["triplets"] == build_graph_body()["triplets"]
    assert graph["groundings"] == build_graph_body(left=12)["groundings"]


def test_disagreement_is_decided_by_someone_else(create_project, add_annotators):
    project = create_project()
    *annotators, validator = add_annotators(project, 4)
    for annotator, hand in zip(annotators, ("right hand", "right hand", "left hand"), strict=True):
        annotator.complete_task(body=build_graph_body(hand))

    assert [annotator.claim() for annotator in annotators] == [None] * 3
    task = validator.claim()
    assert [question["kind"] for question in task["questions"]] == ["hand"]
    assert validator.submit(task, {"answers": {}}).status_code == 400
    assert validator.submit(task, {"triplets": []}).status_code == 400
    assert validator.submit(task, select_option(task, "with left hand")).status_code == 200
    assert list_actions(project)[0].graph["triplets"] == build_graph_body("left hand")["triplets"]


@pytest.mark.parametrize(("answer", "expected_stage"), [("wash bowl", "merged"), ("take bowl", "annotate")])
def test_unanimous_correction_is_reviewed(create_project, add_annotators, answer, expected_stage):
    project = create_project()
    *annotators, validator = add_annotators(project, 4)
    for annotator in annotators:
        annotator.complete_task(body=build_graph_body(verb="wash"))

    task = validator.claim()
    assert task["questions"][0]["kind"] == "action"
    validator.submit(task, select_option(task, answer))
    assert list_actions(project)[0].stage == expected_stage
    assert validator.claim() is None
    assert (annotators[0].claim() is not None) == (expected_stage == "annotate")


def test_link_follows_the_last_graph_and_its_corrections_are_exported(create_project, add_annotators):
    project = create_project(2, annotator_count=1)
    annotator, linker = add_annotators(project, 2)
    annotator.complete_task()
    last_task = annotator.claim()
    assert linker.claim() is None
    annotator.submit(last_task, build_graph_body())

    task = linker.claim()
    assert [graph["instances"] for graph in task["graphs"]] == [{"bowl": 0, "right hand": 0}] * 2
    assert linker.submit(task, {"instances": {"unknown": {}}}).status_code == 400
    assert linker.submit(task, {"instances": {task["graphs"][1]["id"]: {"bowl": 7}}}).status_code == 200
    graphs = export_clips(project)["kitchen"]["graphs"]
    assert [graph["triplets"][1][2] for graph in graphs] == ["bowl", "bowl:1"]


def test_marked_actions_become_annotate_tasks_without_the_directory(
    site, create_project, add_annotators, video_directory
):
    project = create_project(0, annotator_count=1)
    (video_directory / "kitchen.mp4").unlink()
    (annotator,) = add_annotators(project, 1)
    marks = [{"pre": 20, "pnr": 25, "post": 31, "narration": "#C C takes the knife"}]
    task = annotator.complete_task("mark", {"actions": marks, "summary": "C cooks."})
    assert (task["first_frame"], task["frame_count"], task["frame_rate"]) == (0, 80, 10)
    process_queued_jobs()

    task = annotator.complete_task(body=build_graph_body(noun="knife"))
    assert (task["verb"], task["noun"]) == ("take", "knife")
    images = [annotator.client.get(url).getvalue() for url in task["frames"].values()]
    assert list(map(read_frame_number, images)) == [20, 25, 31]
    assert export_clips(project)["kitchen"]["summaries"] == ["C cooks."]


def test_long_video_is_marked_in_clips_with_exact_frames(create_project, add_annotators, monkeypatch):
    monkeypatch.setattr(seeding, "MAX_MARK_CLIP_SECONDS", 5)
    other_annotator, viewer = add_annotators(create_project(0), 2)
    tasks = [other_annotator.claim(), viewer.claim()]

    assert [(task["clip"], task["first_frame"], task["frame_count"]) for task in tasks] == [
        ("kitchen_001", 0, 40),
        ("kitchen_002", 40, 40),
    ]
    responses = [
        viewer.client.get(tasks[1]["frame_template"].format(number=number)) for number in (39, 57, 80)
    ]
    assert [response.status_code for response in responses] == [404, 200, 404]
    assert read_frame_number(responses[1].content) == 57


@pytest.mark.parametrize(
    ("changes", "summary", "expected_message"),
    [
        ([{"pre": 30}], "Summary", "expected 0 <= pre <= pnr <= post <= 79"),
        ([{"post": 80}], "Summary", "expected 0 <= pre <= pnr <= post <= 79"),
        ([{"pnr": 2.5}], "Summary", "actions[0].pnr"),
        ([{"narration": " \0"}], "Summary", "narration of action 1 cannot be empty"),
        ([{}, {}], "Summary", "Action 2 has the PNR frame"),
        ([{}], "", "summary cannot be empty"),
    ],
)
def test_invalid_marks_are_refused(create_project, add_annotators, changes, summary, expected_message):
    (annotator,) = add_annotators(create_project(0), 1)
    marks = [{"pre": 1, "pnr": 2, "post": 3, "narration": "C waits"} | change for change in changes]
    response = annotator.submit(annotator.claim(), {"actions": marks, "summary": summary})

    assert response.status_code == 400
    assert expected_message in response.json()["detail"]
    assert not Action.objects.exists()


def test_proposals_use_only_the_members_own_graphs(site, create_project, add_annotators):
    author, other_annotator = add_annotators(create_project(2), 2)
    body = build_graph_body()
    body["triplets"].append(["take", "from", "zither"])
    author.complete_task(body=body)
    other_annotator.complete_task()

    own_task, other_task = author.claim(), other_annotator.claim()
    assert len(own_task["proposals"]) == 8
    assert {"relation": "from", "object": "zither"} in own_task["proposals"]
    assert "zither" not in json.dumps(other_task)


def test_vocabulary_is_trains(site, sample_dataset, create_project, add_annotators):
    (annotator,) = add_annotators(create_project(), 1)
    vocabulary = annotator.send("vocabulary/", method="get").json()

    assert len(vocabulary["verbs"]) == len(sample_dataset.vocabulary.verbs)
    assert "with" in vocabulary["relations"]
    assert "dobj" not in vocabulary["relations"]
