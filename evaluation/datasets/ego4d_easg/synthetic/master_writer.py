"""Writes synthetic clips as a master file, for testing hidden splits."""

from pathlib import Path
from random import Random
from typing import Any

import msgspec

from ....video.frame_files import KEY_FRAME_NAMES
from .clip_generator import SyntheticAction, generate_clips

FRAME_WIDTH_PIXELS, FRAME_HEIGHT_PIXELS = 1920, 1080
ACTION_COUNT_RANGE = (22, 48)
"""Long enough for every clip to have samples in every track."""


def write_synthetic_master_file(path: Path, seed: int = 0, clip_count: int = 60) -> None:
    """Write `clip_count` clips in the synthetic vocabulary to `path`. Each `seed` has distinct videos."""
    rng = Random(f"master {seed}")
    clips_by_uid = {
        clip.uid: {
            "split": "test",
            "video_uid": clip.video_uid,
            "W": FRAME_WIDTH_PIXELS,
            "H": FRAME_HEIGHT_PIXELS,
            "summaries": clip.summaries,
            "graphs": [
                _build_master_graph(rng, f"{clip.uid}-graph-{index:03}", action)
                for index, action in enumerate(clip.actions)
            ],
        }
        for clip in generate_clips(rng, f"made-up-new{seed}", clip_count, ACTION_COUNT_RANGE)
    }
    path.write_bytes(msgspec.json.encode(clips_by_uid))


def _build_master_graph(rng: Random, uid: str, action: SyntheticAction) -> dict[str, Any]:
    # New annotations can have out-of-vocabulary labels, which the generation tracks must skip.
    verb = "juggle" if rng.random() < 0.01 else action.verb.replace("-", " ")
    triplets = [[verb, relation, label.replace("_", " ")] for relation, label in action.edges]
    if len(triplets) > 2 and rng.random() < 0.1:
        triplets[1][0] = action.noun
    triplets.insert(rng.randint(0, len(triplets)), ["CW", "verb", verb])

    groundings: dict[str, dict[str, Any]] = {}
    for label, boxes_by_frame in action.boxes.items():
        for frame_name, boxes in zip(KEY_FRAME_NAMES, boxes_by_frame, strict=True):
            for instance, (x, y, width, height) in enumerate(boxes):
                name = label.replace("_", " ") + (f":{instance}" if instance else "")
                groundings.setdefault(frame_name, {})[name] = {
                    "left": round(x * FRAME_WIDTH_PIXELS),
                    "top": round(y * FRAME_HEIGHT_PIXELS),
                    "width": round(width * FRAME_WIDTH_PIXELS),
                    "height": round(height * FRAME_HEIGHT_PIXELS),
                }
    frame_numbers = dict(zip(KEY_FRAME_NAMES, action.frame_numbers, strict=True))
    return {"graph_uid": uid, **frame_numbers, "triplets": triplets, "groundings": groundings}
