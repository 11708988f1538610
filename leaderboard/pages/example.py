"""The home page's example graph. It is synthetic because the annotations require a licence."""

from django.templatetags.static import static

from leaderboard.pages.graph_layout import (
    KeyFrame,
    NodeLinkDiagram,
    assign_colour_indices,
    build_box_overlays,
    build_node_link_diagrams,
)

_TRIPLETS = (("slice", "direct object", "tomato"), ("slice", "with", "knife"), ("slice", "on", "board"))
_COLOUR_INDICES = assign_colour_indices(target for _, _, target in _TRIPLETS)
_CUTTING_BOARD_BOX = (0.08, 0.30, 0.84, 0.62)
_FRAMES = (
    ("pre", "before", (0.26, 0.46, 0.25, 0.33), (0.42, 0.10, 0.52, 0.14)),
    ("pnr", "point of no return", (0.26, 0.46, 0.25, 0.33), (0.36, 0.55, 0.52, 0.14)),
    ("post", "after", (0.20, 0.46, 0.36, 0.33), (0.45, 0.13, 0.52, 0.14)),
)


def build_example_diagrams() -> list[NodeLinkDiagram]:
    """Return the node-link diagrams of the example graph."""
    return build_node_link_diagrams([("camera wearer", "verb", "slice"), *_TRIPLETS], _COLOUR_INDICES)


def build_example_frames() -> list[KeyFrame]:
    """Return the three key frames of the example graph."""
    return [
        KeyFrame(
            frame_name,
            caption,
            build_box_overlays(
                [("board", _CUTTING_BOARD_BOX), ("tomato", tomato_box), ("knife", knife_box)], _COLOUR_INDICES
            ),
            static(f"pages/example-{frame_name}.svg"),
        )
        for frame_name, caption, tomato_box, knife_box in _FRAMES
    ]
