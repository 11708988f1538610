"""The three recipes of docs/recipes.md, executed verbatim."""

import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from evaluation.datasets.ego4d_easg.source import PICKLE_PATHS
from tests.documents import extract_code_blocks
from tests.evaluation.convert.source_order import build_source_order_export
from tests.evaluation.formats import submission_files

EXPORT_SCRIPT, SAVE_COLUMNS_SCRIPT = extract_code_blocks("recipes.md", "python")
AUTHORS_RECIPE, COLUMNS_RECIPE, TEXT_RECIPE = extract_code_blocks("recipes.md", "sh")
GENERATION_TRACKS = ["edge-cls", "sg-cls", "easg-cls"]


@pytest.fixture
def run_recipe(run_cli):
    """`run_recipe(block)` runs each `easg` line of `block` on the sample split and returns the results."""

    def run_commands(block, **options):
        lines = [shlex.split(line)[1:] for line in block.splitlines() if line.startswith("easg ")]
        split_option = ["--split", "sample"]
        return [
            run_cli(*arguments, *(() if arguments[0] == "login" else split_option), **options)
            for arguments in lines
        ]

    return run_commands


@pytest.fixture
def arrays(get_task):
    return submission_files.build_score_arrays(get_task("easg-cls"))


@pytest.fixture
def export(arrays, get_task, sample_source, working_directory):
    export = build_source_order_export(arrays, get_task("easg-cls"), sample_source / PICKLE_PATHS["val"])
    np.savez("scores.npz", **export)
    return export


def test_authors_recipe_submits_to_all_generation_tracks(
    export,
    arrays,
    server_with_worker,
    run_recipe,
    run_cli,
    get_task,
    sample_source,
    working_directory,
    monkeypatch,
):
    torch = pytest.importorskip("torch", reason="needs the baselines extra")
    assert len((EXPORT_SCRIPT + AUTHORS_RECIPE).splitlines()) <= 10

    class Model(torch.nn.Module):
        """Returns its input features as logits."""

        def forward(self, clip, slots):
            return clip.requires_grad_(), slots[:, :-13], slots[:, -13:]

    annotations_path = sample_source / PICKLE_PATHS["val"]
    slot_counts_by_id = {sample.id: len(sample.slots) for sample in get_task("easg-cls").inputs.samples}
    slot_counts = [slot_counts_by_id[key] for key in export["keys"]]
    slots = torch.tensor(np.hstack([export["objects"], export["relations"]])).split(slot_counts)
    graphs = zip(
        torch.tensor(export["verbs"]), slots, torch.tensor(export["classes"]).split(slot_counts), strict=True
    )
    dataset = SimpleNamespace(
        path_annts=annotations_path.parent,
        graphs=[dict(zip(("clip_feat", "obj_feats", "obj_indices"), graph, strict=True)) for graph in graphs],
    )
    Path("scores.npz").unlink()
    exec(EXPORT_SCRIPT, {"model": Model(), "dataset_val": dataset, "device": "cpu"})
    monkeypatch.delenv("EASG_URL")
    monkeypatch.delenv("EASG_TOKEN")
    _, convert_result = run_recipe(
        AUTHORS_RECIPE.replace("https://easg.example.org", server_with_worker.url),
        input=server_with_worker.token,
    )

    expected = [
        submission_files.compute_file_metrics(
            submission_files.encode_npz(arrays | {"logits": True}), get_task(name)
        )
        for name in GENERATION_TRACKS
    ]
    assert convert_result.stdout.splitlines()[-1].split(" & ") == [
        f"{metrics[f'{mode}_constraint_r{k}']:.1f}"
        for mode in ("with", "no")
        for metrics in expected
        for k in (10, 20, 50)
    ]
    submissions = [
        (submission["track"], submission["method"], submission["status"], submission["public"])
        for submission in run_cli("status", "--json").json()
    ]
    assert sorted(submissions) == [(name, "My method", "scored", False) for name in sorted(GENERATION_TRACKS)]
    assert sorted(path.name for path in working_directory.iterdir()) == ["config", "scores.npz"]


