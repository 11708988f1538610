"""Generates seeded synthetic clips, independent of any file format."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from ....vocabulary import Box
from .activities import (
    ACTIVITIES,
    DISTRACTOR_VERBS,
    HAND_LABELS,
    Activity,
)
from .box_generator import generate_boxes

Edge = tuple[str, str]
"""(relation, object). An action's first edge is its direct object."""


@dataclass(frozen=True)
class SyntheticAction:
    verb: str
    edges: tuple[Edge, ...]
    frame_numbers: tuple[int, int, int]  # pre, pnr, post
    boxes: dict[str, list[list[Box]]]  # per object and frame

    @property
    def noun(self) -> str:
        return self.edges[0][1]

    @property
    def narration(self) -> str:
        verb_stem, *particle = self.verb.split("-")
        suffix = "es" if verb_stem.endswith(("s", "sh", "ch")) else "s"
        prepositional_phrases = "".join(
            f" {relation} the {label}" for relation, label in self.edges[1:] if label not in HAND_LABELS
        )
        return " ".join(
            ["CameraWearer", verb_stem + suffix, *particle, f"the {self.noun}{prepositional_phrases}"]
        )


@dataclass(frozen=True)
class SyntheticClip:
    uid: str
    video_uid: str
    actions: list[SyntheticAction]
    summaries: list[str]


def generate_clips(
    rng: Random, prefix: str, clip_count: int, action_count_range: tuple[int, int]
) -> Iterator[SyntheticClip]:
    """Yield `clip_count` clips sampled with `rng`, with uids that start with `prefix`.

    `action_count_range` bounds their lengths. Every fourth clip shares the video of the previous one.
    """
    video_index, activity = -1, ACTIVITIES[0]
    for clip_index in range(clip_count):
        if clip_index % 4 != 3:
            video_index += 1
            activity = ACTIVITIES[video_index % len(ACTIVITIES)]
        actions, summary_clauses = _generate_actions(rng, activity, rng.randint(*action_count_range))
        summaries = [_generate_summary(rng, activity, summary_clauses) for _ in range(rng.randint(1, 3))]
        yield SyntheticClip(
            f"{prefix}-clip-{clip_index:04}", f"{prefix}-video-{video_index:04}", actions, summaries
        )


def parse_step(step: str, item: str) -> tuple[str, list[Edge]]:
    """Return the verb and the edges of the template `step`, with `item` substituted."""
    (verb, noun), *indirect_edges = (part.split(" ", 1) for part in step.lstrip("+").format(item).split(", "))
    return verb, [("dobj", noun), *((relation, label) for relation, label in indirect_edges)]


def _generate_actions(
    rng: Random, activity: Activity, action_count: int
) -> tuple[list[SyntheticAction], list[str]]:
    actions: list[SyntheticAction] = []
    summary_clauses: list[str] = []
    dominant_hand = rng.choices(HAND_LABELS[:2], (1, 4))[0]
    routine = rng.choice(activity.routines)
    item = rng.choice(routine.item_labels)
    frame = rng.randint(0, 200)
    while len(actions) < action_count:
        summary_clauses.append(routine.summary_template.format(item))
        for verb, edges in _generate_steps(rng, routine.steps_template, item):
            if rng.random() < 0.8:
                hand = rng.choices((dominant_hand, *HAND_LABELS), (6, 1, 1, 2))[0]
                edges += [("with", hand), ("in", hand)][: 2 if rng.random() < 0.04 else 1]
            # The duration depends on the verb, so that timing is a predictive feature.
            pre = frame + rng.randint(5, 120)
            pnr = pre + rng.randint(3, 20)
            frame = pnr + Random(verb).randint(5, 80) + rng.randint(0, 25)
            actions.append(
                SyntheticAction(verb, tuple(edges), (pre, pnr, frame), generate_boxes(rng, verb, edges))
            )
        if rng.random() < 0.45:
            routine = rng.choice(activity.routines)
            item = rng.choice(routine.item_labels)
    return actions[:action_count], list(dict.fromkeys(summary_clauses))


def _generate_steps(rng: Random, steps: str, item: str) -> Iterator[tuple[str, list[Edge]]]:
    for step in steps.split("; "):
        repeat_count = rng.randint(1, 4) if step.startswith("+") else int(rng.random() < 0.9)
        for _ in range(repeat_count):
            verb, edges = parse_step(step, item)
            # As in the real annotations, some indirect objects are omitted.
            yield verb, [edges[0], *(edge for edge in edges[1:] if rng.random() < 0.7)]
        if rng.random() < 0.1:
            yield rng.choice(DISTRACTOR_VERBS), parse_step(step, item)[1][:1]


def _generate_summary(rng: Random, activity: Activity, summary_clauses: list[str]) -> str:
    selected_clauses = summary_clauses[: rng.randint(2, 3)]
    prefix = rng.choice(("Camera wearer was in {} and", "In {}, Camera wearer", "c worked in {}.They"))
    tags = rng.choices(("#Summary ", "#Summary #Camera wearer "), (9, 1))[0]
    suffix = rng.choices((".", "", " #unsure"), (6, 3, 1))[0]
    separator = rng.choice((", then ", " and "))
    return f"{tags}{prefix.format(activity.location)} {separator.join(selected_clauses)}{suffix}"
