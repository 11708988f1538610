"""One graph's best triplets, for qualitative figures."""

import numpy as np
from numpy.typing import NDArray

from ...error_analysis import Content
from ...task import Inputs, Labels
from ...vocabulary import Triplet
from ..illustration import SampleIllustration
from .ground_truth import get_ground_truth_graphs
from .recall import get_top_k_sizes
from .types import GraphSample, GraphScores, GraphTarget

TOP_TRIPLET_COUNT = 10


def illustrate_graph(
    scores: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget], index: int
) -> SampleIllustration:
    """Return the graph at `index` of `labels` with the top candidates of `scores`, No Constraint."""
    row, target, vocabulary = labels.sample_indices[index], labels.targets[index], inputs.vocabulary
    first_slot_row = get_ground_truth_graphs(inputs, labels).slot_offsets[index]
    verb_count, object_count, relation_count = get_top_k_sizes(scores, len(target.objects), "no_constraint")
    candidates = [
        ((verb_score + object_score) + relation_score, verb, relation, label)
        for verb, verb_score in _select_top_labels(scores.verbs, row, verb_count, target.verb)
        for slot_row, true_label in enumerate(target.objects, first_slot_row)
        for label, object_score in _select_top_labels(scores.objects, slot_row, object_count, true_label)
        for relation, relation_score in _select_top_labels(scores.relations, slot_row, relation_count, 0)
    ]
    candidates.sort(key=lambda candidate: -candidate[0])  # The sort is stable, which orders ties as R@K does.

    def name_triplet(verb: int, relation: int, label: int) -> Triplet:
        return vocabulary.verbs[verb], vocabulary.relations[relation], vocabulary.objects[label]

    true_triplets = tuple(
        name_triplet(target.verb, relation, label)
        for label, relations in zip(target.objects, target.relations, strict=True)
        for relation in relations
    )
    sample = inputs.samples[row]
    return SampleIllustration(
        Content(triplets=tuple(name_triplet(*candidate[1:]) for candidate in candidates[:TOP_TRIPLET_COUNT])),
        Content(triplets=true_triplets),
        f"{sample.location.clip_uid}_{sample.location.pnr:06d}.jpg" if sample.location else None,
        tuple(
            (vocabulary.objects[label], box)
            for label, slot in zip(target.objects, sample.slots, strict=True)
            for box in slot.boxes.pnr
        ),
    )


def _select_top_labels(
    scores: NDArray[np.float32] | None, row: int, top_k: int, given_label: int
) -> list[tuple[int, np.float32]]:
    """Return (label, score) pairs, best first. If `scores` is None, the track gives `given_label`."""
    if scores is None:
        return [(given_label, np.float32(0))]
    top_labels = np.argsort(-scores[row], kind="stable")[:top_k].tolist()
    return [(label, scores[row, label]) for label in top_labels if scores[row, label] >= 0]
