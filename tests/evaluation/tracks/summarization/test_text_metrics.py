import io
import json
import os
import subprocess
import sys
from random import Random

import numpy as np
import psutil
import pytest
from pycocoevalcap.cider.cider import Cider

from benchmarks.peers import captions
from evaluation.scoring import score_file, score_predictions
from evaluation.task import Labels, Task
from evaluation.tracks.summarization import meteor, text_metrics
from evaluation.tracks.summarization.tokenizer import tokenize_texts

EDGE_CASE_SUMMARIES = {
    "carriage return": "Cut the\ronion",
    "line separator": "Cut the\u2028onion\x0cand\x85the\u2029rope\x1c.",
    "field separator": "Cut ||| the |||| onion ||||||",
    "bars": "| || |",
    "command": "EVAL ||| 1 2 3",
    "emoji": "Cut the 🧅 with a 🔪 👩‍🍳",
    "only emoji": "🧅",
    "lone surrogate": "Cut the \ud83e onion",
    "repeated words": "a " * 499 + "a",
    "repeated reference words": "camera wearer " * 71,
    "control characters": "Cut\x00the\x04onion\x1b\x7f\ufeff",
    "unclosed markup": '<a href="cut the onion <!-- ',
    "only punctuation": "... !",
    "empty": "",
}


@pytest.fixture(scope="module")
def task(get_task):
    return get_task("summarization")


@pytest.fixture(scope="module")
def references(task):
    return [target.references for target in task.labels["live"].targets]


@pytest.fixture(scope="module")
def summaries(references):
    """One equals a reference. The others are truncated or need stem, synonym and paraphrase matches."""
    rng = Random(0)
    words = [word for clip_references in references for word in clip_references[0].split()]
    words += ["cooking", "prepared", "a lot of", "in front of", "building", "person's", "tidied up", "made"]
    perturbed_summaries = [
        " ".join(
            rng.choice(words[-40:]) if rng.random() < 0.3 else word for word in clip_references[-1].split()
        )
        for clip_references in references[2:]
    ]
    return [references[0][0], "Camera wearer", *perturbed_summaries]


def format_submission(task, summaries):
    return json.dumps(
        {sample.id: summary for sample, summary in zip(task.inputs.samples, summaries, strict=True)}
    )


def score_summaries(task, summaries):
    return score_file(io.BytesIO(format_submission(task, summaries).encode()), task).parts["live"]


def test_all_nine_metrics_match_the_reference_tools(task, references, summaries):
    summaries = [*summaries[:-1], ""]
    metrics = score_summaries(task, summaries).metrics
    for key in ("unseen_video_cider", "graph_support", "verb_support", "object_support"):
        del metrics[key]  # The reference tools know no videos and no graphs.
    assert metrics == pytest.approx(captions.compute_caption_metrics(summaries, references), abs=1e-6)


def test_references_score_100(task, references):
    metrics = score_summaries(task, [clip_references[0] for clip_references in references]).metrics
    assert [metrics[key] for key in ("bleu_4", "rouge_l", "meteor")] == pytest.approx([100] * 3)


def test_empty_summaries_score_zero(task, references):
    assert list(score_summaries(task, [""] * len(references)).metrics.values()) == pytest.approx(
        [0] * 10 + [None] * 3, abs=1e-6
    )


@pytest.mark.parametrize("edge_case", EDGE_CASE_SUMMARIES.values(), ids=EDGE_CASE_SUMMARIES)
def test_edge_case_summary_affects_no_other_clip(task, summaries, edge_case):
    baseline = score_summaries(task, summaries)
    result = score_summaries(task, [*summaries[:3], edge_case, *summaries[4:]])
    changed_indices = np.flatnonzero(
        (result.clip_statistics.per_clip_sums != baseline.clip_statistics.per_clip_sums).any(axis=1)
    )
    assert [result.clip_statistics.clip_ids[index] for index in changed_indices] == [
        task.labels["live"].clip_ids[3]
    ]
    assert all(0 <= value < np.inf for value in result.metrics.values())
    assert score_summaries(task, summaries).metrics == baseline.metrics


def test_each_hidden_part_has_a_separate_idf(task, references, summaries, monkeypatch):
    # The full split's table covers both parts, so two more need not be built.
    table_path = meteor.get_or_build_paraphrase_table(
        [summary for clip_references in references for summary in clip_references]
    )
    monkeypatch.setattr(meteor, "get_or_build_paraphrase_table", lambda references: table_path)
    labels, midpoint = task.labels["live"], len(references) // 2
    selection_by_part = {"live": slice(midpoint), "final": slice(midpoint, None)}
    parts = {
        part: Labels(labels.sample_indices[selection], labels.clip_ids[selection], labels.targets[selection])
        for part, selection in selection_by_part.items()
    }
    report = score_predictions(summaries, Task(task.inputs, parts, hidden=True))
    for part, selection in selection_by_part.items():
        reference_tokens, summary_tokens = (
            map(tokenize_texts, references[selection]),
            ([tokens] for tokens in tokenize_texts(summaries[selection])),
        )
        expected_cider, _ = Cider().compute_score(
            dict(enumerate(reference_tokens)), dict(enumerate(summary_tokens))
        )
        assert report.parts[part].metrics["cider"] == pytest.approx(100 * expected_cider)


def test_killed_meteor_is_restarted_and_corrupt_table_is_rebuilt(task, references, summaries):
    baseline = score_summaries(task, summaries).metrics
    table_path = meteor.get_or_build_paraphrase_table(
        [summary for clip_references in references for summary in clip_references]
    )
    original_size = table_path.stat().st_size
    table_path.write_bytes(table_path.read_bytes()[: original_size // 2])
    psutil.Process(text_metrics._preprocess_references(tuple(references)).meteor_program.start()).kill()
    assert score_summaries(task, summaries).metrics == baseline
    assert table_path.stat().st_size == original_size
    assert table_path.stat().st_mode & 0o077 == 0


def test_command_needs_no_system_java(task, sample_source, summaries, tmp_path):
    expected, file = score_summaries(task, summaries).metrics, tmp_path / "summaries.json"
    file.write_text(format_submission(task, summaries))
    command = [sys.executable, "-m", "easg", "score", file, "--track", "summarization", "--json"]
    environment = os.environ | {"PATH": str(tmp_path), "JAVA_HOME": str(tmp_path), "LC_ALL": "C"}
    process = subprocess.run(
        [*command, "--data", sample_source], env=environment, capture_output=True, check=True
    )
    assert json.loads(process.stdout)["metrics"] == pytest.approx(expected)
