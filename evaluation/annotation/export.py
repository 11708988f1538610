"""Builds the master file of annotated clips."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from .graphs import GraphAnnotation


class AnnotatedAction(Struct, frozen=True):
    uid: str
    frame_numbers: tuple[int, int, int]
    """PRE, PNR and POST."""
    graph: GraphAnnotation


class AnnotatedClip(Struct, frozen=True):
    uid: str
    video_uid: str
    frame_size: tuple[int, int]
    """(width, height) in pixels."""
    actions: Sequence[AnnotatedAction]
    summaries: Sequence[str] = ()


def encode_master_file(clips: Iterable[AnnotatedClip], split: str = "test") -> bytes:
    """Return the master file of `clips` as JSON, with each clip's graphs in time order.

    Raises ValueError if two clips have the same uid.
    """
    master_clips = {}
    for clip in clips:
        if clip.uid in master_clips:
            raise ValueError(f"Two clips have the uid {clip.uid!r}.")
        master_clips[clip.uid] = {
            "split": split,
            "video_uid": clip.video_uid,
            "W": clip.frame_size[0],
            "H": clip.frame_size[1],
            "summaries": list(clip.summaries),
            "graphs": [
                {
                    "graph_uid": action.uid,
                    "pre": action.frame_numbers[0],
                    "pnr": action.frame_numbers[1],
                    "post": action.frame_numbers[2],
                    "triplets": action.graph.triplets,
                    "groundings": action.graph.groundings,
                }
                for action in sorted(clip.actions, key=lambda action: action.frame_numbers[1])
            ],
        }
    return msgspec.json.encode(master_clips)
