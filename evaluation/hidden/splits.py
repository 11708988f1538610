"""Builds a hidden split from new annotations."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..datasets.base import SYNTHETIC_SPLIT, AnyDataset
from ..errors import DataError
from ..task import Inputs, Labels, Part, Task
from ..tracks import TRACKS
from ..tracks.base import AnyTrack
from ..tracks.hidden_sampling import CandidateSample, SamplingContext
from ..vocabulary import normalize_label
from .key import HiddenKeyRow, HmacIdGenerator
from .partitioning import (
    assign_videos_to_parts,
    assign_videos_to_tracks,
)

MIN_CLIPS_PER_PART = 20
"""Fewer clips give no usable interval, and reveal too much about each clip."""


@dataclass(frozen=True)
class HiddenSplit:
    """Only the tasks' inputs may be published. All other fields are for the organiser."""

    tasks: dict[str, Task[Any, Any]]
    video_uids_by_track: dict[str, list[str]]
    """The source videos of each track."""
    key_rows: list[HiddenKeyRow]
    skip_reason_counts: dict[str, int]
    """The number of skipped graphs, clips or videos, by reason."""
    unknown_label_counts: dict[str, int]
    """The number of skipped graphs by out-of-vocabulary label, such as `verb juggle`."""


def build_hidden_split(
    annotations_path: Path,
    split: str,
    tracks: Sequence[AnyTrack | str],
    public_dataset: AnyDataset,
    secret: bytes,
    live_share: float = 0,
    *,
    reserved_video_uids: Collection[str] = (),
    previous_key_rows: Collection[HiddenKeyRow] = (),
) -> HiddenSplit:
    """Return the hidden split named `split` for `tracks`, from the clips in `annotations_path`.

    `public_dataset` supplies the vocabulary, `secret` keys the ids, and `live_share` is the fraction of clips
    in the live part. Raises DataError, also if a video is public or in `reserved_video_uids`.

    `previous_key_rows` are the key rows of this split's earlier versions, which teams may have downloaded.
    Those videos keep their track and part, no published graph becomes a target, and no target is published.
    """
    selected_tracks = _validate_split_arguments(split, tracks, secret, live_share)
    clips = selected_tracks[0].dataset.read_hidden_clips(annotations_path)
    _reject_used_videos(clips, public_dataset, reserved_video_uids)
    generate_id = HmacIdGenerator(secret, split)
    published_graph_keys = {
        (row.clip_uid, graph_uid) for row in previous_key_rows for graph_uid in row.graph_uids
    }
    train_dataset, previous_sample_ids = (
        public_dataset.select_split("train"),
        {row.id for row in previous_key_rows},
    )
    contexts = {
        track.name: SamplingContext(
            clips, train_dataset, generate_id, published_graph_keys, previous_sample_ids
        )
        for track in selected_tracks
    }
    candidates = {
        track.name: list(track.iter_hidden_candidates(contexts[track.name])) for track in selected_tracks
    }
    clip_counts_by_group = {
        track.partition_group: Counter(
            clips[uid].video_uid for uid in {candidate.clip_uid for candidate in candidates[track.name]}
        )
        for track in selected_tracks
    }
    previous_groups = {row.video_uid: TRACKS[row.track].partition_group for row in previous_key_rows}
    videos_by_group = assign_videos_to_tracks(clip_counts_by_group, previous_groups, generate_id)
    previous_parts = {row.video_uid: row.part for row in previous_key_rows}
    assigned_video_uids = {video_uid for video_uids in videos_by_group.values() for video_uid in video_uids}

    tasks, video_uids_by_track, key_rows = {}, {}, []
    skip_reason_counts: Counter[str] = Counter()
    unknown_label_counts: Counter[str] = Counter()
    for track in selected_tracks:
        group = track.partition_group
        part_by_video = assign_videos_to_parts(
            videos_by_group[group], clip_counts_by_group[group], live_share, previous_parts, generate_id
        )
        track_candidates = [
            candidate
            for candidate in candidates[track.name]
            if clips[candidate.clip_uid].video_uid in part_by_video
        ]
        track_candidates.sort(key=lambda candidate: candidate.sample.id)
        track_key_rows = [
            _build_key_row(track, candidate, clips[candidate.clip_uid].video_uid, part_by_video)
            for candidate in track_candidates
        ]
        # Do not count skipped items of videos that were assigned to another track.
        for uid, clip in clips.items():
            if clip.video_uid in part_by_video or clip.video_uid not in assigned_video_uids:
                skip_reason_counts.update(
                    {
                        f"{track.name}: {reason}": count
                        for reason, count in contexts[track.name].skip_reason_counts[uid].items()
                    }
                )
                unknown_label_counts.update(contexts[track.name].unknown_label_counts[uid])
        _validate_part_sizes(track, track_key_rows, live_share, skip_reason_counts)
        tasks[track.name] = _build_hidden_task(
            track, track_candidates, track_key_rows, public_dataset, generate_id
        )
        video_uids_by_track[track.name] = sorted(part_by_video)
        key_rows += track_key_rows
    other_group_video_uids = {
        video_uid for video_uid, group in previous_groups.items() if group not in clip_counts_by_group
    }
    if excluded_video_uids := other_group_video_uids & {clip.video_uid for clip in clips.values()}:
        skip_reason_counts["videos that an earlier import gave to another track"] = len(excluded_video_uids)
    sorted_label_counts = sorted(unknown_label_counts.items(), key=lambda item: (-item[1], item[0]))
    return HiddenSplit(
        tasks,
        video_uids_by_track,
        key_rows,
        dict(sorted(skip_reason_counts.items())),
        dict(sorted_label_counts),
    )


