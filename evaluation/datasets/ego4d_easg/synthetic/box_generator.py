"""Synthetic boxes. Position encodes the relation, shape the object class, and motion the verb."""

from collections.abc import Sequence
from functools import cache
from random import Random

from ....vocabulary import Box

HAND_OFFSET_SIGNS = {"left_hand": (-1,), "right_hand": (1,), "both_hands": (-1, 1)}


def generate_boxes(rng: Random, verb: str, edges: Sequence[tuple[str, str]]) -> dict[str, list[list[Box]]]:
    """Return the boxes in the PRE, PNR and POST frames for each object in `edges`, sampled with `rng`.

    `verb` determines the motion. Some boxes are missing or extend outside the frame.
    """
    x, y = rng.gauss(0.5, 0.07), rng.gauss(0.5, 0.07)
    dx, dy = _generate_seeded_pair(verb, -0.09, 0.09)
    boxes: dict[str, list[list[Box]]] = {}
    for relation, label in edges:
        if label in boxes:
            continue
        width, height = _generate_seeded_pair(label, 0.06, 0.3)
        is_moving = relation in ("dobj", "with")
        if label in HAND_OFFSET_SIGNS:
            offsets, width, height = [(0.22 * sign, 0.3) for sign in HAND_OFFSET_SIGNS[label]], 0.17, 0.3
        elif is_moving:
            offsets = [(0.0, 0.0) if relation == "dobj" else (0.11, 0.09)]
        else:
            offsets, width, height = (
                [_generate_seeded_pair(relation, -0.25, 0.25)],
                2 * width + 0.1,
                2 * height + 0.1,
            )
        size = width * rng.gauss(1, 0.1), height * rng.gauss(1, 0.1)
        visibility = [rng.random() > 0.05 for _ in range(3)]
        boxes[label] = [
            [
                _generate_jittered_box(
                    rng,
                    x + offset_x + dx * time_step * is_moving,
                    y + offset_y + dy * time_step * is_moving,
                    *size,
                )
                for offset_x, offset_y in offsets
            ]
            if is_visible or not any(visibility)
            else []
            for time_step, is_visible in zip((-1, 0, 1), visibility, strict=True)
        ]
    return boxes


@cache
def _generate_seeded_pair(name: str, low: float, high: float) -> tuple[float, float]:
    """Return two numbers in [`low`, `high`] that depend only on `name`, not on the split or seed."""
    rng = Random(name)
    return rng.uniform(low, high), rng.uniform(low, high)


def _generate_jittered_box(rng: Random, x: float, y: float, width: float, height: float) -> Box:
    return rng.gauss(x, 0.02) - width / 2, rng.gauss(y, 0.02) - height / 2, width, height
