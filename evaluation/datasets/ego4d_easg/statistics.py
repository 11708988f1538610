"""Aggregate counts of Ego4D-EASG, as in the paper's Figure 4."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..presentation import DatasetStatistics, Distribution, LabelCounts
from .annotations import Clip, Dataset

LENGTH_BIN_WIDTH = 10
FOOTNOTE = (
    "The generation tracks use the graphs with boxes, where a slot is one object class of one graph. "
    "Anticipation and summarization use all graphs."
)


def compute_dataset_statistics(dataset: Dataset) -> DatasetStatistics:
    """Return the split sizes of `dataset` and its verb, object, preposition and length distributions."""
    split_names = sorted({clip.split for clip in dataset.clips}, key=lambda name: (name != "train", name))
    sizes_by_split = {name: _compute_sizes(dataset.select_split(name).clips) for name in split_names}
    actions = [action for clip in dataset.clips for action in clip.actions]
    edges_by_action = [[edge for edge in action.triplets if edge[1] != "verb"] for action in actions]
    objects = (label for edges in edges_by_action for label in {target for _, _, target in edges})
    prepositions = (
        relation for edges in edges_by_action for _, relation, _ in edges if relation != "direct object"
    )
    distributions = (
        Distribution("Verbs", "Graphs with each verb", _count_labels(action.verb for action in actions)),
        Distribution("Objects", "Graphs with each object", _count_labels(objects)),
        Distribution("Relations", "Edges with each preposition", _count_labels(prepositions)),
        Distribution(
            "Sequence lengths",
            "Clips by their number of graphs",
            _compute_length_histogram(dataset.clips),
            is_histogram=True,
        ),
    )
    return DatasetStatistics(sizes_by_split | {"all": _compute_sizes(dataset.clips)}, FOOTNOTE, distributions)


def _compute_sizes(clips: Sequence[Clip]) -> dict[str, int]:
    slots = [slot for clip in clips for graph in clip.graphs for slot in graph.slots]
    return {
        "Clips": len(clips),
        "Source videos": len({clip.video_uid for clip in clips}),
        "Graphs": sum(len(clip.actions) for clip in clips),
        "Graphs with boxes": sum(len(clip.graphs) for clip in clips),
        "Slots": len(slots),
        "Triplets": sum(len(slot.relations) for slot in slots),
        "Summaries": sum(len(clip.summaries) for clip in clips),
    }


def _compute_length_histogram(clips: Sequence[Clip]) -> LabelCounts:
    clip_counts = Counter(len(clip.actions) // LENGTH_BIN_WIDTH for clip in clips)
    return tuple(
        (f"{index * LENGTH_BIN_WIDTH}–{(index + 1) * LENGTH_BIN_WIDTH - 1}", clip_counts[index])
        for index in range(max(clip_counts, default=-1) + 1)
    )


def _count_labels(labels: Iterable[str]) -> LabelCounts:
    return tuple(sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0])))
