"""The track-independent types and helpers of error analysis: breakdowns, confusions, worst samples."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from .vocabulary import Triplet

MAX_REPORTED_CONFUSIONS = 10
NO_PREDICTION_LABEL = "(nothing)"
"""The placeholder for a prediction without a label."""

POOLED_RECALL_HELP_TEXT = "Each value is the share of the row's true triplets found."
FREQUENCY_BANDS = ("Frequent", "Common", "Rare")
FREQUENCY_BANDS_HELP_TEXT = (
    "Frequent classes make up the first half of this split, and rare ones its last tenth."
)


class Row(Struct, frozen=True):
    label: str
    count: int
    values: tuple[float | None, ...]
    """×100, one for each of the table's columns."""


class Breakdown(Struct, frozen=True):
    """A public table of aggregate scores."""

    title: str
    help: str
    unit: str
    """The unit of `Row.count`, such as `graphs`."""
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


class ClassSupport(Struct, frozen=True):
    """How many samples each class contributes to a metric that weights all classes equally."""

    metric: str
    """The metric's label, such as `mR@K`."""
    class_type: str
    unit: str
    counts: dict[str, int]
    """By class, descending."""


class Confusion(Struct, frozen=True):
    kind: str
    """`verb`, `object`, `relation` or `noun`."""
    true_label: str = msgspec.field(name="true")
    predicted: str
    count: int


class Content(Struct, frozen=True):
    """A prediction or a target. Each track sets one field."""

    triplets: tuple[Triplet, ...] = ()
    actions: tuple[tuple[str, str], ...] = msgspec.field(name="guesses", default=())
    texts: tuple[str, ...] = ()


class WorstSample(Struct, frozen=True):
    id: str
    clip: str
    score: float
    """The ranking metric on this sample alone."""
    predicted: Content
    target: Content = msgspec.field(name="true")


class Details(Struct, frozen=True):
    """Only `breakdowns` is public. The other fields quote the annotations and the submission."""

    breakdowns: tuple[Breakdown, ...]
    confusions: tuple[Confusion, ...]
    worst_samples: tuple[WorstSample, ...] = msgspec.field(name="worst")
    clips: tuple[str, ...]
    """The uids of the rows `Clip 1`, `Clip 2` and so on."""


def format_clip_label(index: int) -> str:
    """Return the public label of the clip at `index` in the split's sorted clip uids."""
    return f"Clip {index + 1}"


def compute_group_mean_rows(
    labels: Sequence[str], group_indices: NDArray[np.intp], hits: NDArray[np.floating]
) -> tuple[Row, ...]:
    """Return a row for each of `labels` that has items: 100 × the mean of their `hits` [items, columns].

    `group_indices` has each item's index in `labels`.
    """
    counts = np.bincount(group_indices, minlength=len(labels))
    sums = np.stack([np.bincount(group_indices, column, len(labels)) for column in hits.T], axis=1)
    return tuple(
        Row(label, int(count), tuple((100 * total / count).tolist()))
        for label, count, total in zip(labels, counts, sums, strict=True)
        if count
    )


def compute_frequency_band_rows(classes: NDArray[np.generic], hits: NDArray[np.floating]) -> tuple[Row, ...]:
    """Return 100 × the mean of `hits` [items, columns] per frequency band of the items' `classes`."""
    _, inverse, counts = np.unique(classes, return_inverse=True, return_counts=True)
    # Equally frequent classes share a band, so that bands do not depend on the label order.
    more_frequent_fractions = (counts > counts[:, None]) @ counts / len(classes)
    band_indices = np.digitize(more_frequent_fractions, (0.5, 0.9))
    class_counts = np.bincount(band_indices, minlength=len(FREQUENCY_BANDS))
    labels = [
        f"{band} ({class_count} {'class' if class_count == 1 else 'classes'})"
        for band, class_count in zip(FREQUENCY_BANDS, class_counts, strict=True)
    ]
    return compute_group_mean_rows(labels, band_indices[inverse], hits)


def build_outcome_breakdown(conditions: Mapping[str, NDArray[np.bool_]], top_k: int) -> Breakdown:
    """Return the share of true triplets by the first of `conditions` that holds, for recall at `top_k`.

    Each condition is [triplets], and the last one is true for all.
    """
    counts = np.bincount(np.argmax(list(conditions.values()), axis=0), minlength=len(conditions)).tolist()
    return Breakdown(
        "By outcome",
        f"Each true triplet is in the first row that applies, With Constraint at K = {top_k}.",
        "triplets",
        ("Share of triplets",),
        tuple(
            Row(label, count, (100 * count / sum(counts),))
            for label, count in zip(conditions, counts, strict=True)
        ),
    )


def find_most_frequent_confusions(
    kind: str, labels: Sequence[str], true_indices: NDArray[np.intp], predicted_indices: NDArray[np.intp]
) -> list[Confusion]:
    """Return the most frequent mismatches of `true_indices` and `predicted_indices` as type `kind`.

    Both arrays index `labels`, and -1 means no label.
    """
    names, is_incorrect = (NO_PREDICTION_LABEL, *labels), true_indices != predicted_indices
    pairs, counts = np.unique(
        (true_indices[is_incorrect] + 1) * len(names) + predicted_indices[is_incorrect] + 1,
        return_counts=True,
    )
    top_indices = np.argsort(-counts, kind="stable")[:MAX_REPORTED_CONFUSIONS]
    return [
        Confusion(kind, names[pair // len(names)], names[pair % len(names)], count)
        for pair, count in zip(pairs[top_indices].tolist(), counts[top_indices].tolist(), strict=True)
    ]
