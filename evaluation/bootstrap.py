"""Bootstrap intervals and paired comparisons. Samples of a clip are correlated, so clips are resampled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import msgspec
import numpy as np
from isal import isal_zlib as zlib
from msgspec import Struct
from numpy.typing import NDArray

from .error_analysis import format_clip_label
from .seed_variation import compute_seed_errors
from .tracks.base import AnyTrack

RESAMPLE_COUNT = 1000
INTERVAL_QUANTILES = (0.025, 0.975)
RESAMPLES_PER_BLOCK, CLIPS_PER_BLOCK = 20, 100
"""BLAS runs a product of this size on one thread, which is much faster on a loaded machine."""
ROUNDING_TOLERANCE = 1e-9
"""A smaller difference is floating-point error from the summation order."""

Interval = tuple[float, float]


@dataclass(frozen=True)
class ClipStatistics:
    """A track's statistics summed per clip, so that resampling never rescores a file."""

    clip_ids: tuple[str, ...]
    """Sorted."""
    per_clip_sums: NDArray[np.float64]  # [clips, statistics]

    @classmethod
    def aggregate_by_clip(
        cls, clip_ids: Sequence[str], sample_statistics: NDArray[np.float64]
    ) -> "ClipStatistics":
        """Return `sample_statistics` [samples, statistics] summed by each sample's item of `clip_ids`."""
        sorted_ids, clip_indices = index_clips(clip_ids)
        order = np.argsort(clip_indices, kind="stable")
        starts = np.searchsorted(clip_indices[order], range(len(sorted_ids)))
        return cls(sorted_ids, np.add.reduceat(sample_statistics[order], starts))

    def to_bytes(self) -> bytes:
        """Return the compressed form that `from_bytes` decodes."""
        return zlib.compress(
            msgspec.msgpack.encode((self.clip_ids, self.per_clip_sums.astype("<f8").tobytes())), 1
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "ClipStatistics":
        """Return the statistics that `to_bytes` encoded as `data`."""
        clip_ids, values = msgspec.msgpack.decode(zlib.decompress(data), type=tuple[tuple[str, ...], bytes])
        return cls(clip_ids, np.frombuffer(values, "<f8").reshape(len(clip_ids), -1))

    @property
    def totals(self) -> NDArray[np.float64]:
        return np.add.reduce(self.per_clip_sums)

    def compute_resampled_totals(self) -> NDArray[np.float64]:
        """Return totals [resamples, statistics]. Statistics over the same clips use the same resamples."""
        weights = _get_resample_counts(len(self.clip_ids))
        blocks = (
            slice(start, start + CLIPS_PER_BLOCK) for start in range(0, len(self.clip_ids), CLIPS_PER_BLOCK)
        )
        block_totals = (weights[..., block] @ self.per_clip_sums[block] for block in blocks)
        totals: NDArray[np.float64] = reduce(np.add, block_totals)
        return totals.reshape(RESAMPLE_COUNT, -1)


class Difference(Struct, frozen=True):
    """One metric of two entries. The difference is `a - b`."""

    a: float | None
    b: float | None
    difference: float | None
    interval: Interval | None
    significant: bool
    """Whether the interval excludes 0."""


class ClipValues(Struct, frozen=True):
    """The ranking metric of two entries on one clip."""

    label: str
    """The clip's public label."""
    clip: str
    """The clip's uid, visible only to users with access to the data."""
    a: float | None
    b: float | None


class Comparison(Struct, frozen=True):
    metrics: dict[str, Difference]
    clips: tuple[ClipValues, ...]
    """Sorted from the largest advantage of `a` to the largest advantage of `b`."""


class RunSummary(Struct, frozen=True):
    """Several training runs of one method. The dictionaries are keyed by metric."""

    metrics: dict[str, float | None]
    """The means over the runs."""
    standard_deviations: dict[str, float | None]
    """With n - 1 degrees of freedom, so None for a single run."""
    intervals: dict[str, Interval | None]
    """Of the means. They cover both clips and seeds."""
    run_count: int


def index_clips(clip_ids: Sequence[str]) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """Return the sorted distinct `clip_ids`, and the index of each of `clip_ids` among them."""
    index_by_clip = {clip: index for index, clip in enumerate(sorted(set(clip_ids)))}
    return tuple(index_by_clip), np.array([index_by_clip[clip] for clip in clip_ids])


def compute_point_estimates(track: AnyTrack, clip_statistics: ClipStatistics) -> dict[str, float | None]:
    """Return each metric of `track` from `clip_statistics`, by key. An undefined metric is None."""
    metrics = track.compute_metrics(clip_statistics.totals)
    return {column.key: convert_nan_to_none(metrics[column.key]) for column in track.columns}


def compute_confidence_intervals(
    track: AnyTrack, clip_statistics: ClipStatistics
) -> dict[str, Interval | None]:
    """Return the 95% percentile bootstrap interval of each metric of `track` from `clip_statistics`."""
    resampled_metrics = track.compute_metrics(clip_statistics.compute_resampled_totals())
    keys = [column.key for column in track.columns]
    return dict(
        zip(keys, _compute_percentile_intervals([resampled_metrics[key] for key in keys]), strict=True)
    )


def summarize_runs(track: AnyTrack, runs: Sequence[ClipStatistics]) -> RunSummary:
    """Return the mean, standard deviation and 95% interval of each metric of `track` over `runs`."""
    _require_same_clips(*runs)
    values = _compute_run_metrics(track, [run.totals for run in runs])
    resampled = _compute_run_metrics(track, [run.compute_resampled_totals() for run in runs])
    intervals = _compute_percentile_intervals(
        [resampled[key].mean(axis=0) + compute_seed_errors([values[key]], RESAMPLE_COUNT) for key in values]
    )
    return RunSummary(
        {key: convert_nan_to_none(values[key].mean()) for key in values},
        {key: convert_nan_to_none(values[key].std(ddof=1)) if len(runs) > 1 else None for key in values},
        dict(zip(values, intervals, strict=True)),
        len(runs),
    )


def compute_paired_comparison(track: AnyTrack, a: ClipStatistics, b: ClipStatistics) -> Comparison:
    """Return `a - b` for each metric of `track`, with intervals from identical resamples of both."""
    return compare_runs(track, [a], [b])


def compare_runs(
    track: AnyTrack, runs_a: Sequence[ClipStatistics], runs_b: Sequence[ClipStatistics]
) -> Comparison:
    """Return the mean of `runs_a` minus the mean of `runs_b` for each metric of `track`.

    All runs use identical resamples of the clips. If a side has several runs, each resample also gets an
    error from `compute_seed_errors`, so that the intervals cover both clips and seeds.
    """
    _require_same_clips(*runs_a, *runs_b)
    (values_a, resampled_a, per_clip_a), (values_b, resampled_b, per_clip_b) = (
        (
            _compute_run_metrics(track, [run.totals for run in runs]),
            _compute_run_metrics(track, [run.compute_resampled_totals() for run in runs]),
            _compute_run_metrics(track, [run.per_clip_sums for run in runs])[track.ranking_metric].mean(
                axis=0
            ),
        )
        for runs in (runs_a, runs_b)
    )
    resampled_differences = [
        resampled_a[key].mean(axis=0)
        - resampled_b[key].mean(axis=0)
        + compute_seed_errors([values_a[key], values_b[key]], RESAMPLE_COUNT)
        for key in values_a
    ]
    metrics = {}
    for key, interval in zip(values_a, _compute_percentile_intervals(resampled_differences), strict=True):
        mean_a, mean_b = values_a[key].mean(), values_b[key].mean()
        value_a, value_b, difference = map(convert_nan_to_none, (mean_a, mean_b, mean_a - mean_b))
        metrics[key] = Difference(value_a, value_b, difference, interval, _is_significant(interval))

    clips = tuple(
        ClipValues(
            format_clip_label(index),
            runs_a[0].clip_ids[index],
            convert_nan_to_none(per_clip_a[index]),
            convert_nan_to_none(per_clip_b[index]),
        )
        for index in np.argsort(track.ranking_column.sign * (per_clip_b - per_clip_a), kind="stable").tolist()
    )
    return Comparison(metrics, clips)


def compute_ties_with_leader(
    track: AnyTrack, leader: ClipStatistics, competitors: Iterable[ClipStatistics]
) -> list[bool]:
    """For each of `competitors`, return whether its paired interval against `leader` includes 0.

    The interval is that of the ranking metric of `track`.
    """
    weights = _get_resample_counts(len(leader.clip_ids))
    leader_values, differences = track.compute_ranking_metric(weights, leader.per_clip_sums), []
    for competitor in competitors:
        _require_same_clips(leader, competitor)
        differences.append(leader_values - track.compute_ranking_metric(weights, competitor.per_clip_sums))
    return [not _is_significant(interval) for interval in _compute_percentile_intervals(differences)]


def convert_nan_to_none(value: NDArray[np.float64] | float) -> float | None:
    return None if np.isnan(value) else float(value)


def _compute_run_metrics(
    track: AnyTrack, totals_by_run: Sequence[NDArray[np.float64]]
) -> dict[str, NDArray[np.float64]]:
    """Return each metric of `track` as [runs, ...] by key, from `totals_by_run`."""
    metrics_by_run = [track.compute_metrics(totals) for totals in totals_by_run]
    return {
        column.key: np.array([metrics[column.key] for metrics in metrics_by_run]) for column in track.columns
    }


@lru_cache(maxsize=16)
def _get_resample_counts(clip_count: int) -> NDArray[np.float64]:
    """Return how often each clip occurs in each resample, as [blocks, RESAMPLES_PER_BLOCK, clips]."""
    clip_indices = np.random.default_rng(0).integers(0, clip_count, (RESAMPLE_COUNT, clip_count))
    flat_indices = clip_indices + clip_count * np.arange(RESAMPLE_COUNT)[:, None]
    return (
        np.bincount(flat_indices.ravel(), minlength=flat_indices.size)
        .reshape(-1, RESAMPLES_PER_BLOCK, clip_count)
        .astype(np.float64)
    )


def _compute_percentile_intervals(series: Sequence[NDArray[np.float64]]) -> list[Interval | None]:
    """Return the 2.5th and 97.5th percentiles of each of `series`, ignoring NaN. None if all are NaN."""
    sorted_series = np.sort(np.reshape(series, (-1, RESAMPLE_COUNT)))  # NaN sorts last.
    # np.percentile would first import numpy.ma, which takes longer than scoring a track.
    return [
        tuple(
            np.interp(np.multiply(INTERVAL_QUANTILES, count - 1), np.arange(count), values[:count]).tolist()
        )
        if count
        else None
        for values, count in zip(
            sorted_series, np.count_nonzero(~np.isnan(sorted_series), axis=1), strict=True
        )
    ]


def _is_significant(interval: Interval | None) -> bool:
    return interval is not None and (interval[0] > ROUNDING_TOLERANCE or interval[1] < -ROUNDING_TOLERANCE)


def _require_same_clips(first: ClipStatistics, *others: ClipStatistics) -> None:
    # The column counts may differ: a stored score keeps its statistics version until it is rescored.
    if any(other.clip_ids != first.clip_ids for other in others):
        raise ValueError("Only entries scored on the same track and clips can be compared.")
