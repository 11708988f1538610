import pytest

from leaderboard.pages import graph_layout


@pytest.mark.parametrize("object_count", [0, 1, 2, 12])
def test_nodes_are_within_bounds_and_do_not_overlap(object_count):
    triplets = [
        ("camera wearer", "verb", "put down"),
        *(("put down", "on", "张w" * length) for length in range(object_count)),
    ]
    [diagram] = graph_layout.build_node_link_diagrams(triplets)
    assert len(diagram.nodes) == object_count + 2
    for index, node in enumerate(diagram.nodes):
        assert 0 <= node.x < node.x + node.width <= diagram.width
        assert 15 <= node.y <= diagram.height - 15
        for other_node in diagram.nodes[:index]:
            assert abs(node.y - other_node.y) >= 30 or other_node.x + other_node.width < node.x


def test_box_labels_are_clamped_to_frame():
    boxes = [
        ("left_hand", (-0.2, -0.1, 0.3, 0.3)),
        ("bowl", (-0.2, -0.1, 0.3, 0.3)),
        ("lid", (1.1, 1.2, 0.2, 0.2)),
    ]
    overlays = graph_layout.build_box_overlays(
        boxes, graph_layout.assign_colour_indices(name for name, _ in boxes)
    )
    assert (overlays[0].x, overlays[0].y) == (-80, -30)
    assert [(overlay.label_x, overlay.label_y) for overlay in overlays[:2]] == [(0, 0), (0, 22)]
    assert overlays[2].label_x + overlays[2].label_width == graph_layout.FRAME_WIDTH_PIXELS
