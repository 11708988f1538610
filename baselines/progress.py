"""Progress bars, written to standard error if it is a terminal."""

from collections.abc import Iterable

from tqdm import tqdm


def track_progress[T](steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    """Wrap `steps` in a progress bar with the label `description` and the length `total`."""
    progress_bar: Iterable[T] = tqdm(steps, description, total, leave=False, disable=None)
    return progress_bar
