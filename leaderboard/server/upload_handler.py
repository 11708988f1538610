"""Spools uploaded files, and releases pooled database connections before waiting on a client."""

from tempfile import SpooledTemporaryFile
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.db import connection


def release_connection() -> None:
    """Return the connection to the pool before waiting on a client. The next query acquires another."""
    if "pool" in connection.settings_dict["OPTIONS"] and not connection.in_atomic_block:
        connection.close()


class SpooledFileUploadHandler(FileUploadHandler):
    """Spools a large file to an unnamed temporary file, so a killed process leaves none on disk."""

    chunk_size = 1 << 20

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE)  # noqa: SIM115 (the request closes it)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile[bytes]:
        self.file.seek(0)
        # Omits the client's content type, which a bucket would store.
        return UploadedFile(self.file, self.file_name, size=file_size)
