"""Draws a frame of a synthetic action. The label determines an object's look, and the verb its motion."""

import colorsys
import math
from collections.abc import Mapping, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw

from ....vocabulary import Box, normalize_label

Colour = tuple[int, int, int]

SKIN_COLOUR, OUTLINE_COLOUR = (224, 172, 138), (25, 25, 25)
SLEEVE_COLOURS = {"left hand": (40, 60, 170), "right hand": (170, 40, 40), "both hands": (40, 140, 60)}
SPRITE_SIZE = 48
FINGER_COUNT = 4
NEXT_OBJECT_BOX = (0.72, 0.16, 0.27, 0.48)
TRAIL_Y, NEXT_TRAIL_YS = 0.08, (0.84, 0.9, 0.96)
"""In fractions of the frame height."""


class Scene(NamedTuple):
    """An action, with the boxes of each object label in its PRE, PNR and POST frames."""

    verb: str
    frame_numbers: tuple[int, int, int]
    boxes_by_label: Mapping[str, Sequence[Sequence[Box]]]
    direct_object: str | None = None


def draw_background(seed: str, size: tuple[int, int]) -> Image.Image:
    """Return a smooth, dull image of `size` pixels that depends only on `seed`."""
    rng = Random(seed)
    corners = Image.frombytes("RGB", (3, 2), bytes(rng.randint(95, 135) for _ in range(18)))
    return corners.resize(size, Image.Resampling.BICUBIC)


def draw_scene(
    background: Image.Image, scene: Scene, phase: float, next_scene: Scene | None = None
) -> Image.Image:
    """Return `scene` on `background` at `phase`: 0 at PRE, 1 at PNR and 2 at POST.

    In a key frame, each object fills its boxes, and an object without a box is absent. After PNR, the
    direct object of `next_scene` and its verb's trail are also visible, as cues for anticipation.
    """
    image = background.copy()
    objects = [
        (normalize_label(label), _scale_box(box, image.size))
        for label, boxes_by_frame in scene.boxes_by_label.items()
        for box in _interpolate_boxes(boxes_by_frame, phase)
    ]
    if phase > 1 and next_scene and next_scene.direct_object:
        objects.append((normalize_label(next_scene.direct_object), _scale_box(NEXT_OBJECT_BOX, image.size)))
    # Large objects are drawn first, so that they do not occlude small ones.
    objects.sort(key=lambda item: (-item[1][2] * item[1][3], item))
    for label, (left, top, width, height) in objects:
        sprite = _draw_hand(label) if label in SLEEVE_COLOURS else _draw_object(label)
        sprite = sprite.resize((width, height), Image.Resampling.BILINEAR)
        image.paste(sprite, (left, top), sprite)
    _draw_motion_trail(image, normalize_label(scene.verb), phase, TRAIL_Y)
    if phase > 1 and next_scene:
        for trail_y in NEXT_TRAIL_YS:
            _draw_motion_trail(image, normalize_label(next_scene.verb), phase, trail_y)
    return image


def _interpolate_boxes(boxes_by_frame: Sequence[Sequence[Box]], phase: float) -> list[Sequence[float]]:
    earlier_boxes, later_boxes = boxes_by_frame[math.floor(phase)], boxes_by_frame[math.ceil(phase)]
    if len(earlier_boxes) != len(later_boxes):
        return [*boxes_by_frame[round(phase)]]
    return [
        [start + (end - start) * (phase % 1) for start, end in zip(earlier, later, strict=True)]
        for earlier, later in zip(sorted(earlier_boxes), sorted(later_boxes), strict=True)
    ]


def _scale_box(box: Sequence[float], size: tuple[int, int]) -> tuple[int, int, int, int]:
    left, top, width, height = (round(value * length) for value, length in zip(box, size * 2, strict=True))
    return left, top, max(width, 1), max(height, 1)


def _sample_colour(rng: Random) -> Colour:
    channels = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.5, 1), rng.uniform(0.55, 1))
    red, green, blue = (round(255 * channel) for channel in channels)
    return red, green, blue


@cache
def _draw_object(label: str) -> Image.Image:
    rng = Random(f"object {label}")
    colour, pattern_colour = _sample_colour(rng), _sample_colour(rng)
    sprite = Image.new("RGBA", (SPRITE_SIZE, SPRITE_SIZE), colour)
    draw = ImageDraw.Draw(sprite)
    period, pattern = rng.choice((12, 16, 24)), rng.choice(("rows", "columns", "dots", "diagonals"))
    for x in range(0, SPRITE_SIZE, period):
        for y in range(0, SPRITE_SIZE, period):
            if pattern == "dots":
                draw.circle((x + period / 2, y + period / 2), period / 3, pattern_colour)
            else:
                end = (x + period * (pattern != "columns"), y + period * (pattern != "rows"))
                draw.line((x, y, *end), pattern_colour, period // 3)
    bounds, corner_radius = (0, 0, SPRITE_SIZE - 1, SPRITE_SIZE - 1), rng.choice((0, 10, SPRITE_SIZE // 2))
    draw.rounded_rectangle(bounds, corner_radius, outline=OUTLINE_COLOUR, width=2)
    mask = Image.new("L", sprite.size)
    ImageDraw.Draw(mask).rounded_rectangle(bounds, corner_radius, 255)
    sprite.putalpha(mask)
    return sprite


@cache
def _draw_hand(label: str) -> Image.Image:
    sprite = Image.new("RGBA", (SPRITE_SIZE, SPRITE_SIZE))
    draw = ImageDraw.Draw(sprite)
    for finger_index in range(FINGER_COUNT):
        left = 12 + 9 * finger_index
        draw.rounded_rectangle((left, 0, left + 8, 26), 4, SKIN_COLOUR, OUTLINE_COLOUR)
    draw.rounded_rectangle((0, 20, 20, 28), 4, SKIN_COLOUR, OUTLINE_COLOUR)
    draw.rounded_rectangle((12, 16, 47, 38), 5, SKIN_COLOUR)
    draw.rectangle((14, 36, 45, 47), SLEEVE_COLOURS[label])
    return sprite.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if label == "left hand" else sprite


def _draw_motion_trail(image: Image.Image, verb: str, phase: float, trail_y: float) -> None:
    """Draw a wave at `trail_y`, which grows with `phase` and has the colour and shape of `verb`."""
    rng = Random(f"verb {verb}")
    colour, frequency, amplitude = _sample_colour(rng), rng.uniform(0.1, 1.2), rng.uniform(0.01, 0.06)
    points = [
        (image.width * step / 60, image.height * (trail_y + amplitude * math.sin(frequency * step)))
        for step in range(round(20 * (phase + 1)) + 1)
    ]
    ImageDraw.Draw(image).line(points, colour, max(image.height // 24, 1))
