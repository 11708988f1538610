import pytest

from leaderboard.pages.graph_layout import build_node_link_diagrams


@pytest.mark.parametrize("object_count", [1, 4, 6, 10])
def test_object_edges_stay_below_the_wearer_node(object_count):
    object_edges = [("hold", "with", f"tool {index}") for index in range(object_count)]
    [diagram] = build_node_link_diagrams([("camera wearer", "verb", "hold"), *object_edges])
    wearer_node, _, *object_nodes = diagram.nodes
    # An edge's y is monotonic between the verb's centre and its object's centre.
    assert min(node.y for node in object_nodes) > wearer_node.y + 15
