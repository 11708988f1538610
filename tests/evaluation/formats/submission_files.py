"""Builds submissions for the tests and the fuzzer, with different libraries than the readers use."""

import io
import json
import tarfile
import zipfile

import msgspec
import numpy as np
from msgspec import structs

from evaluation.errors import MAX_REPORTED_ERRORS, InvalidSubmissionError
from evaluation.scoring import score_file
from evaluation.task import Labels

INCORRECT_ACTIONS = [["pick up", "knife"], ["NA", "null"], ["put down", "café cup"], ["wash", "pan"]]
SUMMARY_SUFFIXES = [" It’s a “café”; 3,5 € – done.", ' He said "stop", twice.', "", " NA"]


def subsample_task(task, sample_count):
    """Return `task` reduced to `sample_count` evenly spaced samples."""
    labels = task.labels["live"]
    selection = slice(None, None, max(len(labels.sample_indices) // sample_count, 1))
    samples = task.inputs.samples[selection][:sample_count]
    labels = Labels(
        tuple(range(len(samples))),
        labels.clip_ids[selection][:sample_count],
        labels.targets[selection][:sample_count],
    )
    return structs.replace(
        task, inputs=structs.replace(task.inputs, samples=samples), labels={"live": labels}
    )


def build_score_arrays(task, seed=0):
    """Return noisy scores that favour the targets of `task`, so that a misplaced row changes the metrics."""
    rng, vocabulary, targets = (
        np.random.default_rng(seed),
        task.inputs.vocabulary,
        task.labels["live"].targets,
    )

    def build_noisy_scores(true_indices, labels):
        scores = rng.random((len(true_indices), len(labels)), np.float32) * 0.7
        scores[np.arange(len(true_indices)), true_indices] += 0.25
        return scores

    return {
        "ids": np.array([sample.id for sample in task.inputs.samples]),
        "verbs": build_noisy_scores([target.verb for target in targets], vocabulary.verbs),
        "objects": build_noisy_scores(
            [label for target in targets for label in target.objects], vocabulary.objects
        ),
        "relations": build_noisy_scores(
            [labels[0] for target in targets for labels in target.relations], vocabulary.relations
        ),
    }


def build_graph_predictions(task, arrays=None, use_label_maps=False):
    arrays, vocabulary = arrays or build_score_arrays(task), task.inputs.vocabulary

    def iter_rows(name):
        for row in arrays[name].tolist():
            yield dict(zip(getattr(vocabulary, name), row, strict=True)) if use_label_maps else row

    verbs, objects, relations = iter_rows("verbs"), iter_rows("objects"), iter_rows("relations")
    return {
        sample.id: {
            "verb": next(verbs),
            "slots": [{"object": next(objects), "relation": next(relations)} for _ in sample.slots],
        }
        for sample in task.inputs.samples
    }


def build_action_predictions(task):
    """Return predictions for `task` in which the target's rank varies by sample."""
    predicted_actions = {}
    for row, (sample, target) in enumerate(
        zip(task.inputs.samples, task.labels["live"].targets, strict=True)
    ):
        incorrect_actions = [list(predicted_action) for predicted_action in INCORRECT_ACTIONS]
        predicted_actions[sample.id] = [
            *incorrect_actions[: row % 5],
            [target.verb, target.noun],
            *incorrect_actions[row % 5 :],
        ]
    return predicted_actions


def build_summary_predictions(task):
    pairs = enumerate(zip(task.inputs.samples, task.labels["live"].targets, strict=True))
    return {sample.id: target.references[0] + SUMMARY_SUFFIXES[row % 4] for row, (sample, target) in pairs}


def build_predictions(task):
    if task.inputs.track == "summarization":
        return build_summary_predictions(task)
    return (
        build_action_predictions(task)
        if task.inputs.track.startswith("anticipation")
        else build_graph_predictions(task, use_label_maps=True)
    )


def encode_json(predictions, **metadata):
    return json.dumps({**metadata, "predictions": predictions}).encode()


def encode_npz(arrays, save=np.savez):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def encode_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def encode_zip(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def encode_tar(members, format=tarfile.PAX_FORMAT):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=format) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size, info.type = len(content), tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def compute_file_metrics(content, task):
    return score_file(io.BytesIO(content), task).parts["live"].metrics


def assert_well_formed(error: InvalidSubmissionError):
    """Assert that a server can store and display `error`."""
    assert 1 <= len(error.issues) <= min(MAX_REPORTED_ERRORS, error.error_count)
    for issue in error.issues:
        assert issue.message
        assert issue.fix
        assert str(issue).replace("\n", "").isprintable(), ascii(str(issue))
        assert len(msgspec.json.encode(issue)) < 8000


def get_only_issue(error: InvalidSubmissionError):
    assert error.error_count == 1, str(error)
    return error.issues[0]


def build_file_from_example(example, task):
    """A documented example, with its prediction given to every sample and its slots repeated as needed."""
    (prediction,) = example["predictions"].values()
    predictions = {
        sample.id: prediction | {"slots": (prediction["slots"] * 12)[: len(sample.slots)]}
        if isinstance(prediction, dict)
        else prediction
        for sample in task.inputs.samples
    }
    return json.dumps(example | {"predictions": predictions}).encode()
