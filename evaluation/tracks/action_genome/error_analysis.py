"""Breakdowns, confusions and illustrations of the Action Genome tracks."""

import numpy as np
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import RELATION_COUNT, RELATION_GROUPS
from ...datasets.action_genome.explorer import format_triplet, list_labelled_boxes, list_triplets
from ...error_analysis import (
    POOLED_RECALL_HELP_TEXT,
    Breakdown,
    Confusion,
    Content,
    build_outcome_breakdown,
    compute_group_mean_rows,
    find_most_frequent_confusions,
)
from ...vocabulary import Vocabulary
from ..illustration import SampleIllustration
from .matching import (
    MIN_IOU,
    Matches,
    compute_pair_scores,
    compute_pixel_iou,
    find_best_relations,
    list_object_pairs,
    locate_objects,
)
from .types import CONSTRAINT_MODES, K_VALUES, FrameInputs, FrameLabels, FramePredictions

TOP_K = 20
ILLUSTRATED_CANDIDATE_COUNT = 10
COLUMN_TITLES = tuple(f"{mode.replace('_', ' ').title()} R@{TOP_K}" for mode in CONSTRAINT_MODES)
_GROUP_BY_RELATION = np.digitize(range(RELATION_COUNT), [span.stop for span in RELATION_GROUPS.values()])


def compute_class_breakdowns(matches: Matches, vocabulary: Vocabulary) -> dict[str, Breakdown]:
    """Return the recall of `matches` for each relation and object of `vocabulary`, by class type."""
    truth = matches.truth
    return {
        class_type: _build_recall_breakdown(f"By {class_type}", names, classes, matches)
        for class_type, names, classes in (
            ("relation", vocabulary.relations, truth.triplet_relations),
            ("object", vocabulary.objects, truth.object_labels[truth.triplet_objects]),
        )
    }


def compute_breakdowns(matches: Matches, vocabulary: Vocabulary) -> list[Breakdown]:
    """Return the recall of `matches` by outcome, relation group and the classes of `vocabulary`."""
    groups = _GROUP_BY_RELATION[matches.truth.triplet_relations]
    return [
        _build_outcome_breakdown(matches),
        _build_recall_breakdown("By relation group", tuple(RELATION_GROUPS), groups, matches),
        *compute_class_breakdowns(matches, vocabulary).values(),
    ]


