"""Builds annotations from short descriptions, and generates random ones."""

from hypothesis import settings
from hypothesis import strategies as st

from evaluation.annotation.graphs import (
    HANDS,
    KEY_FRAME_NAMES,
    VERB_NODE,
    Edge,
    Grounding,
    build_graph,
    select_connected_edges,
)

FRAME_SIZE = (640, 480)
PROPERTY_SETTINGS = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def create_graph(*edges, verb="take", noun="bowl", boxes=None):
    """An edge is "relation object" from the verb, or a triplet. `boxes` are the same in all key frames."""
    groundings = {name: Grounding(*box) for name, box in (boxes or {}).items()}
    return build_graph(
        verb,
        noun,
        [Edge(VERB_NODE, *edge.split(" ", 1)) if isinstance(edge, str) else Edge(*edge) for edge in edges],
        dict.fromkeys(KEY_FRAME_NAMES, groundings),
    )


_OBJECT_NAMES = st.sampled_from([*HANDS, "table", "bowl", "bowl:1", "cup", "cup:1"])
_EDGES = st.builds(
    Edge,
    st.sampled_from([VERB_NODE, VERB_NODE, VERB_NODE, "bowl", "cup"]),
    st.sampled_from(["with", "in", "from"]),
    _OBJECT_NAMES,
).filter(lambda edge: edge.source != edge.target)
_BOXES = st.builds(Grounding, *[st.integers(0, 200).map(float)] * 2, *[st.integers(3, 200).map(float)] * 2)


@st.composite
def generate_graphs(draw):
    noun = draw(st.sampled_from(["bowl", "bowl", "cup"]))
    return build_graph(
        draw(st.sampled_from(["take", "take", "put down"])),
        noun,
        select_connected_edges(noun, draw(st.lists(_EDGES, max_size=4))),
        draw(st.dictionaries(st.sampled_from(KEY_FRAME_NAMES), st.dictionaries(_OBJECT_NAMES, _BOXES))),
    )
