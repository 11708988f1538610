"""Seeded synthetic submissions whose scores resemble those of a trained model."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from benchmarks.harness import BenchmarkContext
from evaluation.task import Task
from evaluation.tracks import TRACKS, build_task
from evaluation.tracks.generation.track import GenerationTrack
from evaluation.tracks.generation.types import ABSENT_SCORE, GraphScores


@dataclass(frozen=True)
class BenchmarkSubmission:
    task: Task[Any, Any]
    predictions: Any
    path: Path

    def build_score_arguments(self, context: BenchmarkContext) -> tuple[str | Path, ...]:
        """Return the `easg` arguments that score this file against the annotations of `context`."""
        inputs = self.task.inputs
        return (
            "score",
            self.path,
            "--track",
            inputs.track,
            "--split",
            inputs.split,
            "--data",
            context.annotation_directory,
            "--json",
        )


@cache
def get_task(context: BenchmarkContext, track: str, split: str = "val") -> Task[Any, Any]:
    """Return the cached task of `track` and `split`."""
    return build_task(TRACKS[track], context.dataset, context.resolve_split(split))


def build_dense_npz_submission(context: BenchmarkContext, track: str = "easg-cls") -> BenchmarkSubmission:
    """Return a submission to `track` that scores every label. All generation tracks share its `.npz`."""
    scores, path = _generate_dense_scores(context)
    return BenchmarkSubmission(get_task(context, track), _select_track_scores(scores, track), path)


def _select_track_scores(scores: GraphScores, track_name: str) -> GraphScores:
    track = cast(GenerationTrack, TRACKS[track_name])
    verbs, objects = (
        None if track.has_verb_input else scores.verbs,
        None if track.has_object_input else scores.objects,
    )
    return GraphScores(verbs, objects, scores.relations)


@cache
def _generate_dense_scores(context: BenchmarkContext) -> tuple[GraphScores, Path]:
    task, rng = get_task(context, "easg-cls"), context.create_rng()
    targets, vocabulary = task.labels["live"].targets, task.inputs.vocabulary

    def generate_logits(
        true_labels: Iterable[Any], class_count: int, true_label_offset: float
    ) -> NDArray[np.float32]:
        labels_per_row = list(true_labels)
        values = rng.standard_normal((len(labels_per_row), class_count), np.float32)
        for row, labels in zip(values, labels_per_row, strict=True):
            row[np.array(labels)] += true_label_offset
        return values

    verbs = softmax(generate_logits((target.verb for target in targets), len(vocabulary.verbs), 2.5), axis=1)
    objects = softmax(
        generate_logits(
            (label for target in targets for label in target.objects), len(vocabulary.objects), 2.5
        ),
        axis=1,
    )
    relations = expit(
        generate_logits(
            (slot_relations for target in targets for slot_relations in target.relations),
            len(vocabulary.relations),
            3,
        )
        - 2
    )
    path = context.temporary_directory / "dense.npz"
    ids = np.array([sample.id for sample in task.inputs.samples])
    np.savez_compressed(path, ids=ids, verbs=verbs, objects=objects, relations=relations)
    return GraphScores(verbs, objects, relations), path


@cache
def build_dense_json_submission(context: BenchmarkContext) -> BenchmarkSubmission:
    """Return the scores of `build_dense_npz_submission` as full lists in a JSON file."""
    dense_submission = build_dense_npz_submission(context)
    scores = dense_submission.predictions
    slots = zip(scores.objects, scores.relations, strict=True)
    predictions = {
        sample.id: {
            "verb": verb,
            "slots": [dict(zip(("object", "relation"), next(slots), strict=True)) for _ in sample.slots],
        }
        for sample, verb in zip(dense_submission.task.inputs.samples, scores.verbs, strict=True)
    }
    path = context.temporary_directory / "dense.json"
    path.write_text(json.dumps({"predictions": predictions}, default=np.ndarray.tolist))
    return BenchmarkSubmission(dense_submission.task, scores, path)


@cache
def build_sparse_json_submission(context: BenchmarkContext, track: str) -> BenchmarkSubmission:
    """Return a JSON submission to `track` with the top 3 labels of each dense score vector."""
    dense_submission = build_dense_npz_submission(context, track)
    top_scores: list[Any] = [
        None
        if scores is None
        else np.where(scores >= np.partition(scores, -3)[:, -3:-2], scores, ABSENT_SCORE)
        for scores in vars(dense_submission.predictions).values()
    ]
    return _write_submission(context, dense_submission.task, GraphScores(*top_scores), f"sparse-{track}.json")


@cache
def build_anticipation_submission(context: BenchmarkContext, track: str) -> BenchmarkSubmission:
    """Return a submission to `track` that predicts 5 actions sampled from the observed ones."""
    task, rng = get_task(context, track, "trainval"), context.create_rng()
    sampled_actions = (
        [sample.observed[index] for index in rng.integers(len(sample.observed), size=5)]
        for sample in task.inputs.samples
    )
    pairs = [[(action.verb, action.noun) for action in actions] for actions in sampled_actions]
    return _write_submission(context, task, pairs, f"{track}.json")


@cache
def build_summarization_submission(context: BenchmarkContext, variant: int = 0) -> BenchmarkSubmission:
    """Return each clip's first reference with a third of its words resampled, seeded by `variant`."""
    task, rng = (
        get_task(context, "summarization", "trainval"),
        np.random.default_rng([context.seed, variant]),
    )
    references = [target.references[0].split() for target in task.labels["live"].targets]
    words = [word for reference in references for word in reference]
    summaries = [
        " ".join(words[rng.integers(len(words))] if rng.random() < 1 / 3 else word for word in reference)
        for reference in references
    ]
    return _write_submission(context, task, summaries, f"summaries-{variant}.json")


def _write_submission(
    context: BenchmarkContext, task: Task[Any, Any], predictions: Any, filename: str
) -> BenchmarkSubmission:
    path = context.temporary_directory / filename
    path.write_bytes(
        TRACKS[task.inputs.track].submission_format.serialize_predictions(predictions, task.inputs).content
    )
    return BenchmarkSubmission(task, predictions, path)
