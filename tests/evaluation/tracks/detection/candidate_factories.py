"""Candidate lists for detection tasks, as a submission's JSON values."""

import io
import json

from evaluation.submission_reader import read_submission


def list_true_candidates(target, vocabulary):
    return [
        {
            "verb": vocabulary.verbs[target.verb],
            "object": vocabulary.objects[label],
            "relation": vocabulary.relations[relation],
            "box": list(boxes[-1]),
        }
        for label, relations, boxes in zip(target.objects, target.relations, target.boxes, strict=True)
        for relation in relations
    ]


def build_perfect_candidates(task):
    return {
        sample.id: list_true_candidates(target, task.inputs.vocabulary)
        for sample, target in zip(task.inputs.samples, task.labels["live"].targets, strict=True)
    }


def generate_candidates(rng, task, max_count=30):
    """Return up to `max_count` noisy copies of each sample's true candidates, with many tied scores."""
    vocabulary = task.inputs.vocabulary

    def perturb_candidate(candidate):
        x, y, width, height = candidate["box"]
        box = [x + rng.normal(0, 0.2) * width, y + rng.normal(0, 0.2) * height, width, height]
        wrong_labels = {
            name: labels[rng.integers(len(labels))]
            for name in ("verb", "object", "relation")
            if rng.random() < 0.5 and (labels := getattr(vocabulary, f"{name}s"))
        }
        return (
            candidate
            | wrong_labels
            | {"box": [round(value, 4) for value in box], "score": int(rng.integers(-4, 5)) / 2}
        )

    return {
        sample_id: [
            perturb_candidate(candidates[index])
            for index in rng.integers(len(candidates), size=rng.integers(max_count + 1))
        ]
        for sample_id, candidates in build_perfect_candidates(task).items()
    }


def encode_candidates(candidates_by_id):
    return json.dumps({"predictions": candidates_by_id}).encode()


def read_candidates(candidates_by_id, task):
    return read_submission(io.BytesIO(encode_candidates(candidates_by_id)), task.inputs)[0]