def compute_confusions(matches: Matches, vocabulary: Vocabulary) -> list[Confusion]:
    """Return the most frequent errors of `matches`, with the names of `vocabulary`.

    An object's predicted class is that of the best-scoring box that overlaps it. Its predicted relations are
    those of the best-scoring matching box.
    """
    predictions, truth, objects = matches.predictions, matches.truth, matches.objects
    pair_scores = compute_pair_scores(predictions, objects)

    def select_best_boxes(predicted: NDArray[np.intp], true: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return each true object's best-scoring partner in the pairs, or -1."""
        order = np.lexsort((-pair_scores[predicted], true))
        first_pairs = order[np.diff(true[order], prepend=-1) != 0]
        best_boxes = np.full(len(truth.object_labels), -1)
        best_boxes[true[first_pairs]] = predicted[first_pairs]
        return best_boxes

    matched_boxes = select_best_boxes(matches.predicted_indices, matches.true_indices)
    predicted, true = list_object_pairs(objects, truth)
    is_unmatched = matched_boxes[true] < 0
    predicted, true = predicted[is_unmatched], true[is_unmatched]
    overlaps = (
        compute_pixel_iou(predictions.boxes[objects.rows[predicted]], truth.object_boxes[true]) >= MIN_IOU
    )
    best_boxes = np.maximum(matched_boxes, select_best_boxes(predicted[overlaps], true[overlaps]))
    predicted_labels = np.append(predictions.labels[objects.rows], -1)[best_boxes]

    is_matched = matched_boxes[truth.triplet_objects] >= 0
    true_objects, true_relations = truth.triplet_objects[is_matched], truth.triplet_relations[is_matched]
    predicted_relations = find_best_relations(predictions.relations)[
        matched_boxes[true_objects], _GROUP_BY_RELATION[true_relations]
    ]
    # If an object has several true relations in a group, each of them is correct.
    is_true = np.zeros((len(truth.object_labels), RELATION_COUNT), bool)
    is_true[true_objects, true_relations] = True
    is_wrong = ~is_true[true_objects, predicted_relations]
    return [
        *find_most_frequent_confusions("object", vocabulary.objects, truth.object_labels, predicted_labels),
        *find_most_frequent_confusions(
            "relation", vocabulary.relations, true_relations[is_wrong], predicted_relations[is_wrong]
        ),
    ]


def illustrate_frame(
    all_predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels, index: int
) -> SampleIllustration:
    """Return the frame at `index` of `labels` with the best With Constraint candidates of `all_predictions`.

    A candidate with a true class but a wrong box is marked, so that it equals no true triplet.
    """
    sample, graph = inputs.samples[labels.sample_indices[index]], labels.targets[index]
    predictions = all_predictions.select_frames(np.array([labels.sample_indices[index]]))
    best_relations = find_best_relations(predictions.relations)
    scores = np.take_along_axis(predictions.relations, best_relations, axis=1)
    scores = scores * compute_pair_scores(predictions, locate_objects(predictions))[:, None]
    overlaps = compute_pixel_iou(predictions.boxes[:, None], np.array(graph.boxes)) >= MIN_IOU
    triplets, rows = [], [0] if len(predictions.boxes) else []
    for candidate in np.argsort(-scores, axis=None, kind="stable")[:ILLUSTRATED_CANDIDATE_COUNT].tolist():
        rows.append(row := 1 + candidate // len(RELATION_GROUPS))
        person, relation, name = format_triplet(predictions.labels[row], best_relations.item(candidate))
        has_class = np.equal(graph.labels, predictions.labels[row])
        if not overlaps[0, 0]:
            person += " (wrong box)"
        if has_class.any() and not (has_class & overlaps[row]).any():
            name += " (wrong box)"
        triplets.append((person, relation, name))
    rows = list(dict.fromkeys(rows))
    predicted_boxes = list_labelled_boxes(
        predictions.labels[rows].tolist(), predictions.boxes[rows].tolist(), sample.size
    )
    return SampleIllustration(
        Content(triplets=tuple(dict.fromkeys(triplets))) if triplets else Content(texts=("No candidates.",)),
        Content(triplets=list_triplets(graph)),
        sample.id,
        list_labelled_boxes(graph.labels, graph.boxes, sample.size),
        None if sample.boxes else predicted_boxes,
    )


def _build_recall_breakdown(
    title: str, names: tuple[str, ...], classes: NDArray[np.intp], matches: Matches
) -> Breakdown:
    rows = compute_group_mean_rows(
        names, classes, matches.hits[:, K_VALUES.index(TOP_K)].T.astype(np.float64)
    )
    sorted_rows = tuple(sorted(rows, key=lambda row: -row.count))
    return Breakdown(title, POOLED_RECALL_HELP_TEXT, "triplets", COLUMN_TITLES, sorted_rows)


def _build_outcome_breakdown(matches: Matches) -> Breakdown:
    truth = matches.truth
    is_object_found = np.zeros(len(truth.object_labels), bool)
    is_object_found[matches.true_indices] = True
    conditions = {
        "Found": matches.hits[0, K_VALUES.index(TOP_K)],
        "Person not found": ~matches.is_person_found[truth.triplet_frames],
        "Object not found, or of another class": ~is_object_found[truth.triplet_objects],
        f"Found between ranks {TOP_K + 1} and {K_VALUES[-1]}": matches.hits[0, -1],
        f"Wrong relation, or after rank {K_VALUES[-1]}": np.ones(len(truth.triplet_frames), bool),
    }
    return build_outcome_breakdown(conditions, TOP_K)
