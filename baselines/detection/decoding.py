"""Turns the heads' outputs into ranked candidates."""

import numpy as np
import torch
from numpy.typing import NDArray

from baselines.detection.assignment import apply_box_offsets
from baselines.detection.network import DetectionHeads
from baselines.training.loop import Batch
from evaluation.boxes import compute_iou
from evaluation.tracks.detection.types import CandidateTable, Detections, rank_candidates

TOP_VERB_COUNT, TOP_RELATION_COUNT = 5, 2
PRE_SUPPRESSION_COUNT = 600
SUPPRESSION_IOU = 0.4


@torch.inference_mode()
def decode_detections(heads: DetectionHeads, batch: Batch) -> Detections:
    """Return the candidates of `heads` for `batch`, ranked by P(verb) × P(object, relation | verb)."""
    outputs = heads(batch)
    verb_probabilities, verbs = outputs.verbs.softmax(-1).topk(min(TOP_VERB_COUNT, outputs.verbs.shape[-1]))
    logits = [heads.condition_on_verbs(outputs, column) for column in verbs.T]
    # [samples, verb ranks, proposals, classes]
    object_probabilities, relation_probabilities = (
        torch.stack(values, dim=1).softmax(-1) for values in zip(*logits, strict=True)
    )
    pair_scores = verb_probabilities[..., None, None] * object_probabilities[..., :-1]
    top_pairs = pair_scores.flatten(1).topk(min(PRE_SUPPRESSION_COUNT, pair_scores[0].numel()))
    top_relations = relation_probabilities.topk(min(TOP_RELATION_COUNT, relation_probabilities.shape[-1]))
    sample_verbs, scores, pair_indices, relation_scores, relations, proposal_boxes, offsets = (
        tensor.cpu().numpy()
        for tensor in (verbs, *top_pairs, *top_relations, batch["boxes"], outputs.box_offsets)
    )
    boxes = apply_box_offsets(proposal_boxes.astype(np.float64), offsets).round(4)
    tables = []
    for row, indices in enumerate(pair_indices):
        verb_ranks, proposals, objects = np.unravel_index(indices, pair_scores.shape[1:])
        classes = objects * TOP_VERB_COUNT + verb_ranks
        pairs = _suppress_overlaps(boxes[row], proposals, classes).repeat(relations.shape[-1])
        cells = row, verb_ranks[pairs], proposals[pairs], np.arange(len(pairs)) % relations.shape[-1]
        labels = sample_verbs[row, verb_ranks[pairs]], objects[pairs], relations[cells]
        tables.append(
            (
                np.full(len(pairs), row),
                np.column_stack(labels),
                boxes[row, proposals[pairs]],
                scores[row, pairs] * relation_scores[cells],
            )
        )
    return rank_candidates(CandidateTable(*map(np.concatenate, zip(*tables, strict=True))), len(tables))


def _suppress_overlaps(
    boxes: NDArray[np.float64], box_indices: NDArray[np.intp], classes: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Return the candidates, best first, that overlap no earlier one of their item of `classes`.

    `box_indices` has each candidate's row of `boxes`.
    """
    earlier, later = np.nonzero(np.triu(classes[:, None] == classes, 1))
    overlaps = compute_iou(boxes[:, None], boxes) > SUPPRESSION_IOU
    return np.setdiff1d(np.arange(len(classes)), later[overlaps[box_indices[earlier], box_indices[later]]])
