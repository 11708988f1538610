"""Seeds, held-out folds, class support and dataframes, through the command and the Python API."""

import json
import sys
from statistics import fmean, stdev

import numpy as np
import pytest
from bs4 import BeautifulSoup

import easg
from evaluation.local_data import find_task


def generate_relation_scores(board):
    slot_count = sum(len(graph.slots) for graph in board.samples)
    return np.random.default_rng(0).random((slot_count, len(board.vocabulary.relations)))


def test_score_averages_several_files(run_cli, write_predictions):
    paths = [write_predictions(accuracy) for accuracy in (0.3, 0.5, 0.6)]
    values = [run_cli("score", path, "--json").json()["metrics"]["action_top5"] for path in paths]
    output = run_cli("score", *paths, "--json").json()
    assert output["run_count"] == 3
    assert output["metrics"]["action_top5"] == pytest.approx(fmean(values))
    assert output["standard_deviations"]["action_top5"] == pytest.approx(stdev(values))
    assert [run["metrics"]["action_top5"] for run in output["runs"]] == values
    stdout = run_cli("score", *paths, "--details").stdout
    assert f"{fmean(values):.2f}  {stdev(values):.2f}" in stdout
    assert stdout.count("Worst samples") == 3


def test_score_rejects_repeated_and_invalid_runs(run_cli, write_predictions, working_directory):
    path = write_predictions()
    assert "given twice" in run_cli("score", path, path.name, exit_code=2).stderr
    (working_directory / "empty.json").write_text("{}")
    assert "empty.json is invalid" in run_cli("score", path, "empty.json", exit_code=1).stderr


def test_compare_includes_seed_variation_with_several_files(run_cli, write_predictions):
    lucky_path, *other_paths = (write_predictions(accuracy) for accuracy in (0.9, 0.1, 0.3, 0.2, 0.6, 0.4))
    stdout = run_cli("compare", lucky_path, other_paths[2]).stdout
    assert "seed variation is not included" in stdout
    assert "cannot tell them apart" not in stdout
    arguments = "compare", lucky_path, *other_paths[:2], "--vs", *other_paths[2:]
    output = run_cli(*arguments, "--json").json()
    assert (output["run_counts"], output["includes_seed_variation"]) == ({"a": 3, "b": 3}, True)
    assert not output["metrics"]["action_top5"]["significant"]
    assert "cover both clips and seeds" in run_cli(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a", "b", "c"), "either side of --vs"),
        (("a", "--vs"), "either side of --vs"),
        (("a", "--vs", "b", "--vs", "c"), "either side of --vs"),
        (("a", "b", "--jsn"), "No such option"),
        (("a", "b", "--fold", 1), "--fold requires --split held-out"),
        (("a", "b", "--split", "held-out", "--fold", 5), "range 0 to 4"),
    ],
)
def test_compare_rejects_invalid_arguments(run_cli, arguments, message):
    assert message in run_cli("compare", *arguments, exit_code=2).stderr


def test_rare_relation_gain_is_shown_with_its_support(run_cli):
    board = easg.load("edge-cls", "sample")
    targets = find_task("edge-cls", "sample").labels["live"].targets
    slot_relations = [relations for target in targets for relations in target.relations]
    graph_counts = {
        label: sum(any(index in relations for relations in target.relations) for target in targets)
        for index, label in enumerate(board.vocabulary.relations)
    }
    rarest_label = min(filter(graph_counts.get, graph_counts), key=graph_counts.get)
    rarest_index = board.vocabulary.relations.index(rarest_label)
    scores = generate_relation_scores(board) / 2
    scores[:, rarest_index] = 0
    original = board.score(relations=scores).metrics
    scores[[rarest_index in relations for relations in slot_relations], rarest_index] = 1
    arguments = "score", board.write("scores.npz", relations=scores), "--track", "edge-cls"

    output = run_cli(*arguments, "--json").json()
    gains = {
        key: output["metrics"][key] - original[key] for key in ("with_constraint_mr20", "with_constraint_r20")
    }
    assert gains["with_constraint_mr20"] > 5 * gains["with_constraint_r20"]
    assert output["class_support"][0]["counts"] == {
        label: count for label, count in graph_counts.items() if count
    }
    rows = [line.split() for line in run_cli(*arguments).stdout.partition("mR@K")[2].splitlines()]
    assert [rarest_label, str(graph_counts[rarest_label])] in rows


