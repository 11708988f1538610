"""One sample's best candidates beside its target, for sample pages and figures."""

from collections.abc import Sequence

import numpy as np

from ...boxes import compute_iou
from ...error_analysis import Content
from ...task import Inputs, Labels
from ...video.frame_files import FrameLocation
from ...vocabulary import Box, Triplet
from ..generation.top_triplets import TOP_TRIPLET_COUNT
from ..illustration import SampleIllustration
from .matching import MIN_IOU
from .types import NO_LABEL, Detections, DetectionSample, DetectionTarget

MAX_DRAWN_BOX_COUNT = 5


def illustrate_sample(
    detections: Detections, inputs: Inputs[DetectionSample], labels: Labels[DetectionTarget], index: int
) -> SampleIllustration:
    """Return the graph at `index` of `labels` with the best candidates of `detections`.

    A candidate with a true object class but not its box is named with its IoU, so it equals no true triplet.
    """
    row, target, vocabulary = labels.sample_indices[index], labels.targets[index], inputs.vocabulary
    boxes_by_object = dict(zip(target.objects, target.boxes, strict=True))
    triplets: list[Triplet] = []
    names_by_box: dict[Box, str] = {}
    for (verb, label, relation), box in zip(
        detections.labels[row, :TOP_TRIPLET_COUNT].tolist(), detections.boxes[row], strict=False
    ):
        if verb == NO_LABEL:
            break
        name = vocabulary.objects[label]
        names_by_box.setdefault(tuple(box.tolist()), name)
        if label in boxes_by_object:
            iou = compute_iou(box, np.array(boxes_by_object[label])).max()
            name += f" (IoU {np.floor(100 * iou) / 100:.2f})" * bool(iou < MIN_IOU)
        triplets.append((vocabulary.verbs[verb], vocabulary.relations[relation], name))
    true_triplets = tuple(
        (vocabulary.verbs[target.verb], vocabulary.relations[relation], vocabulary.objects[label])
        for label, relations in zip(target.objects, target.relations, strict=True)
        for relation in relations
    )
    location = inputs.samples[row].location
    return SampleIllustration(
        Content(triplets=tuple(dict.fromkeys(triplets))),
        Content(triplets=true_triplets),
        FrameLocation(location.clip_uid, location.pnr).file_name if location else None,
        tuple((vocabulary.objects[label], box) for label, boxes in boxes_by_object.items() for box in boxes),
        tuple((name, box) for box, name in names_by_box.items())[:MAX_DRAWN_BOX_COUNT],
    )


def describe_sample(
    detections: Detections, inputs: Inputs[DetectionSample], labels: Labels[DetectionTarget], index: int
) -> tuple[Content, Content]:
    """Return the best graph of `detections`, cut to the target's size, and the target at `index`."""
    illustration = illustrate_sample(detections, inputs, labels, index)
    predicted_triplets, true_triplets = illustration.predicted.triplets, illustration.target.triplets
    return (
        _build_graph_content(predicted_triplets, len(true_triplets)),
        _build_graph_content(true_triplets, len(true_triplets)),
    )


def _build_graph_content(triplets: Sequence[Triplet], max_edge_count: int) -> Content:
    """Return the graph of the first verb in `triplets`."""
    if not triplets:
        return Content(texts=("No candidates.",))
    verb = triplets[0][0]
    edges = [triplet for triplet in triplets if triplet[0] == verb][:max_edge_count]
    return Content(triplets=(("camera wearer", "verb", verb), *edges))
