"""The default storage: files in a local directory."""

import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage

PROBE_CONTENT = bytes(8192)


class DiskStorage(FileSystemStorage):
    def _save(self, name: str, content: Any) -> str:
        """Write and fsync the file before a row can reference it. Delete the partial file on failure."""
        try:
            name = str(super()._save(name, content))  # type: ignore[misc]
            path = Path(self.path(name))
            _fsync_path(path)
            _fsync_path(path.parent)
        except OSError:
            with suppress(OSError):
                self.delete(name)
            raise
        return name

    def verify_write_access(self) -> None:
        """Write and delete a probe file. Raises OSError."""
        self.delete(self.save(generate_probe_name(), ContentFile(PROBE_CONTENT)))

    def url(self, name: str | None) -> str:
        raise NotImplementedError(
            f"The stored file {name!r} has no URL. Serve it from a view that checks access."
        )


def generate_probe_name() -> str:
    """Return a unique storage name for a health check's probe file."""
    return f"probes/{uuid.uuid4().hex}"


def _fsync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
