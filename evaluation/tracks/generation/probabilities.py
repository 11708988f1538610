"""Validates a score matrix and converts it to float32 probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import MAX_REPORTED_ERRORS
from ...formats.error_collector import ErrorCollector
from .types import ABSENT_SCORE

MIN_PROBABILITY, MAX_PROBABILITY = -1e-6, 1 + 1e-3
"""Tolerance for rounding errors. The next float16 after 1 is 1.00098."""

CellLocator = Callable[[int, int], tuple[str, str]]
"""Maps (row, column) to the sample id and the location in that sample."""


def check_scores(
    scores: NDArray[Any], has_logits: bool, locate_cell: CellLocator, error_collector: ErrorCollector
) -> bool:
    """Return whether all `scores` are in [0, 1] or, if `has_logits`, finite or -inf (a masked class).

    Each invalid row adds one error to `error_collector`, at the location that `locate_cell` returns.
    """
    min_score, max_score = (
        (-np.inf, np.finfo(np.float64).max) if has_logits else (MIN_PROBABILITY, MAX_PROBABILITY)
    )
    if not scores.size or (min_score <= float(scores.min()) and float(scores.max()) <= max_score):
        return True
    with np.errstate(all="ignore"):
        scores = scores.astype(np.float64, copy=False)
    is_number = np.isfinite(scores) | (has_logits & np.isneginf(scores))
    _report_invalid_scores(
        ~is_number, scores, "", "Replace NaN and infinity with finite scores.", locate_cell, error_collector
    )
    is_out_of_range = is_number & ((scores < min_score) | (scores > max_score))
    logits_hint = 'For logits, add "logits": true at the top level (logits=True in an .npz).'
    percentage_hint = "For percentages, divide by 100."
    is_percentage = (
        is_out_of_range.any()
        and scores[is_out_of_range].min() > 0
        and scores[is_out_of_range].max() <= 100 * MAX_PROBABILITY
    )
    fix = (
        f"{percentage_hint} {logits_hint}"
        if is_percentage
        else f"{logits_hint} Otherwise rescale the scores to [0, 1]."
    )
    _report_invalid_scores(
        is_out_of_range, scores, ", but probabilities lie in [0, 1]", fix, locate_cell, error_collector
    )
    return False


def _report_invalid_scores(
    is_invalid: NDArray[np.bool_],
    scores: NDArray[np.float64],
    message_suffix: str,
    fix: str,
    locate_cell: CellLocator,
    error_collector: ErrorCollector,
) -> None:
    rows = np.flatnonzero(is_invalid.any(axis=1))
    for row in rows[:MAX_REPORTED_ERRORS].tolist():
        column = int(is_invalid[row].argmax())
        score = f"{scores[row, column]:g}".replace("nan", "NaN").replace("inf", "infinity")
        error_collector.add_error(f"The score is {score}{message_suffix}.", fix, *locate_cell(row, column))
    error_collector.count_unreported_errors(len(rows))


def convert_to_probabilities(
    scores: NDArray[Any], presence_mask: NDArray[np.bool_] | None, has_logits: bool, is_exclusive: bool
) -> NDArray[np.float32]:
    """Return validated `scores` as probabilities, with ABSENT_SCORE outside `presence_mask`.

    If `has_logits`, apply a softmax over the present classes if `is_exclusive`, otherwise a sigmoid.
    """
    if has_logits:
        scores = scores.astype(np.float64, order="C")
        scores = compute_softmax(scores, presence_mask) if is_exclusive else compute_sigmoid(scores)
    result: NDArray[np.float32] = scores.astype(np.float32, order="C")
    np.clip(result, 0, 1, out=result)
    result += 0  # turns -0.0 into 0.0, so that equal scores have equal bits
    if presence_mask is not None:
        result[~presence_mask] = ABSENT_SCORE
    return result


def compute_softmax(
    logits: NDArray[np.float64], presence_mask: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    """Return the softmax of each row of `logits`, over the classes in `presence_mask`."""
    if presence_mask is not None:
        logits = np.where(presence_mask, logits, -np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        max_logits = logits.max(axis=1, keepdims=True)
        weights = np.exp(logits - max_logits)
        probabilities: NDArray[np.float64] = weights / weights.sum(axis=1, keepdims=True)
    probabilities[np.isneginf(max_logits[:, 0])] = 0  # All classes of these rows are masked or absent.
    return probabilities


def compute_sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(over="ignore"):
        probabilities: NDArray[np.float64] = 1 / (1 + np.exp(-logits))
    return probabilities
