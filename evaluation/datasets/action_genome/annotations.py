"""The parsed annotations and the label set."""

import re

from msgspec import Struct

from ..base import BaseDataset

OBJECT_FILE_NAME = "object_bbox_and_relationship.pkl"
FILTERED_OBJECT_FILE_NAME = "object_bbox_and_relationship_filtersmall.pkl"

# fmt: off
OBJECT_NAMES = (
    "person", "bag", "bed", "blanket", "book", "box", "broom", "chair", "closet/cabinet", "clothes",
    "cup/glass/bottle", "dish", "door", "doorknob", "doorway", "floor", "food", "groceries", "laptop",
    "light", "medicine", "mirror", "paper/notebook", "phone/camera", "picture", "pillow", "refrigerator",
    "sandwich", "shelf", "shoe", "sofa/couch", "table", "television", "towel", "vacuum", "window",
)
RELATION_NAMES = (
    "looking_at", "not_looking_at", "unsure",
    "above", "beneath", "in_front_of", "behind", "on_the_side_of", "in",
    "carrying", "covered_by", "drinking_from", "eating", "have_it_on_the_back", "holding", "leaning_on",
    "lying_on", "not_contacting", "other_relationship", "sitting_on", "standing_on", "touching", "twisting",
    "wearing", "wiping", "writing_on",
)
# fmt: on
OBJECT_COUNT, RELATION_COUNT = len(OBJECT_NAMES), len(RELATION_NAMES)
PERSON_LABEL = 0
RELATION_GROUPS = {"attention": slice(0, 3), "spatial": slice(3, 9), "contacting": slice(9, 26)}

Corners = tuple[float, float, float, float]
"""(x1, y1, x2, y2) in pixels."""


class FrameGraph(Struct, frozen=True, gc=False):
    """The person and the visible objects of one frame."""

    boxes: tuple[Corners, ...]
    """The person's is first."""
    labels: tuple[int, ...]
    """One per box."""
    relations: tuple[tuple[int, ...], ...]
    """One tuple per box after the first."""


class Frame(Struct, frozen=True, gc=False):
    id: str
    """`VIDEO.mp4/FRAME.png`."""
    size: tuple[int, int]
    """(width, height) in pixels."""
    graph: FrameGraph


class Video(Struct, frozen=True):
    """Frames are sorted by id. An annotation file with fewer than three usable ones contributes none."""

    uid: str
    video_uid: str
    split: str
    frames: tuple[Frame, ...]
    filtered_frames: tuple[Frame, ...] = ()
    """The frames according to FILTERED_OBJECT_FILE_NAME."""


class ActionGenomeDataset(BaseDataset[Video], frozen=True):
    has_filtered_file: bool = False


def remove_separators(name: str) -> str:
    """Return the class `name` as the text files spell it: `closet/cabinet` is `closetcabinet`."""
    return re.sub(r"[\s/_]", "", name.lower())
