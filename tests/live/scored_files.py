"""Seeded submissions to the sample, each with its locally computed metrics."""

import io
import json
from typing import NamedTuple

import numpy as np

from evaluation.scoring import score_file


class ScoredFile(NamedTuple):
    track: str
    content: bytes
    metrics: dict | None
    """None for an invalid file."""


def build_scored_file(task, seed):
    """Return a file that scores below the review threshold, so that it is ranked."""
    track, rng = task.inputs.track, np.random.default_rng(seed)
    content = FILE_BUILDERS[track](task, rng)
    return ScoredFile(track, content, score_file(io.BytesIO(content), task).parts["live"].metrics)


def _build_anticipation_file(task, rng):
    accuracy, targets = 0.7 * rng.random(), task.labels["live"].targets
    predictions = [
        [(target.verb, target.noun) if rng.random() < accuracy else ("wrong", "guess")] for target in targets
    ]
    return json.dumps({"predictions": dict(zip(_get_sample_ids(task), predictions, strict=True))}).encode()


def _build_edge_cls_file(task, rng):
    slot_count = sum(len(sample.slots) for sample in task.inputs.samples)
    file = io.BytesIO()
    np.savez(
        file,
        ids=_get_sample_ids(task),
        relations=rng.random((slot_count, len(task.inputs.vocabulary.relations))),
    )
    return file.getvalue()


def _build_summarization_file(task, rng):
    references = (target.references[0].split() for target in task.labels["live"].targets)
    texts = [" ".join(word if rng.random() < 0.5 else "thing" for word in words) for words in references]
    return json.dumps({"predictions": dict(zip(_get_sample_ids(task), texts, strict=True))}).encode()


def _get_sample_ids(task):
    return [sample.id for sample in task.inputs.samples]


FILE_BUILDERS = {
    "anticipation-t5": _build_anticipation_file,
    "anticipation-t20": _build_anticipation_file,
    "edge-cls": _build_edge_cls_file,
    "summarization": _build_summarization_file,
}
