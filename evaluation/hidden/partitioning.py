"""Assigns whole videos to tracks and parts, because one track's inputs contain another's targets."""

from collections.abc import Mapping, Sequence

from ..task import Part
from .key import HmacIdGenerator

ClipCountsByVideo = Mapping[str, int]
"""The number of clips with samples, by video uid."""


def assign_videos_to_tracks(
    clip_counts_by_group: Mapping[str, ClipCountsByVideo],
    previous_groups: Mapping[str, str],
    generate_id: HmacIdGenerator,
) -> dict[str, list[str]]:
    """Assign each video in `clip_counts_by_group` to one partition group, balancing clip counts.

    Videos in `previous_groups` keep their group, and `generate_id` breaks ties. Return video uids by group.
    """
    eligible_groups: dict[str, list[str]] = {}
    for group, clip_counts in sorted(clip_counts_by_group.items()):
        for video_uid in clip_counts:
            if previous_groups.get(video_uid, group) == group:
                eligible_groups.setdefault(video_uid, []).append(group)

    videos_by_group: dict[str, list[str]] = {group: [] for group in clip_counts_by_group}
    assigned_clip_counts = dict.fromkeys(clip_counts_by_group, 0)
    clip_count_by_video = {
        video_uid: clip_counts_by_group[groups[0]][video_uid] for video_uid, groups in eligible_groups.items()
    }
    # Assign videos with few eligible groups first, then large ones, so that the rest can even out the counts.
    # The string "deal" is an HMAC input and must not change.
    for video_uid in sorted(
        eligible_groups,
        key=lambda video_uid: (
            len(eligible_groups[video_uid]),
            -clip_count_by_video[video_uid],
            generate_id("deal", video_uid),
        ),
    ):
        group = min(eligible_groups[video_uid], key=assigned_clip_counts.__getitem__)
        videos_by_group[group].append(video_uid)
        assigned_clip_counts[group] += clip_counts_by_group[group][video_uid]
    return videos_by_group


def assign_videos_to_parts(
    video_uids: Sequence[str],
    clip_counts: ClipCountsByVideo,
    live_share: float,
    previous_parts: Mapping[str, Part],
    generate_id: HmacIdGenerator,
) -> dict[str, Part]:
    """Return the part of each of `video_uids`, with about `live_share` of `clip_counts` in the live part.

    Videos in `previous_parts` keep their part, and `generate_id` breaks ties.
    """
    part_by_video: dict[str, Part] = {}
    live_clip_count = assigned_clip_count = 0
    # Assign large videos first, so that the small ones can correct the live share.
    for video_uid in sorted(
        video_uids,
        key=lambda video_uid: (
            video_uid not in previous_parts,
            -clip_counts[video_uid],
            generate_id("part", video_uid),
        ),
    ):
        assigned_clip_count += clip_counts[video_uid]
        is_below_live_share = live_clip_count + clip_counts[video_uid] / 2 <= live_share * assigned_clip_count
        part_by_video[video_uid] = previous_parts.get(video_uid, "live" if is_below_live_share else "final")
        live_clip_count += clip_counts[video_uid] * (part_by_video[video_uid] == "live")
    return part_by_video