def test_held_out_fold_works_in_every_local_command(run_cli, working_directory, caplog):
    board = easg.load("edge-cls", "held-out", fold=2)
    assert "synthetic sample" in caplog.text
    assert not {graph.location.video_uid for graph in board.samples} & {
        clip.video_uid for clip in board.train().clips
    }
    path = board.write("scores.npz", relations=generate_relation_scores(board))
    options = "--track", "edge-cls", "--split", "held-out"
    for fold_options in (("--fold", 2), ()):
        output = run_cli("score", path, *options, *fold_options, "--json").json()
        assert (output["fold"], output["metrics"]) == (2, board.score(path).metrics)
    assert "(made-up data)" in run_cli("score", path, *options).stdout
    assert "Valid for edge-cls/held-out, fold 2" in run_cli("validate", path, *options, "--fold", 2).stdout
    run_cli("validate", path, *options, "--fold", 1, exit_code=1)
    assert run_cli("compare", path, path, *options, "--fold", 2, "--json").json()["fold"] == 2
    with pytest.raises(easg.EasgError, match="has no board"):
        board.submit(path, method="Fold")


def test_convert_writes_a_held_out_fold(run_cli, working_directory):
    board = easg.load("anticipation-t5", "held-out", fold=1)
    responses = {
        sample.id: f"{sample.observed[-1].verb} {sample.observed[-1].noun}" for sample in board.samples
    }
    (working_directory / "responses.json").write_text(json.dumps(responses))
    options = "--track", "anticipation-t5", "--split", "held-out", "--fold", 1
    run_cli("convert", "text", "responses.json", *options, "--out", "converted.json")
    output = run_cli("score", "converted.json", "--json").json()  # The file declares its track and split.
    assert output["fold"] == 1
    assert output["metrics"]["action_top1"] > 0


def test_dataframes_average_to_the_metrics(working_directory):
    board = easg.load("edge-cls", "sample")
    result = board.score(relations=generate_relation_scores(board), details=True)
    samples, classes, clips = map(result.to_dataframe, ("sample", "class", "clip"))
    assert samples["id"].tolist() == board.ids
    assert samples["with_constraint_r20"].mean() == pytest.approx(result.score)
    assert np.average(clips["with_constraint_r20"], weights=clips["count"]) == pytest.approx(result.score)
    assert set(classes["class_type"]) == {"relation", "verb", "object"}
    assert classes.query("class_type == 'relation'")["with_constraint_r20"].mean() == pytest.approx(
        result.metrics["with_constraint_mr20"]
    )


def test_anticipation_class_dataframe_averages_to_the_metric(write_predictions):
    result = easg.load("anticipation-t5", "sample").score(write_predictions(), details=True)
    nouns = result.to_dataframe("class").query("class_type == 'noun'")
    assert np.average(nouns["action_top5"], weights=nouns["count"]) == pytest.approx(result.score)


def test_dataframe_errors_name_the_cause(write_predictions, monkeypatch):
    board = easg.load("anticipation-t5", "sample")
    with pytest.raises(easg.EasgError, match="details=True"):
        board.score(write_predictions()).to_dataframe("clip")
    result = board.score(write_predictions(), details=True)
    with pytest.raises(easg.EasgError, match="'sample', 'class', 'clip', not 'graph'"):
        result.to_dataframe("graph")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(easg.MissingExtra, match="pip install pandas"):
        result.to_dataframe("clip")


def test_notebook_display_has_tables_and_escapes_text(write_predictions):
    result = easg.load("anticipation-t5", "sample").score(write_predictions(1), details=True)
    result.warnings.append("<b>label</b>")
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    rows = [[cell.text for cell in row] for row in page.select("tr")]
    assert ["action_top5", "100.00", "[100.00, 100.00]", "ranks the board"] in rows
    assert len(page.select("details table")) == len(result.details.breakdowns)
    assert page.p.text == "Warning: <b>label</b>"
