import random

import numpy as np
import pytest
from msgspec.structs import replace

from baselines.generation.augmentation import add_mirrored_clips
from baselines.generation.counts import LabelCounts
from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.datasets.ego4d_easg.annotations import Boxes
from evaluation.scoring import score_predictions

pytestmark = pytest.mark.usefixtures("torch")

MINIMAL_OPTIONS = {"epochs": 1, "members": 1}


def run_transformer(dataset, inputs, **options):
    return compute_predictions(METHODS["graph-transformer"], dataset, inputs, MINIMAL_OPTIONS | options)


def compute_metrics(scores, task):
    return score_predictions(scores, task).parts["live"].metrics


@pytest.fixture(scope="module")
def small_dataset(sample_dataset):
    return sample_dataset.select_clips({clip.uid for clip in sample_dataset.select_split("train").clips[:6]})


def test_transformer_outperforms_prior_using_boxes(sample_dataset, get_task):
    task = get_task("sg-cls")
    transformer_metrics = compute_metrics(run_transformer(sample_dataset, task.inputs, epochs=3), task)
    prior_metrics = compute_metrics(compute_predictions(METHODS["prior"], sample_dataset, task.inputs), task)
    assert transformer_metrics["with_constraint_gr20"] > prior_metrics["with_constraint_gr20"] + 20


def test_visual_features_improve_recall(sample_dataset, get_task, features):
    task = get_task("easg-cls")
    without_features, with_features = (
        compute_metrics(
            run_transformer(sample_dataset, task.inputs, epochs=epochs, features=feature_path), task
        )
        for epochs, feature_path in ((3, None), (8, features))
    )
    assert with_features["with_constraint_r20"] > without_features["with_constraint_r20"] + 10


def test_scores_are_equivariant_to_sample_and_slot_order(small_dataset, get_task):
    inputs = get_task("easg-cls").inputs
    order = random.Random(0).sample(range(len(inputs.samples)), len(inputs.samples))
    shuffled = tuple(
        replace(inputs.samples[index], slots=inputs.samples[index].slots[::-1]) for index in order
    )
    slot_offsets = np.cumsum([0, *(len(graph.slots) for graph in inputs.samples)])
    slots = [
        slot for index in order for slot in reversed(range(slot_offsets[index], slot_offsets[index + 1]))
    ]
    before, after = (
        run_transformer(small_dataset, board_inputs, scores="plain", members=2)
        for board_inputs in (inputs, replace(inputs, samples=shuffled))
    )
    np.testing.assert_allclose(after.verbs, before.verbs[order], atol=1e-4)
    np.testing.assert_allclose(after.objects, before.objects[slots], atol=1e-4)
    np.testing.assert_allclose(after.relations, before.relations[slots], atol=1e-4)
    np.testing.assert_allclose(before.objects.sum(1), 1, atol=1e-4)


@pytest.mark.parametrize("has_locations", [True, False])
def test_context_is_limited_to_the_clip_or_without_locations_the_graph(
    has_locations, small_dataset, get_task
):
    inputs = get_task("edge-cls").inputs
    clips = np.array([graph.location.clip_uid for graph in inputs.samples for _ in graph.slots])
    first, *remaining = (
        graph if has_locations else replace(graph, location=None) for graph in inputs.samples
    )
    corner_boxes = Boxes(*[((0, 0, 0.1, 0.1),)] * 3)
    moved = replace(first, slots=tuple(replace(slot, boxes=corner_boxes) for slot in first.slots))
    before, after = (
        run_transformer(small_dataset, replace(inputs, samples=(first_graph, *remaining)))
        for first_graph in (first, moved)
    )
    changed = abs(before.relations - after.relations).max(1) > 1e-5
    assert changed[0]
    assert changed[len(first.slots) :].any() == has_locations
    assert not changed[clips != clips[0]].any()


@pytest.mark.parametrize("track", METHODS["graph-transformer"].tracks)
def test_degenerate_graphs_get_valid_scores(track, small_dataset, get_task):
    inputs = get_task(track).inputs
    graph = inputs.samples[0]
    degenerate_boxes = [Boxes((), (), ((0.5, 0.5, 0, 0),)), Boxes(((-0.2, 0.9, 3, 3),) * 2, (), ())]
    slots = [replace(graph.slots[0], boxes=boxes) for boxes in degenerate_boxes]
    for graphs in ([slots[:1]], [slots[:1], slots * 20]):
        samples = tuple(
            replace(graph, id=str(len(graph_slots)), slots=tuple(graph_slots)) for graph_slots in graphs
        )
        scores = run_transformer(small_dataset, replace(inputs, samples=samples))
        assert len(scores.relations) == sum(map(len, graphs))
        assert all(((part >= 0) & (part <= 1)).all() for part in vars(scores).values() if part is not None)


def test_debiasing_favours_rare_relations_and_reuses_checkpoint(small_dataset, get_task, caplog):
    inputs = get_task("edge-cls").inputs
    relations = run_transformer(small_dataset, inputs).relations.argmax(1)
    with caplog.at_level("INFO"):
        debiased = run_transformer(small_dataset, inputs, tde=1).relations.argmax(1)
    assert "Reusing" in caplog.text
    assert len(set(debiased)) > len(set(relations))
    most_frequent_relation = inputs.vocabulary.relations.index("with")
    assert (debiased == most_frequent_relation).sum() < (relations == most_frequent_relation).sum() / 2


def test_train_priors_exclude_the_graphs_video(small_dataset):
    from baselines.generation.transformer import build_labelled_timeline

    train = add_mirrored_clips(small_dataset)
    timeline, training_labels = build_labelled_timeline(train, "sg-cls", has_locations=True)
    in_first_video = training_labels.video_indices == 0
    priors = LabelCounts(timeline, training_labels, small_dataset.vocabulary).compute_object_priors(
        timeline, training_labels.video_indices
    )
    training_labels.objects[in_first_video[timeline.graph_indices]] = 0
    modified_priors = LabelCounts(timeline, training_labels, small_dataset.vocabulary).compute_object_priors(
        timeline, training_labels.video_indices
    )
    np.testing.assert_allclose(priors[in_first_video], modified_priors[in_first_video], atol=1e-3)
    assert not np.allclose(priors[~in_first_video], modified_priors[~in_first_video], atol=1e-3)


def test_mirroring_flips_boxes_and_swaps_hands(small_dataset):
    graphs = add_mirrored_clips(small_dataset).graphs
    pairs = [
        pair
        for graph, mirrored in zip(small_dataset.graphs, graphs[len(small_dataset.graphs) :], strict=True)
        for pair in zip(graph.slots, mirrored.slots, strict=True)
    ]
    swaps = {(slot.object, mirrored.object) for slot, mirrored in pairs if slot.object != mirrored.object}
    assert swaps == {("left_hand", "right_hand"), ("right_hand", "left_hand")}
    for slot, mirrored in pairs:
        for (x, *other_coordinates), (mirrored_x, *remaining) in zip(
            slot.boxes.pnr, mirrored.boxes.pnr, strict=True
        ):
            assert (mirrored_x + other_coordinates[1], remaining) == (pytest.approx(1 - x), other_coordinates)
