"""Builds generation samples for a hidden split from a master file's clips."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from ...datasets.ego4d_easg.annotations import Clip, Graph, Location
from ...datasets.ego4d_easg.master_file import MasterClip, MasterGraph
from ...datasets.ego4d_easg.source import build_ordered_slots
from ...formats.label_index import LabelIndex
from ...vocabulary import normalize_label
from ..base import AnyTrack
from ..hidden_sampling import CandidateSample, SamplingContext


def iter_candidates(track: AnyTrack, context: SamplingContext) -> Iterator[CandidateSample]:
    """Yield a sample of `track`, without its location, for each usable graph in `context.clips`."""
    clips = build_hidden_clips(context)
    for clip_uid, sample, target in track.build_examples(clips, context.train_dataset):
        yield CandidateSample(
            clip_uid, structs.replace(sample, location=None), target, sample.location.annotation_ids
        )


def build_hidden_clips(context: SamplingContext) -> list[Clip]:
    """Return `context.clips` with secret graph ids, omitting graphs outside train's vocabulary."""
    vocabulary = context.train_dataset.vocabulary
    label_indexes = {
        "verb": LabelIndex(vocabulary.verbs),
        "object": LabelIndex(vocabulary.objects),
        "relation": LabelIndex(vocabulary.relations),
    }
    clips = []
    for clip_uid, clip in context.clips.items():
        graphs = (_build_graph(context, clip_uid, graph, label_indexes) for graph in clip.graphs)
        clips.append(Clip(clip_uid, clip.video_uid, "", tuple(filter(None, graphs)), (), ()))
    return clips


def _build_graph(
    context: SamplingContext, clip_uid: str, graph: MasterGraph, label_indexes: dict[str, LabelIndex]
) -> Graph | None:
    clip: MasterClip = context.clips[clip_uid]
    unknown_labels = set()

    def resolve_label(label_type: str, label: str) -> str:
        column = label_indexes[label_type].find_column(label)
        if column is None:
            unknown_labels.add(f"{label_type} {normalize_label(label)}")
            return label
        return label_indexes[label_type].labels[column]

    def get_object_class(name: str) -> int | str:
        """`TABLE` and `table` are two classes, while `left hand` and `left_hand` are one."""
        column = label_indexes["object"].find_column(name)
        return normalize_label(name) if column is None else column

    relations_by_object, boxes_by_object = defaultdict(list), {}
    for _, relation, object_name in graph.edges:
        if any(boxes := clip.get_normalized_boxes(graph, object_name, get_object_class)):
            label = resolve_label("object", object_name)
            relations_by_object[label].append(resolve_label("relation", relation))
            boxes_by_object[label] = boxes

    verb = graph.verb and resolve_label("verb", graph.verb)
    if not verb:
        skip_reason = "graphs without exactly one verb"
    elif unknown_labels:
        skip_reason = "graphs with a label outside train's vocabulary"
        context.unknown_label_counts[clip_uid].update(unknown_labels)
    elif not relations_by_object:
        skip_reason = "graphs without a box"
    else:
        tie_breaks = {
            label: context.generate_id("slot", clip_uid, graph.uid, label) for label in relations_by_object
        }
        location = Location(clip_uid, clip.video_uid, graph.pre, graph.pnr, graph.post, (graph.uid,))
        slots = build_ordered_slots(relations_by_object, boxes_by_object, tie_breaks)
        return Graph(context.generate_id("graph", clip_uid, graph.uid), verb, slots, location)
    context.skip_reason_counts[clip_uid][skip_reason] += 1
    return None
