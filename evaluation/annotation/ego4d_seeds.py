"""Reads actions and their boxes from Ego4D's hands-and-objects annotations.

`fho_main.json` has narrations. `fho_scod_*.json` has only frames and boxes.
"""

import re
from collections.abc import Buffer, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from ..errors import DataError
from ..formats.message_formatting import sanitize_text
from .graph_parsing import clip_box, parse_label
from .graphs import KEY_FRAME_NAMES, LEFT_HAND, RIGHT_HAND, Grounding, Groundings, format_instance_name
from .narrations import MAX_NARRATION_LENGTH
from .seeds import MAX_ACTION_COUNT, MAX_UID_LENGTH, ActionSeed, SeedFile

_FILE_START_PATTERN = re.compile(rb'"(?:videos|clips)"\s*:\s*\[\s*\{')
_EGO4D_KEY_PATTERN = re.compile(rb'"(?:annotated_intervals|video_metadata|(?:pre|pnr|post)_frame)"\s*:')
_FRAME_RATE = 30
"""Of every canonical Ego4D video and clip."""
_FRAME_KEYS = tuple(f"{name}_frame" for name in KEY_FRAME_NAMES)
_HAND_LABELS = {"left_hand": LEFT_HAND, "right_hand": RIGHT_HAND}
_DIRECT_OBJECT_TYPE, _TOOL_TYPE = "object_of_change", "tool"
_PLACEHOLDER_LABELS = ("", "[other]")

_Uid = Annotated[str, Meta(pattern=r"^\S*$", max_length=MAX_UID_LENGTH)]
_FrameDimension = Annotated[int, Meta(ge=1)]


class _Box(Struct):
    x: float
    y: float
    width: float
    height: float


class _Object(Struct):
    object_type: str
    bbox: _Box | None = None
    structured_noun: str | None = None
    freeform_noun: str | None = None
    instance_number: int | None = None


class _MainFrame(Struct):
    frame_type: str
    boxes: list[_Object] | None = None


class _MainAction(Struct):
    narration_text: str | None = None
    structured_verb: str | None = None
    freeform_verb: str | None = None
    critical_frames: dict[str, int | None] | None = None
    clip_critical_frames: dict[str, int | None] | None = None
    frames: list[_MainFrame] | None = None
    is_valid_action: bool = True
    is_rejected: bool = False
    is_invalid_annotation: bool = False


class _MainInterval(Struct):
    narrated_actions: list[Raw]
    clip_uid: _Uid | None = None


class _FrameSize(Struct):
    width: _FrameDimension
    height: _FrameDimension


class _MainVideo(Struct):
    video_uid: _Uid
    video_metadata: _FrameSize
    annotated_intervals: list[_MainInterval]


class _ScodFrame(_FrameSize):
    frame_number: int
    clip_frame_number: int | None = None
    bbox: list[_Object] = []


class _ScodIdentifiers(Struct):
    video_uid: _Uid
    clip_uid: _Uid | None = None


class _ScodAction(Struct):
    pre_frame: _ScodFrame
    pnr_frame: _ScodFrame
    post_frame: _ScodFrame


class _File(Struct):
    videos: list[_MainVideo] = []
    clips: list[Raw] = []


class _Source(Struct):
    """An undecoded action. The files have gigabytes, so only those of a project's videos are decoded."""

    location: str
    video_uid: str
    clip_uid: str | None
    content: Raw
    frame_size: tuple[int, int] | None = None
    """None in `fho_scod`, where each frame has its size."""


def is_ego4d_json(prefix: bytes) -> bool:
    """Return whether a file that starts with `prefix` has the layout of Ego4D's annotations."""
    return bool(_FILE_START_PATTERN.search(prefix) and _EGO4D_KEY_PATTERN.search(prefix))


def read_ego4d_seeds(data: Buffer, video_names: Collection[str] | None = None) -> SeedFile:
    """Return the actions in the JSON `data` whose clip uid or video uid is in `video_names`, if it is given.

    An action refers to its clip's file if `video_names` has it, otherwise to the full video. Actions that
    Ego4D rejected, or that have no state change, are omitted. Raises DataError.
    """
    actions, errors = [], []
    names = None if video_names is None else frozenset(video_names)
    for source in _iter_sources(data):
        uses_clip = names is not None and source.clip_uid in names
        if not (names is None or uses_clip or source.video_uid in names):
            continue
        try:
            parse_action = _parse_main_action if source.frame_size else _parse_scod_action
            if action := parse_action(source, uses_clip):
                actions.append(action)
        except (msgspec.ValidationError, UnicodeError, DataError) as error:
            errors.append(f"{source.location}: {str(error).removesuffix('.')}.")
        if len(actions) + len(errors) > MAX_ACTION_COUNT:
            raise DataError(
                f"It has more than {MAX_ACTION_COUNT:,} actions. Use fewer videos in one project."
            )
    if not actions and not errors:
        raise DataError(
            "It has no action with PRE, PNR and POST frames in the project's videos. "
            "Name each video file after its Ego4D clip uid or video uid."
        )
    return SeedFile(actions, errors)


