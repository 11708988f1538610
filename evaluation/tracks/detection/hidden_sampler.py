"""Builds detection samples for a hidden split from a master file's clips."""

from collections.abc import Iterator

from ..base import AnyTrack
from ..generation.hidden_sampler import build_hidden_clips
from ..hidden_sampling import CandidateSample, SamplingContext
from .types import DetectionSample


def iter_candidates(track: AnyTrack, context: SamplingContext) -> Iterator[CandidateSample]:
    """Yield a sample of `track`, with only a secret id, for each usable graph in `context.clips`."""
    clips = build_hidden_clips(context)
    for clip in clips:
        for graph in clip.graphs:
            if not any(slot.boxes.pnr for slot in graph.slots):
                context.skip_reason_counts[clip.uid]["graphs without a box in the PNR frame"] += 1
    for clip_uid, sample, target in track.build_examples(clips, context.train_dataset):
        yield CandidateSample(clip_uid, DetectionSample(sample.id), target, sample.location.annotation_ids)
