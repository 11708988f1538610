"""Averages of summed statistics."""

import numpy as np
from numpy.typing import NDArray


def compute_mean(
    sums: NDArray[np.float64], counts: NDArray[np.float64] | NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return `sums / counts`, which is NaN where both are 0."""
    with np.errstate(invalid="ignore"):
        return sums / counts
