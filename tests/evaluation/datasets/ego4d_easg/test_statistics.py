from msgspec import structs

from evaluation.datasets.ego4d_easg.annotations import Action, Clip
from evaluation.datasets.ego4d_easg.statistics import compute_dataset_statistics


def build_action(verb, noun, *edges):
    edges = [("direct object", noun), *edges]
    return Action(verb, noun, (("camera wearer", "verb", verb), *((verb, *edge) for edge in edges)))


def test_statistics_count_sizes_and_labels(sample_dataset):
    cut, hold = (
        build_action("cut", "leek", ("with", "hand"), ("in", "hand")),
        build_action("hold", "mug", ("with", "hand")),
    )
    clips = (Clip("a", "v", "val", (), (hold,), ("Held.",)), Clip("b", "v", "train", (), (cut,) * 20, ()))
    statistics = compute_dataset_statistics(structs.replace(sample_dataset, clips=clips))
    assert list(statistics.sizes_by_split) == ["train", "val", "all"]
    assert statistics.sizes_by_split["all"] == {
        "Clips": 2,
        "Source videos": 1,
        "Graphs": 21,
        "Graphs with boxes": 0,
        "Slots": 0,
        "Triplets": 0,
        "Summaries": 1,
    }
    assert {distribution.title: distribution.counts for distribution in statistics.distributions} == {
        "Verbs": (("cut", 20), ("hold", 1)),
        "Objects": (("hand", 21), ("leek", 20), ("mug", 1)),
        "Relations": (("with", 21), ("in", 20)),
        "Sequence lengths": (("0–9", 1), ("10–19", 0), ("20–29", 1)),
    }


def test_real_sizes(real_dataset):
    statistics = compute_dataset_statistics(real_dataset)
    val_sizes = statistics.sizes_by_split["val"]
    titles = ("Clips", "Graphs with boxes", "Slots", "Triplets")
    assert [val_sizes[title] for title in titles] == [92, 2382, 5133, 5299]
    verb_counts = statistics.distributions[0].counts
    assert statistics.sizes_by_split["all"]["Graphs"] == sum(count for _, count in verb_counts) == 6232