def _iter_sources(data: Buffer) -> Iterator[_Source]:
    try:
        file = msgspec.json.decode(data, type=_File, strict=False)
        for index, content in enumerate(file.clips):
            identifiers = msgspec.json.decode(content, type=_ScodIdentifiers)
            yield _Source(f"clips[{index}]", identifiers.video_uid, identifiers.clip_uid, content)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise DataError(f"It is not Ego4D's fho_main.json or fho_scod_*.json: {error}.") from error
    for video_index, video in enumerate(file.videos):
        frame_size = (video.video_metadata.width, video.video_metadata.height)
        for interval_index, interval in enumerate(video.annotated_intervals):
            prefix = f"videos[{video_index}].annotated_intervals[{interval_index}].narrated_actions"
            for index, content in enumerate(interval.narrated_actions):
                yield _Source(f"{prefix}[{index}]", video.video_uid, interval.clip_uid, content, frame_size)


def _parse_main_action(source: _Source, uses_clip: bool) -> ActionSeed | None:
    assert source.frame_size is not None
    action = msgspec.json.decode(source.content, type=_MainAction, strict=False)
    frame_numbers = (action.clip_critical_frames if uses_clip else action.critical_frames) or {}
    is_excluded = action.is_rejected or action.is_invalid_annotation or not action.is_valid_action
    if is_excluded or frame_numbers.get("pnr_frame") is None:
        return None
    objects = {frame.frame_type: frame.boxes or [] for frame in action.frames or ()}
    seed = _build_seed(
        source, uses_clip, list(map(frame_numbers.get, _FRAME_KEYS)), objects, source.frame_size
    )
    return msgspec.structs.replace(
        seed,
        narration=" ".join(sanitize_text(action.narration_text or "").split())[:MAX_NARRATION_LENGTH],
        # A structured verb is a group of synonyms, whereas EASG's verb is the narration's.
        verb=None
        if action.narration_text
        else _parse_taxonomy_label(action.structured_verb, action.freeform_verb),
    )


def _parse_scod_action(source: _Source, uses_clip: bool) -> ActionSeed:
    action = msgspec.json.decode(source.content, type=_ScodAction, strict=False)
    frames = (action.pre_frame, action.pnr_frame, action.post_frame)
    return _build_seed(
        source,
        uses_clip,
        [frame.clip_frame_number if uses_clip else frame.frame_number for frame in frames],
        {key: frame.bbox for key, frame in zip(_FRAME_KEYS, frames, strict=True)},
        (action.pnr_frame.width, action.pnr_frame.height),
    )


def _build_seed(
    source: _Source,
    uses_clip: bool,
    frame_numbers: list[int | None],
    objects_by_frame: Mapping[str, list[_Object]],
    frame_size: tuple[int, int],
) -> ActionSeed:
    pre, pnr, post = frame_numbers
    if pre is None or pnr is None or post is None or not 0 <= pre <= pnr <= post < 2**31:
        raise DataError(f"The frames are {pre}, {pnr} and {post}; expected 0 <= PRE <= PNR <= POST.")
    objects = {name: objects_by_frame.get(f"{name}_frame", []) for name in ("pnr", "pre", "post")}
    noun, groundings = _build_groundings(objects, frame_size)
    return ActionSeed(
        location=source.location,
        video=source.clip_uid if uses_clip and source.clip_uid else source.video_uid,
        narration="",
        pre_seconds=pre / _FRAME_RATE,
        pnr_seconds=pnr / _FRAME_RATE,
        post_seconds=post / _FRAME_RATE,
        noun=noun,
        clip=source.clip_uid,
        frame_numbers=(pre, pnr, post),
        groundings=groundings,
        frame_size=frame_size,
    )


def _build_groundings(
    objects_by_frame: Mapping[str, Iterable[_Object]], frame_size: tuple[int, int]
) -> tuple[str | None, Groundings]:
    """Return the label of the first object of change, and the boxes of the objects that have a label."""
    objects = [(name, item) for name, items in objects_by_frame.items() for item in items]
    objects.sort(key=lambda pair: pair[1].object_type != _DIRECT_OBJECT_TYPE)
    noun = None
    instances_by_label: dict[str, dict[tuple[str, int], int]] = {}
    groundings: Groundings = {name: {} for name in KEY_FRAME_NAMES}
    for frame_name, item in objects:
        label = _HAND_LABELS.get(item.object_type) or _parse_taxonomy_label(
            item.structured_noun, item.freeform_noun
        )
        if label is None and item.object_type == _TOOL_TYPE:
            label = _TOOL_TYPE
        if label is None:
            continue
        if item.object_type == _DIRECT_OBJECT_TYPE:
            noun = noun or label
        instances = instances_by_label.setdefault(label, {})
        instance_key = (
            item.object_type,
            0 if item.object_type in _HAND_LABELS else item.instance_number or 0,
        )
        name = format_instance_name(label, instances.setdefault(instance_key, len(instances)))
        if box := item.bbox:
            with suppress(DataError):  # The annotator draws the box instead.
                grounding = Grounding(box.x, box.y, box.width, box.height)
                groundings[frame_name].setdefault(name, clip_box(grounding, frame_size, name))
    return noun, groundings


def _parse_taxonomy_label(*texts: str | None) -> str | None:
    """Return the first valid label in `texts`, without synonyms: `cloth` for `cloth_(fabric,_rag)`."""
    for text in filter(None, texts):
        if (label := text.partition("(")[0].strip("_ ")).lower() not in _PLACEHOLDER_LABELS:
            with suppress(DataError):
                return parse_label(label)
    return None