def _validate_split_arguments(
    split: str, tracks: Sequence[AnyTrack | str], secret: bytes, live_share: float
) -> list[AnyTrack]:
    names = {track if isinstance(track, str) else track.name for track in tracks}
    if not names or not names <= TRACKS.keys():
        raise DataError(f"Choose one or more of the tracks {', '.join(TRACKS)}.")
    if len(dataset_titles := sorted({TRACKS[name].dataset.title for name in names})) > 1:
        raise DataError(f"The tracks belong to {' and '.join(dataset_titles)}. Import one dataset at a time.")
    public_splits = {"train", SYNTHETIC_SPLIT}.union(
        *(track.splits for track in TRACKS.values() if track.dataset.title in dataset_titles)
    )
    if normalize_label(split) in public_splits:
        raise DataError(f"{split!r} names a public split. Choose another name, such as 'test'.")
    if not 0 <= live_share < 1:
        raise DataError("The live share must be at least 0 and below 1, such as 0.5.")
    if len(secret) < 16:
        raise DataError("The split's secret must have at least 16 bytes.")
    return [track for track in TRACKS.values() if track.name in names]


def _reject_used_videos(
    clips: Mapping[str, Any], public_dataset: AnyDataset, reserved_video_uids: Collection[str]
) -> None:
    split_by_uid = {normalize_label(video_uid): "another hidden split" for video_uid in reserved_video_uids}
    split_by_uid |= {
        normalize_label(uid): f"the {clip.split} split"
        for clip in public_dataset.clips
        for uid in (clip.video_uid, clip.uid)
    }
    conflicts = {
        clip.video_uid: split_description
        for uid, clip in clips.items()
        if (
            split_description := split_by_uid.get(normalize_label(clip.video_uid))
            or split_by_uid.get(normalize_label(uid))
        )
    }
    if conflicts:
        examples = ", ".join(
            f"{video_uid} ({split_description})"
            for video_uid, split_description in sorted(conflicts.items())[:5]
        )
        raise DataError(
            f"{len(conflicts)} of the file's videos are already in use, so their labels may be public: "
            f"{examples}{', …' if len(conflicts) > 5 else ''}. "
            "Remove their clips; a hidden split needs new videos."
        )


def _validate_part_sizes(
    track: AnyTrack, key_rows: list[HiddenKeyRow], live_share: float, skip_reason_counts: Counter[str]
) -> None:
    for part in (
        ("final", "live") if live_share or any(row.part == "live" for row in key_rows) else ("final",)
    ):
        clip_count = len({row.clip_uid for row in key_rows if row.part == part})
        if clip_count < MIN_CLIPS_PER_PART:
            reasons = "".join(
                f"\nSkipped, {reason}: {count}"
                for reason, count in skip_reason_counts.items()
                if reason.startswith(f"{track.name}:")
            )
            raise DataError(
                f"The {part} part of {track.name} would have {clip_count} clips, "
                f"and a part needs {MIN_CLIPS_PER_PART}. "
                f"Add clips, import fewer tracks at once, or change the live share.{reasons}"
            )


def _build_key_row(
    track: AnyTrack, candidate: CandidateSample, video_uid: str, part_by_video: Mapping[str, Part]
) -> HiddenKeyRow:
    return HiddenKeyRow(
        track.name,
        candidate.sample.id,
        part_by_video[video_uid],
        candidate.clip_uid,
        video_uid,
        candidate.graph_uids,
        candidate.observe_until_frame,
    )


def _build_hidden_task(
    track: AnyTrack,
    track_candidates: list[CandidateSample],
    key_rows: list[HiddenKeyRow],
    public_dataset: AnyDataset,
    generate_id: HmacIdGenerator,
) -> Task[Any, Any]:
    labels: dict[Part, Labels[Any]] = {}
    for part in sorted({row.part for row in key_rows}):
        sample_indices = tuple(index for index, row in enumerate(key_rows) if row.part == part)
        clip_ids = tuple(generate_id("clip", track_candidates[index].clip_uid) for index in sample_indices)
        labels[part] = Labels(
            sample_indices, clip_ids, tuple(track_candidates[index].target for index in sample_indices)
        )
    inputs = Inputs(
        track.name,
        generate_id.split,
        public_dataset.vocabulary,
        tuple(candidate.sample for candidate in track_candidates),
    )
    return Task(inputs, labels, hidden=True)
