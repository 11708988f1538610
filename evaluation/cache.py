"""The user's cache directory, shared by the command, the server and the baselines."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def get_cache_directory() -> Path:
    """Return `$EASG_CACHE` or the platform's cache directory. All of its content can be regenerated."""
    if configured_directory := os.environ.get("EASG_CACHE"):
        return Path(configured_directory).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("easg", appauthor=False)


@contextmanager
def open_atomic(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a temporary file with permissions `mode` that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        with open(temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
