"""A loop-based reference implementation of the protocol's Recall@K and bootstrap resampling."""

from math import ceil
from statistics import fmean

import numpy as np

MODES = ("with_constraint", "no_constraint")
K_VALUES = (10, 20, 50)


def _get_top_k(row, count):
    present_scores = [(label, score) for label, score in enumerate(row) if score >= 0]
    return sorted(present_scores, key=lambda pair: (-pair[1], pair[0]))[:count]


def _build_candidates(scores, graph, slot_offset, target, mode, is_joint=False):
    slot_count, input_score = len(target.objects), np.float32(is_joint)
    combine = (lambda a, b: float(a) * float(b)) if is_joint else (lambda a, b: a + b)
    if scores.objects is None:
        relation_count = 1 if mode == "with_constraint" else ceil(50 / slot_count)
    else:
        relation_count = 1 if mode == "with_constraint" else 5
    verbs = [(target.verb, input_score)] if scores.verbs is None else _get_top_k(scores.verbs[graph], 5)
    slots = []
    for slot in range(slot_count):
        if scores.objects is None:
            objects = [(target.objects[slot], input_score)]
        else:
            object_count = (
                ceil(50 / (relation_count * slot_count))
                if scores.verbs is None
                else ceil(50 / (5 * relation_count * slot_count))
            )
            objects = _get_top_k(scores.objects[slot_offset + slot], object_count)
        slots.append((objects, _get_top_k(scores.relations[slot_offset + slot], relation_count)))
    candidates = [
        (combine(combine(verb_score, object_score), relation_score), slot, (verb, object_, relation))
        for verb, verb_score in verbs
        for slot, (objects, relations) in enumerate(slots)
        for object_, object_score in objects
        for relation, relation_score in relations
    ]
    return sorted(candidates, key=lambda candidate: -candidate[0])


def compute_graph_recalls(scores, task, part="live"):
    """Return each labelled graph's recalls by metric key. Mean recall uses (key, relation) instead."""
    labels, graphs = task.labels[part], []
    slot_offsets = np.cumsum([0] + [len(sample.slots) for sample in task.inputs.samples])
    for row, target in zip(labels.sample_indices, labels.targets, strict=True):
        true_triplets = [
            (slot, (target.verb, target.objects[slot], relation))
            for slot, relations in enumerate(target.relations)
            for relation in relations
        ]
        recalls = {}
        for mode in MODES:
            candidates = _build_candidates(scores, row, slot_offsets[row], target, mode)
            joint_candidates = _build_candidates(scores, row, slot_offsets[row], target, mode, is_joint=True)
            for k in K_VALUES:
                joint_top_k = {(slot, classes) for _, slot, classes in joint_candidates[:k]}
                recalls[f"{mode}_jr{k}"] = fmean(triplet in joint_top_k for triplet in true_triplets)
                grounded_candidates = {(slot, classes) for _, slot, classes in candidates[:k]}
                candidate_classes = {classes for _, classes in grounded_candidates}
                recalls[f"{mode}_r{k}"] = fmean(classes in candidate_classes for _, classes in true_triplets)
                recalls[f"{mode}_gr{k}"] = fmean(triplet in grounded_candidates for triplet in true_triplets)
                if zero_shot_triplets := [
                    classes
                    for slot, classes in true_triplets
                    if classes[2] in target.zero_shot_relations[slot]
                ]:
                    recalls[f"{mode}_zr{k}"] = fmean(
                        classes in candidate_classes for classes in zero_shot_triplets
                    )
                for relation in {classes[2] for _, classes in true_triplets}:
                    relation_triplets = [classes for _, classes in true_triplets if classes[2] == relation]
                    recalls[f"{mode}_mr{k}", relation] = fmean(
                        classes in candidate_classes for classes in relation_triplets
                    )
        graphs.append(recalls)
    return graphs


def compute_mean_metrics(graphs):
    """Return 100 × the mean over `graphs` of every metric that at least one of them defines."""
    recalls, means = {}, {}
    for graph in graphs:
        for key, recall in graph.items():
            recalls.setdefault(key, []).append(recall)
    for key, values in recalls.items():
        means.setdefault(key if isinstance(key, str) else key[0], []).append(fmean(values))
    return {key: 100 * fmean(values) for key, values in means.items()}


def iter_resample_indices(clip_ids):
    """Yield the sample indices of each of the 1,000 resamples of `clip_ids`."""
    sorted_clip_ids = sorted(set(clip_ids))
    sample_indices_by_clip = [
        [index for index, clip in enumerate(clip_ids) if clip == name] for name in sorted_clip_ids
    ]
    for clip_indices in np.random.default_rng(0).integers(
        0, len(sorted_clip_ids), (1000, len(sorted_clip_ids))
    ):
        yield [index for clip in clip_indices for index in sample_indices_by_clip[clip]]
