"""Pairs two entries' summaries for blind rating, and estimates how often raters prefer the first."""

import hmac
import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from ..bootstrap import INTERVAL_QUANTILES, Interval
from ..seed_variation import compute_t_quantiles
from ..tracks import TRACKS
from ..tracks.summarization.track import SummarizationTrack

DEFAULT_RATER_COUNT = 5
QUESTION = "Which summary better shows the progress of the story?"


class Preference(Struct, frozen=True):
    """Rates are from 0 to 1, or None without votes. Intervals are 95%, or None with fewer than two clips."""

    vote_count: int
    rated_clip_count: int
    vote_rate: float | None
    """The share of a clip's votes for the first entry, averaged over clips."""
    vote_interval: Interval | None
    majority_rate: float | None
    """The share of clips on which most raters prefer the first entry. A tie counts half."""
    majority_interval: Interval | None

    @property
    def is_significant(self) -> bool:
        """Whether `vote_interval` excludes one half."""
        return self.vote_interval is not None and not self.vote_interval[0] <= 0.5 <= self.vote_interval[1]


def list_comparable_track_names() -> list[str]:
    """Return the tracks whose predictions are one summary per clip."""
    return [name for name, track in TRACKS.items() if isinstance(track, SummarizationTrack)]


def pair_summaries(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """Return both summaries of each clip in `first` and `second`, unless only case or spacing differs."""
    return {
        clip_uid: (summary, second[clip_uid])
        for clip_uid, summary in first.items()
        if clip_uid in second and summary.casefold().split() != second[clip_uid].casefold().split()
    }


def get_display_order(secret: str, rater_id: int) -> tuple[int, int]:
    """Return a pair's entry indices in the order that `rater_id` sees, unpredictable without `secret`."""
    is_swapped = hmac.digest(secret.encode(), str(rater_id).encode(), "sha256")[0] % 2
    return (1, 0) if is_swapped else (0, 1)


def compute_preference(votes_by_clip: Iterable[Sequence[int]]) -> Preference:
    """Return the preference for entry 0. Each vote is the index of the preferred entry, 0 or 1."""
    rated_clips = [votes for votes in votes_by_clip if votes]
    if not rated_clips:
        return Preference(0, 0, None, None, None, None)
    shares = [votes.count(0) / len(votes) for votes in rated_clips]
    majorities = [0.5 if share == 0.5 else float(share > 0.5) for share in shares]
    vote_count = sum(map(len, rated_clips))
    return Preference(
        vote_count,
        len(rated_clips),
        fmean(shares),
        _compute_clustered_interval(shares, vote_count),
        fmean(majorities),
        _compute_clustered_interval(majorities, len(majorities)),
    )


def _compute_clustered_interval(clip_rates: Sequence[float], observation_count: int) -> Interval | None:
    """Return the Wilson interval of the mean of `clip_rates`, at their effective sample size.

    A clip's votes are correlated, so that size comes from the variance between clips. It is from the clip
    count to `observation_count`. Unlike a bootstrap interval, this one has a width when all votes agree.
    """
    clip_count, rate = len(clip_rates), fmean(clip_rates)
    if clip_count < 2:
        return None
    vote_variance, mean_variance = rate * (1 - rate), float(np.var(clip_rates, ddof=1)) / clip_count
    sample_size = float(observation_count if vote_variance else clip_count)
    if mean_variance:
        sample_size = min(max(vote_variance / mean_variance, clip_count), observation_count)
    quantile = float(compute_t_quantiles(np.array(INTERVAL_QUANTILES), clip_count - 1)[1])
    weight = quantile**2 / sample_size
    center = (rate + weight / 2) / (1 + weight)
    radius = math.sqrt(weight * vote_variance + weight**2 / 4) / (1 + weight)
    return min(max(center - radius, 0.0), rate), max(min(center + radius, 1.0), rate)
