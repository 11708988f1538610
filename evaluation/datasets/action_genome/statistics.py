"""The aggregate counts on Action Genome's public page."""

from collections import Counter
from collections.abc import Sequence

from ..presentation import DatasetStatistics, Distribution
from .annotations import OBJECT_FILE_NAME, RELATION_GROUPS, ActionGenomeDataset, Video


def compute_dataset_statistics(dataset: ActionGenomeDataset) -> DatasetStatistics:
    """Return the sizes of the splits of `dataset`, and the distributions of its classes."""
    splits = sorted({video.split for video in dataset.clips}, key=lambda split: split != "train")
    sizes = {split: _count_annotations(dataset.select_split(split).clips) for split in splits}
    graphs = [frame.graph for video in dataset.clips for frame in video.frames]
    objects, relations = dataset.vocabulary.objects, dataset.vocabulary.relations
    object_counts = Counter(objects[label] for graph in graphs for label in graph.labels[1:])
    relation_counts = Counter(
        relations[index] for graph in graphs for row in graph.relations for index in row
    )
    graph_sizes = Counter(len(graph.relations) for graph in graphs)
    return DatasetStatistics(
        sizes | {"all": _count_annotations(dataset.clips)},
        f"From {OBJECT_FILE_NAME}. Only frames with a person and a visible object count, in videos with at "
        "least three such frames.",
        (
            Distribution("Objects", "Boxes of the most frequent objects", tuple(object_counts.most_common())),
            *(
                Distribution(
                    f"{group.capitalize()} relations",
                    f"Triplets of the most frequent {group} relations",
                    tuple(item for item in relation_counts.most_common() if item[0] in relations[span]),
                )
                for group, span in RELATION_GROUPS.items()
            ),
            Distribution(
                "Objects per frame",
                "Frames by their number of visible objects",
                tuple((str(size), graph_sizes[size]) for size in range(1, max(graph_sizes, default=0) + 1)),
                is_histogram=True,
            ),
        ),
    )


def _count_annotations(videos: Sequence[Video]) -> dict[str, int]:
    graphs = [frame.graph for video in videos for frame in video.frames]
    return {
        "Videos": sum(bool(video.frames) for video in videos),
        "Frames": len(graphs),
        "Objects": sum(len(graph.relations) for graph in graphs),
        "Triplets": sum(len(row) for graph in graphs for row in graph.relations),
    }
