"""Builds anticipation samples for a hidden split, such that no window contains a target."""

from collections.abc import Iterator

from msgspec import structs

from ...datasets.ego4d_easg.annotations import Action, Clip
from ...datasets.ego4d_easg.master_file import MasterGraph
from ..base import AnyTrack
from ..hidden_sampling import CandidateSample, SamplingContext
from .types import FIRST_TARGET_INDEX


def iter_candidates(track: AnyTrack, context: SamplingContext) -> Iterator[CandidateSample]:
    """Yield a sample of `track`, with a secret id, for each disjoint window in `context.clips`."""
    windows = [(uid, window) for uid in context.clips for window in _iter_disjoint_windows(context, uid)]
    observed_frames = {
        (context.clips[uid].video_uid, graph.pnr) for uid, window in windows for graph, _ in window[:-1]
    }
    for clip_uid, window in windows:
        graphs, actions = zip(*window, strict=True)
        video_uid, target_graph = context.clips[clip_uid].video_uid, graphs[-1]
        # One frame can be annotated twice, in one clip or in two overlapping clips.
        if (video_uid, target_graph.pnr) in observed_frames:
            context.skip_reason_counts[clip_uid]["targets that a published window shows"] += 1
            continue
        clip = Clip(clip_uid, video_uid, "", (), actions, ())
        ((_, sample, target),) = track.build_examples([clip], context.train_dataset)
        sample = structs.replace(sample, id=context.generate_id("window", clip_uid, target_graph.uid))
        input_graph_uids = tuple(graph.uid for graph in graphs[-1 - len(sample.observed) : -1])
        yield CandidateSample(clip_uid, sample, target, input_graph_uids, target_graph.pre - 1)


def _iter_disjoint_windows(
    context: SamplingContext, clip_uid: str
) -> Iterator[list[tuple[MasterGraph, Action]]]:
    """Yield non-overlapping sequences of FIRST_TARGET_INDEX observed graphs followed by their target.

    Across corrected imports, a target remains a target and a published graph never becomes one.
    """
    skip_reason_counts = context.skip_reason_counts[clip_uid]
    pairs = context.clips[clip_uid].list_actions(skip_reason_counts)
    if len(pairs) <= FIRST_TARGET_INDEX:
        skip_reason_counts[f"clips of under {FIRST_TARGET_INDEX + 1} graphs"] += 1
    start = 0
    for end, (graph, _) in enumerate(pairs):
        has_full_window = end - start >= FIRST_TARGET_INDEX
        if has_full_window and (clip_uid, graph.uid) not in context.published_graph_keys:
            yield pairs[end - FIRST_TARGET_INDEX : end + 1]
            start = end + 1
        elif context.generate_id("window", clip_uid, graph.uid) in context.previous_sample_ids:
            skip_reason_counts["earlier targets that now follow too few graphs"] += 1
            start = end + 1