def test_convert_authors_scores_locally(export, arrays, run_cli, get_task):
    result = run_cli(
        "convert", "authors", "scores.npz", "--split", "sample", "--out", "output", "--json"
    ).json()
    for name in GENERATION_TRACKS:
        expected = submission_files.compute_file_metrics(submission_files.encode_npz(arrays), get_task(name))
        assert result["metrics"][name] == expected
        assert (
            submission_files.compute_file_metrics(
                Path(f"output/{name}-sample.npz").read_bytes(), get_task(name)
            )
            == expected
        )


def test_convert_authors_uploads_nothing_if_one_track_is_invalid(export, server, run_cli):
    np.savez("scores.npz", **{name: array for name, array in export.items() if name != "verbs"})
    result = run_cli(
        "convert", "authors", "scores.npz", "--split", "sample", "--submit", "--method", "A", exit_code=1
    )
    assert "add --track edge-cls --track sg-cls" in result.stderr
    assert '"verbs" is missing' in result.stderr
    assert run_cli("status", "--json").json() == []


def test_unconverted_export_error_suggests_convert_authors(export, run_cli):
    result = run_cli("score", "scores.npz", "--track", "sg-cls", "--split", "sample", exit_code=1)
    assert "easg convert authors" in result.stderr


@pytest.mark.parametrize(
    "options", [["--submit"], ["--method", "A"], ["--public"], ["--track", "summarization"]]
)
def test_convert_authors_rejects_invalid_options(options, export, run_cli):
    assert options[0] in run_cli("convert", "authors", "scores.npz", *options, exit_code=2).stderr


def test_convert_columns_maps_labels_by_name(arrays, run_recipe, get_task, working_directory):
    task = get_task("sg-cls")
    vocabulary = task.inputs.vocabulary
    variables = {
        "ids": arrays["ids"],
        "object_scores": np.hstack([np.ones((len(arrays["objects"]), 1)), arrays["objects"][:, ::-1]]),
        "object_labels": ["__background__", *vocabulary.objects[::-1]],
        "relation_scores": arrays["relations"][:, ::-1],
        "relation_labels": [label.replace("dobj", "holding") for label in vocabulary.relations[::-1]],
    }
    exec(SAVE_COLUMNS_SCRIPT, variables)
    convert_result, score_result = run_recipe(COLUMNS_RECIPE)
    assert 'Dropped 1 object column that the board lacks: "__background__"' in convert_result.stderr
    assert "with_constraint_r20" in score_result.stdout
    assert submission_files.compute_file_metrics(
        Path("submission").read_bytes(), task
    ) == submission_files.compute_file_metrics(submission_files.encode_npz(arrays), task)


@pytest.fixture
def response_ids(get_task, working_directory):
    valid_response, unknown_label_response = json.loads(extract_code_blocks("recipes.md", "json")[0]).values()
    ids = [sample.id for sample in get_task("easg-cls").inputs.samples]
    Path("replies.json").write_text(
        json.dumps(dict.fromkeys(ids, valid_response) | dict.fromkeys(ids[:3], unknown_label_response))
    )
    return ids


def test_convert_text_reports_unknown_labels(response_ids, run_recipe):
    convert_result, score_result = run_recipe(TEXT_RECIPE)
    assert (
        f"3 of {2 * len(response_ids):,} triplets had a label outside the vocabulary" in convert_result.stderr
    )
    assert '"lightsaber"' in convert_result.stderr
    assert "with_constraint_r20" in score_result.stdout
    assert json.loads(Path("submission").read_text())["predictions"][response_ids[-1]]["verb"] == {
        "pick-up": 1
    }


def test_convert_does_not_overwrite_input(response_ids, run_cli):
    original_content = Path("replies.json").read_bytes()
    arguments = "convert", "text", "replies.json", "--track", "sg-cls", "--split", "sample"
    assert "would overwrite" in run_cli(*arguments, "--out", "./replies.json", exit_code=2).stderr
    assert "Wrote replies-sg-cls-sample.json" in run_cli(*arguments).stderr
    assert Path("replies.json").read_bytes() == original_content
