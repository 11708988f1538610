"""Reads the file from which an annotation project starts, whatever its format."""

import mmap
from collections.abc import Collection
from pathlib import Path

from ..errors import DataError, InvalidSubmissionError, MissingExtraError, ValidationIssue
from ..formats import limits
from ..formats.archives import PayloadType, extract_payload
from ..formats.text import decode_text, strip_code_fence
from .action_table import read_action_table
from .ego4d_seeds import is_ego4d_json, read_ego4d_seeds
from .seeds import SeedFile

_PREFIX_BYTES = 1 << 16


def read_seed_file(path: Path, video_names: Collection[str] | None = None) -> SeedFile:
    """Return the actions in `path`, a table or Ego4D's hands-and-objects annotations, and the skipped ones.

    `video_names` are the project's video files without extension. They select the actions of an Ego4D file.
    Raises DataError if the whole file is unreadable or has no rows.
    """
    try:
        seed_file = _read_file(path, video_names)
        if not seed_file.actions and not seed_file.errors:
            raise DataError("The table has no rows.")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except InvalidSubmissionError as error:
        raise DataError(f"Cannot read {path.name}: {_format_issue(error.issues[0])}") from error
    except (DataError, MissingExtraError) as error:
        raise DataError(f"Cannot read {path.name}: {error}") from error
    return seed_file


def _read_file(path: Path, video_names: Collection[str] | None) -> SeedFile:
    with path.open("rb") as file:
        # fho_main.json exceeds every upload limit, so it is mapped instead of loaded.
        if path.stat().st_size > limits.get_max_table_bytes():
            prefix = file.read(_PREFIX_BYTES)
            if prefix.startswith(b"{") and is_ego4d_json(prefix):
                return read_ego4d_seeds(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), video_names)
        payload = extract_payload(file, [])
    if payload.type is PayloadType.TEXT and is_ego4d_json(payload.data[:_PREFIX_BYTES].replace(b"\0", b"")):
        return read_ego4d_seeds(strip_code_fence(decode_text(payload.data)).encode(), video_names)
    return read_action_table(payload)


def _format_issue(issue: ValidationIssue) -> str:
    """Omit a fix that applies only to submissions."""
    location = f"{issue.place}: " if issue.place else ""
    return f"{location}{issue.message}{'' if 'prediction' in issue.fix else f' {issue.fix}'}"
