"""Builds summarization samples for a hidden split from a master file's clips."""

from collections.abc import Iterator

from ...datasets.ego4d_easg.annotations import Clip
from ..base import AnyTrack
from ..hidden_sampling import CandidateSample, SamplingContext
from .types import MIN_GRAPH_COUNT


def iter_candidates(track: AnyTrack, context: SamplingContext) -> Iterator[CandidateSample]:
    """Yield a sample of `track`, with a secret id, for each usable clip in `context.clips`."""
    for clip_uid, master_clip in context.clips.items():
        skip_reason_counts = context.skip_reason_counts[clip_uid]
        pairs = master_clip.list_actions(skip_reason_counts)
        actions = tuple(action for _, action in pairs)
        clip = Clip(
            context.generate_id("story", clip_uid), "", "", (), actions, master_clip.reference_summaries
        )
        examples = track.build_examples([clip], context.train_dataset)
        if not clip.summaries:
            skip_reason_counts["clips without a summary"] += 1
        elif not examples:
            skip_reason_counts[f"clips of under {MIN_GRAPH_COUNT} graphs"] += 1
        for _, sample, target in examples:
            yield CandidateSample(clip_uid, sample, target, tuple(graph.uid for graph, _ in pairs))
