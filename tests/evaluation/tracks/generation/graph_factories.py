"""Seeded generation tasks and scores of any shape."""

import numpy as np

from evaluation.datasets.ego4d_easg.annotations import Boxes
from evaluation.task import Inputs, Labels, Task
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import ABSENT_SCORE, GraphSample, GraphScores, GraphTarget, InputSlot
from evaluation.vocabulary import Vocabulary

GENERATION_TRACKS = ("edge-cls", "sg-cls", "easg-cls")


def build_graph_task(track, targets, class_counts, clip_ids=None):
    """Return a task of `track` with `targets`. `class_counts` are those of verbs, objects and relations."""
    vocabulary = Vocabulary(
        *(tuple(f"{kind}{n}" for n in range(count)) for kind, count in zip("vor", class_counts, strict=True))
    )
    samples = tuple(
        GraphSample(f"graph{row}", (InputSlot(Boxes((), (), ())),) * len(target.objects))
        for row, target in enumerate(targets)
    )
    labels = Labels(tuple(range(len(targets))), tuple(clip_ids or ["clip"] * len(targets)), tuple(targets))
    return Task(Inputs(track, "made-up", vocabulary, samples), {"live": labels})


def build_graph_target(verb, objects, relations, zero_shot_relations=None):
    zero_shot_relations = zero_shot_relations or [()] * len(objects)
    return GraphTarget(
        verb, tuple(objects), tuple(relations), tuple(zero_shot_relations), tuple(range(len(objects)))
    )


def generate_random_task(rng, track, slot_counts, class_counts, clip_ids=None):
    targets = []
    for slot_count in slot_counts:
        objects = rng.choice(class_counts[1], slot_count, replace=False).tolist()
        relations = [
            tuple(sorted(set(rng.integers(class_counts[2], size=rng.choice([1, 1, 2])).tolist())))
            for _ in objects
        ]
        zero_shot_relations = [
            tuple(relation for relation in slot_labels if rng.random() < 0.3) for slot_labels in relations
        ]
        targets.append(
            build_graph_target(int(rng.integers(class_counts[0])), objects, relations, zero_shot_relations)
        )
    return build_graph_task(track, targets, class_counts, clip_ids)


def generate_random_scores(rng, task, true_label_boost=0.5, level_count=None, absent_fraction=0.0):
    """Return random scores for `task`, in which true labels gain up to `true_label_boost`.

    A low `level_count` causes ties, and `absent_fraction` of the labels get ABSENT_SCORE.
    """
    track, vocabulary, targets = (
        TRACKS[task.inputs.track],
        task.inputs.vocabulary,
        task.labels["live"].targets,
    )

    def generate_matrix(true_labels, labels):
        scores = rng.random((len(true_labels), len(labels)))
        for row, slot_labels in zip(scores, true_labels, strict=True):
            row[np.array(slot_labels)] += true_label_boost * rng.random()
        scores /= 1 + true_label_boost
        if level_count:
            scores = np.floor(scores * level_count) / max(level_count - 1, 1)
        return np.where(rng.random(scores.shape) < absent_fraction, ABSENT_SCORE, scores).astype(np.float32)

    verbs = generate_matrix([target.verb for target in targets], vocabulary.verbs)
    objects = generate_matrix([label for target in targets for label in target.objects], vocabulary.objects)
    relations = generate_matrix(
        [slot_labels for target in targets for slot_labels in target.relations], vocabulary.relations
    )
    return GraphScores(
        None if track.has_verb_input else verbs, None if track.has_object_input else objects, relations
    )
