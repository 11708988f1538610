"""Creates the clips and actions of a video. Callers hold the project's lock."""

import math
from collections.abc import Iterable
from itertools import pairwise

import msgspec

from evaluation.annotation.graphs import Grounding, Groundings
from evaluation.annotation.proposals import ProposalModel
from evaluation.annotation.seeds import MAX_UID_LENGTH, ActionSeed
from evaluation.video.container import VideoError
from evaluation.video.probing import VideoInfo
from leaderboard.annotation import pipeline
from leaderboard.annotation.models import Action, Clip, ImportIssue, Project, Task, Video
from leaderboard.annotation.stored_graphs import convert_to_json
from leaderboard.annotation.task_names import MARK

DEFAULT_PRE_OFFSET_SECONDS, DEFAULT_POST_OFFSET_SECONDS = 11 / 30, 23 / 30
"""The median distances from PNR in Ego4D-EASG's train split."""
MAX_MARK_CLIP_SECONDS = 300


def create_seeded_actions(video: Video, info: VideoInfo, model: ProposalModel) -> None:
    """Create an action for each new pending seed of `video`, or an issue if its time is out of range."""
    # A removed action is also a repeat, so that importing the table again does not restore it.
    known_keys = set(map(_get_action_key, Action.objects.filter(clip__video=video)))
    clips: dict[str | None, Clip] = {}
    actions, messages = [], []
    for seed in msgspec.convert(video.pending_seeds, list[ActionSeed]):
        try:
            action = fill_verb_and_noun(_build_action(seed, info), model)
        except VideoError as error:
            messages.append(f"{seed.location}: {video} {error.reason}.")
            continue
        if (key := _get_action_key(action)) not in known_keys:
            known_keys.add(key)
            if seed.clip not in clips:
                clips[seed.clip] = _get_or_create_clip(video, seed.clip or video.uid)
            action.clip = clips[seed.clip]
            actions.append(action)
    Action.objects.bulk_create(sorted(actions, key=lambda action: action.pnr))
    record_issues(video.project, messages)
    if actions:
        pipeline.cancel_tasks(Task.objects.filter(clip__video=video, kind=MARK, state=Task.State.OPEN))


def create_unseeded_clips(video: Video, info: VideoInfo) -> None:
    """Divide `video` into equal clips with a mark task each or, without `should_mark`, create one clip."""
    if not video.should_mark:
        _get_or_create_clip(video, video.uid)
        return
    clip_count = math.ceil(round(info.duration_seconds) / MAX_MARK_CLIP_SECONDS) or 1
    boundaries = [info.frame_count * index // clip_count for index in range(clip_count + 1)]
    for number, (start, end) in enumerate(pairwise(boundaries), 1):
        clip = _get_or_create_clip(video, video.uid if clip_count == 1 else f"{video.uid}_{number:03d}")
        clip.first_frame, clip.frame_count, clip.is_preview_requested = start, end - start, True
        clip.save()
        clip.tasks.create(project_id=video.project_id, kind=MARK)


def fill_verb_and_noun(action: Action, model: ProposalModel) -> Action:
    """Fill an empty verb or noun of `action` from its narration, and return `action`."""
    if not (action.verb and action.noun):
        verb, noun = model.extract_verb_and_noun(action.narration) or ("", "")
        action.verb, action.noun = action.verb or verb, action.noun or noun
    return action


def record_issues(project: Project, messages: Iterable[str]) -> None:
    """Store `messages` as import issues of `project`."""
    ImportIssue.objects.bulk_create(ImportIssue(project=project, message=message) for message in messages)


def _get_action_key(action: Action) -> tuple[int, str]:
    return action.pnr, action.narration or f"{action.verb} {action.noun}"


def _build_action(seed: ActionSeed, info: VideoInfo) -> Action:
    pre, pnr, post = seed.frame_numbers or _find_frame_numbers(seed, info)
    for number in (pre, pnr, post):
        info.get_timestamp(number)  # Raises VideoError if it is out of range.
    return Action(
        pre=pre,
        pnr=pnr,
        post=post,
        narration=seed.narration,
        verb=seed.verb or "",
        noun=seed.noun or "",
        seed_groundings=convert_to_json(_scale_groundings(seed, info)),
    )


def _find_frame_numbers(seed: ActionSeed, info: VideoInfo) -> tuple[int, int, int]:
    pnr = info.get_frame_number(seed.pnr_seconds)
    pre_seconds, post_seconds = seed.pre_seconds, seed.post_seconds
    if pre_seconds is None:
        pre_seconds = max(seed.pnr_seconds - DEFAULT_PRE_OFFSET_SECONDS, 0)
    if post_seconds is None:
        post_seconds = min(seed.pnr_seconds + DEFAULT_POST_OFFSET_SECONDS, info.duration_seconds)
    return info.get_frame_number(pre_seconds), pnr, info.get_frame_number(post_seconds)


def _scale_groundings(seed: ActionSeed, info: VideoInfo) -> Groundings:
    """Ego4D's boxes refer to the full-size video, and its downloads can be scaled."""
    width, height = seed.frame_size or (info.width, info.height)
    x_scale, y_scale = info.width / width, info.height / height
    return {
        frame_name: {
            name: Grounding(box.left * x_scale, box.top * y_scale, box.width * x_scale, box.height * y_scale)
            for name, box in boxes.items()
        }
        for frame_name, boxes in seed.groundings.items()
    }


def _get_or_create_clip(video: Video, uid: str) -> Clip:
    """A table can number the clips of each video, so a `uid` that another video has gets a suffix."""
    uid = uid[:MAX_UID_LENGTH]
    while True:
        clip, _ = Clip.objects.get_or_create(project_id=video.project_id, uid=uid, defaults={"video": video})
        if clip.video_id == video.pk:
            return clip
        uid = f"{uid[: MAX_UID_LENGTH - 20]}_{video.pk}"
