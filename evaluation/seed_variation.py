"""The uncertainty that training seeds add to a mean over runs, or to a difference of two such means."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

INTEGRATION_POINT_COUNT = 4097


def compute_seed_errors(groups: Sequence[NDArray[np.float64]], error_count: int) -> NDArray[np.float64]:
    """Return `error_count` evenly spaced quantiles of the error of a mean, or of a difference of means.

    Each of `groups` has one method's value of a metric per run. The error is sqrt(Σ s² / n) × t, where s² is
    a group's variance, n its run count, and t has the Welch-Satterthwaite degrees of freedom. A single run is
    assumed to vary as the other group does. The errors are 0 if no group has two runs that differ.
    """
    repeated_groups = [values for values in groups if len(values) > 1]
    variances = np.array([values.var(ddof=1) for values in repeated_groups])
    if not variances.sum() > 0:  # also NaN, for an undefined metric
        return np.zeros(error_count)
    run_counts = np.array([len(values) for values in repeated_groups])
    squared_errors = variances * (1 / run_counts + len(groups) - len(repeated_groups))
    variance_shares = squared_errors / squared_errors.sum()
    degrees_of_freedom = 1 / (variance_shares**2 / (run_counts - 1)).sum()
    probabilities = np.linspace(0, 1, error_count).clip(0.5 / error_count, 1 - 0.5 / error_count)
    return np.asarray(np.sqrt(squared_errors.sum()) * compute_t_quantiles(probabilities, degrees_of_freedom))


def compute_t_quantiles(probabilities: NDArray[np.float64], degrees_of_freedom: float) -> NDArray[np.float64]:
    """Return the quantiles of Student's t at `probabilities`, for `degrees_of_freedom` of at least 1.

    The base install has no scipy. With t = sqrt(df) × tan(x), the density of x is proportional to
    cos(x) ** (df - 1) on a finite range, so the midpoint rule gives its distribution function.
    """
    angles = np.linspace(-np.pi / 2, np.pi / 2, INTEGRATION_POINT_COUNT)
    densities = np.cos((angles[:-1] + angles[1:]) / 2) ** (degrees_of_freedom - 1)
    cumulative = np.concatenate([[0], densities.cumsum() / densities.sum()])
    return np.asarray(np.sqrt(degrees_of_freedom) * np.tan(np.interp(probabilities, cumulative, angles)))
