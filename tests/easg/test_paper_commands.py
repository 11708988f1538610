"""`easg table`, `easg plot` and the recipe of docs/paper.md."""

import csv
import io
import shutil
import statistics
import subprocess

import numpy as np
import pytest
from matplotlib.image import imsave

import easg
from evaluation.scoring import score_predictions
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import GraphScores
from tests.documents import extract_code_blocks, extract_shell_commands

BOARD_OPTIONS = ("--track", "anticipation-t5", "--split", "sample")


@pytest.fixture
def write_run(write_predictions):
    return lambda name, accuracy: write_predictions(accuracy).rename(name)


def test_recipe_gives_a_table_that_compiles_and_two_figures(run_python, run_cli, working_directory):
    (working_directory / "train.py").write_text(extract_code_blocks("paper.md", "python")[0])
    train_arguments, *commands = extract_shell_commands("paper.md")
    run_python(*train_arguments)
    for arguments in commands:
        run_cli(*arguments)
    table = (working_directory / "results.tex").read_text()
    assert r"$\pm$" in next(line for line in table.splitlines() if "Ours" in line)
    assert "No-{}video prior (reference)" in table
    for name in ("samples.pdf", "classes.pdf"):
        assert (working_directory / name).read_bytes().startswith(b"%PDF")
    if shutil.which("pdflatex"):
        document = (
            r"\documentclass{article}\usepackage{graphicx}\begin{document}\input{results}\end{document}"
        )
        (working_directory / "main.tex").write_text(document)
        subprocess.run(["pdflatex", "-halt-on-error", "main.tex"], check=True, capture_output=True)


def test_table_averages_seeds_and_marks_the_best(run_cli, write_run):
    paths = [write_run(f"lr=1-{index}.json", accuracy) for index, accuracy in enumerate((0.2, 0.3, 0.7))]
    write_run("other.json", 0.5)
    scores = [
        run_cli("score", path, *BOARD_OPTIONS, "--json").json()["metrics"]["action_top5"] for path in paths
    ]
    arguments = ("table", "=A|B=lr=1-*.json", "other.json", *BOARD_OPTIONS, "--metric", "action_top5")

    *_, seeds_row, other_row = run_cli(*arguments).stdout.splitlines()
    assert seeds_row == rf"| \=A\|B | {statistics.fmean(scores):.2f} ± {statistics.stdev(scores):.2f} |"
    assert other_row.startswith("| other | **")
    header, first_row, _ = csv.reader(io.StringIO(run_cli(*arguments, "--format", "csv").stdout))
    assert (header, first_row[0]) == (["Method", "Action Top-5", "Action Top-5 SD"], "'=A|B")


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        (("table", "missing.json"), 2, "neither a file nor an entry id"),
        (("table", "run.json", "--metric", "cider"), 3, "has no metric 'cider'"),
        (("table", "run.json", "--paper"), 3, "It reports trainval"),
        (("table", "run.json", "empty.json"), 1, "empty.json is invalid"),
        (("plot", "run.json", "--out", "figure.gif"), 2, "--out must end in"),
        (("plot", "run.json", "--out", "figure.svg", "--sample", "x"), 2, "has no sample 'x'"),
    ],
)
def test_bad_input_names_its_cause(run_cli, write_run, working_directory, arguments, exit_code, message):
    write_run("run.json", 0.5)
    (working_directory / "empty.json").touch()
    assert message in run_cli(*arguments, *BOARD_OPTIONS, exit_code=exit_code).stderr


@pytest.mark.parametrize(("selection", "mark", "absent_mark"), [("best", "✓", "✗"), ("worst", "✗", "✓")])
def test_plot_selects_by_score(run_cli, write_run, working_directory, selection, mark, absent_mark):
    run_cli(
        "plot", f"$x$={write_run('run.json', 0.5)}", *BOARD_OPTIONS, "--select", selection, "--out", "a.svg"
    )
    figure = (working_directory / "a.svg").read_text()
    assert (figure.count(mark), figure.count(absent_mark), figure.count(">$x$<")) == (3, 0, 3)


def test_plot_draws_the_frame_or_names_the_missing_one(run_cli, working_directory):
    board = easg.load("edge-cls", "sample")
    graph, slot_count = board.samples[0], sum(len(graph.slots) for graph in board.samples)
    board.write("run.npz", relations=np.full((slot_count, len(board.vocabulary.relations)), 0.5))
    arguments = (
        "plot",
        "run.npz",
        "--split",
        "sample",
        "--sample",
        graph.id,
        "--frames",
        ".",
        "--out",
        "a.svg",
    )
    frame_name = f"{graph.location.clip_uid}_{graph.location.pnr:06d}.jpg"
    assert frame_name in run_cli(*arguments, exit_code=3).stderr
    imsave(frame_name, np.zeros((30, 40, 3)))
    run_cli(*arguments)
    assert "<image" in (working_directory / "a.svg").read_text()


@pytest.mark.parametrize("track_name", ["edge-cls", "sg-cls", "easg-cls"])
def test_drawn_hits_equal_recall_at_10(get_task, track_name):
    track, task, generator = TRACKS[track_name], get_task(track_name), np.random.default_rng(0)
    labels, vocabulary = task.labels["live"], task.inputs.vocabulary

    def sample_scores(true_labels, class_names):
        """Return scores with many ties, which favour `true_labels`."""
        scores = generator.integers(0, 7, (len(true_labels), len(class_names)))
        scores[range(len(true_labels)), true_labels] = generator.integers(5, 9, len(true_labels))
        return (scores / 8).astype(np.float32)

    scores = GraphScores(
        None
        if track.has_verb_input
        else sample_scores([target.verb for target in labels.targets], vocabulary.verbs),
        None
        if track.has_object_input
        else sample_scores(
            [label for target in labels.targets for label in target.objects], vocabulary.objects
        ),
        sample_scores(
            [row[0] for target in labels.targets for row in target.relations], vocabulary.relations
        ),
    )
    recalls = []
    for index in range(len(labels.targets)):
        illustration = track.illustrate_sample(scores, task.inputs, labels, index)
        recalls.append(
            np.mean([triplet in illustration.predicted.triplets for triplet in illustration.target.triplets])
        )
    assert 100 * np.mean(recalls) == pytest.approx(
        score_predictions(scores, task).parts["live"].metrics["no_constraint_r10"]
    )
