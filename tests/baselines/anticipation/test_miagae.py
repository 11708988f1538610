import math

import numpy as np
import pytest

from baselines.anticipation.window_graph import (
    RECENT_ACTION_COUNT,
    RECENT_NOUN_COUNT,
    build_class_labels,
    build_window_graph,
)
from tests.baselines.clip_factories import parse_actions


@pytest.fixture(scope="module")
def miagae(torch):
    pytest.importorskip("baselines.anticipation.graph_layers", reason="needs the baselines extra")
    from baselines.anticipation import miagae

    return miagae


@pytest.fixture
def build_graph(miagae, torch):
    """A function from (features, edge_list, node_capacity) to a padded batch of one graph."""

    def build_batch(features, edge_list, node_capacity=None):
        node_capacity = node_capacity or len(features)
        edges, padded = (
            torch.zeros(node_capacity, node_capacity),
            torch.zeros(node_capacity, len(features[0])),
        )
        for source, target in edge_list:
            edges[source, target] = edges[target, source] = 1
        padded[: len(features)] = torch.tensor(features)
        return miagae.GraphBatch(
            padded[None], edges[None], (torch.arange(node_capacity) < len(features))[None]
        )

    return build_batch


def build_path_edges(node_count):
    return [(node, node + 1) for node in range(node_count - 1)]


def test_window_graph_links_consecutive_actions_and_shared_objects():
    arrays = build_window_graph(parse_actions("take knife; cut rope, with knife; drop rope"), 5)
    drop, cut, take, rope, knife = range(5)
    assert arrays["node_mask"].sum() == 5
    edge_list = {(drop, cut), (cut, take), (drop, rope), (cut, rope), (cut, knife), (take, knife)}
    assert set(zip(*np.nonzero(arrays["edges"]), strict=True)) == edge_list | {
        (target, source) for source, target in edge_list
    }


def test_class_labels_are_unique():
    class_labels = build_class_labels(parse_actions("take knife; cut rope; take knife"), ["drop", "take"])
    assert len(class_labels) == RECENT_ACTION_COUNT + RECENT_NOUN_COUNT * 2
    assert class_labels[:3] == [("take", "knife"), ("cut", "rope"), None]
    assert class_labels[RECENT_ACTION_COUNT:] == [
        ("drop", "knife"),
        None,
        ("drop", "rope"),
        ("take", "rope"),
        None,
        None,
    ]


def test_attention_is_softmax_of_cosine_similarity(miagae, build_graph):
    # The middle node is parallel to the first (cosine 1) and orthogonal to the last (cosine 0).
    attention = miagae.compute_incoming_attention(
        build_graph([[1.0, 0], [5, 0], [0, 2]], build_path_edges(3), node_capacity=4)
    )
    assert attention[0].tolist() == pytest.approx([math.e / (math.e + 1), 2, 1 / (math.e + 1), 0])


def test_pooling_drops_the_least_attended_node_and_its_edges(miagae, build_graph):
    features = [[1.0, 0]] * 7
    features[4] = [-1, 0]
    pooled = miagae.pool_graphs(build_graph(features, [(0, leaf) for leaf in range(1, 7)], node_capacity=9))
    assert pooled.node_mask[0].nonzero().ravel().tolist() == [0, 1, 2, 3, 5, 6]
    assert pooled.edges[0, 0].nonzero().ravel().tolist() == [1, 2, 3, 5, 6]
    assert not pooled.edges[0, 4].any()
    assert not pooled.features[0, 4].any()


@pytest.mark.parametrize(
    ("node_count", "expected_node_counts"), [(40, [40, 34, 29]), (20, [20, 17, 15]), (2, [2, 2, 2])]
)
def test_each_level_retains_85_percent_rounded_up(node_count, expected_node_counts, miagae, build_graph):
    graphs = build_graph(
        np.random.default_rng(0).random((node_count, 4)).tolist(),
        build_path_edges(node_count),
        node_capacity=44,
    )
    assert [
        int(level.node_mask.sum()) for level in miagae.Miagae(4).encode_levels(graphs)
    ] == expected_node_counts


def test_padding_does_not_affect_loss(miagae, build_graph, torch):
    torch.manual_seed(0)
    features, model = torch.rand(12, 4).tolist(), miagae.Miagae(4)
    torch.testing.assert_close(
        model(build_graph(features, build_path_edges(12))),
        model(build_graph(features, build_path_edges(12), node_capacity=30)),
    )


def test_dropped_nodes_are_reconstructed_through_stored_edges(miagae, build_graph, torch):
    torch.manual_seed(0)
    graphs, model = build_graph(torch.eye(14).tolist(), build_path_edges(14)), miagae.Miagae(14)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(150):
        optimizer.zero_grad()
        model(graphs).backward()
        optimizer.step()
    assert model.encode_levels(graphs)[-1].node_mask.sum() == 11
    # Three indistinguishable dropped nodes would give a total squared error of 2.
    assert model(graphs) * 14 * 14 < 1
