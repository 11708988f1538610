"""Writes and deletes stored files. A file is complete before any row references it."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import BufferedIOBase
from typing import IO, NamedTuple, cast

from django.apps import apps
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error, transaction
from django.db.models import FileField, Model

from leaderboard.core.models import PendingFileDeletion

_tracked_names: ContextVar[set[str] | None] = ContextVar("tracked_names", default=None)


class StoredFile(NamedTuple):
    name: str
    sha256: str
    size_bytes: int


def store_file(directory: str, file: File[bytes]) -> StoredFile:
    """Save `file` under a random name in the storage `directory`. Returns its name, SHA-256 and size."""
    sha256, size_bytes = compute_sha256(file), file.size
    name = default_storage.save(f"{directory}/{uuid.uuid4().hex}", file)
    if (tracked_names := _tracked_names.get()) is not None:
        tracked_names.add(name)
    return StoredFile(name, sha256, size_bytes)


def store_bytes(directory: str, content: bytes) -> str:
    """Save `content` under a random name in the storage `directory`, and return that name."""
    return store_file(directory, ContentFile(content)).name


@contextmanager
def discard_unreferenced_files() -> Iterator[None]:
    """On exit, also by an exception, delete the files that the block stored and that no row references."""
    names: set[str] = set()
    try:
        with _tracked_names.set(names):
            yield
    finally:
        with suppress(Error):  # Without the database, it is unknown which are referenced, so all are kept.
            if names:
                delete_files_on_commit(names - get_referenced_files(apps.get_models()))


def schedule_file_deletion(names: Iterable[str]) -> None:
    """Record that the cleanup may delete the files `names`. Call it in the transaction that releases them."""
    PendingFileDeletion.objects.bulk_create(
        [PendingFileDeletion(name=name) for name in names if name], ignore_conflicts=True
    )


def delete_files_on_commit(names: Iterable[str]) -> None:
    """Delete the unreferenced files `names` after the commit. The cleanup retries if that is interrupted."""
    names = list(names)
    schedule_file_deletion(names)
    transaction.on_commit(lambda: delete_scheduled_files(names), robust=True)


def delete_scheduled_files(names: Iterable[str]) -> None:
    """Delete each of the files `names`, and then its PendingFileDeletion."""
    for name in names:
        default_storage.delete(name)
        PendingFileDeletion.objects.filter(name=name).delete()


def compute_sha256(file: File[bytes] | IO[bytes]) -> str:
    """Return the hexadecimal SHA-256 of the whole `file`, and rewind it."""
    file.seek(0)
    digest = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    file.seek(0)
    return digest.hexdigest()


def get_referenced_files(models: Iterable[type[Model]]) -> set[str]:
    """Return the name of every stored file that a row of `models` refers to."""
    return {
        name
        for model in models
        for field in model._meta.fields
        if isinstance(field, FileField)
        for name in model._base_manager.order_by().values_list(field.name, flat=True)
        if name
    }
