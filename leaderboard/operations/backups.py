"""Backs up a site to one zip file, and restores it: a snapshot of the rows, and the files they reference."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from shutil import copyfileobj
from typing import IO, Any

import msgspec
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Model, Q
from django.utils import timezone

from evaluation.cache import open_atomic
from leaderboard.accounts.models import User
from leaderboard.accounts.teams import DEMO_EMAIL
from leaderboard.annotation.models import Project
from leaderboard.boards.models import Board, DatasetVersion
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.core.files import compute_sha256, get_referenced_files, schedule_file_deletion
from leaderboard.core.schema import get_applied_migrations, reject_newer_schema
from leaderboard.operations import tables
from leaderboard.operations.backup_migration import migrate_tables
from leaderboard.operations.upgrades import list_available_migrations, upgrade_database
from leaderboard.settings.environment import get_secret_key_path
from leaderboard.submissions.models import PENDING_STATUSES, Status, Submission

MANIFEST_FILENAME = "manifest.json"


class BackupManifest(msgspec.Struct):
    version: str
    created_at: str = msgspec.field(name="made_at")
    migrations: list[str]
    secret_key_digest: str = msgspec.field(name="key_digest")
    secret_key: str | None = msgspec.field(name="key")
    """The secret key, if it is stored in the home directory and not in the environment."""
    files: dict[str, str] = {}
    """Each stored file's SHA-256, by name."""
    missing_files: list[str] = msgspec.field(name="lost", default=[])
    """Files that a row references and the storage lacks."""
    expired_files: list[str] = []
    """Uncharged uploads that were deleted after the snapshot and before they were copied."""


class _StaleSnapshotError(Exception):
    """A file other than an upload was deleted after the snapshot and before it was copied."""


def create_backup(path: Path) -> BackupManifest:
    """Write a backup to the new file `path`, and return its manifest. The schema may be an older one."""
    if path.exists():
        raise ConflictError(f"{path} exists already. Name a new file.")
    reject_newer_schema(migrations := get_applied_migrations())
    if not migrations:
        raise ServiceError(
            f"There is no site to back up. "
            f"Is EASG_HOME ({settings.HOME_DIRECTORY}) or EASG_DATABASE_URL right?"
        )
    while True:
        try:
            with (
                open_atomic(path, mode=0o600) as file,
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                return _write_archive(archive)
        except _StaleSnapshotError:
            continue


def _write_archive(archive: zipfile.ZipFile) -> BackupManifest:
    secret_key = settings.SECRET_KEY if get_secret_key_path() else None
    manifest = BackupManifest(
        version("easg-leaderboard"),
        timezone.now().isoformat(),
        get_applied_migrations(),
        _compute_secret_key_digest(),
        secret_key,
    )
    models = tables.get_database_models()
    with tables.open_read_snapshot():
        file_names = get_referenced_files(models.values())
        tables.dump_tables(models, lambda label: archive.open(f"tables/{label}.jsonl", "w", force_zip64=True))
    # Stored files are immutable, so they match the snapshot.
    for name in sorted(file_names):
        try:
            stored_file = default_storage.open(name)
        except FileNotFoundError:
            manifest.missing_files.append(name)
            continue
        with stored_file, archive.open(f"files/{name}", "w", force_zip64=True) as member:
            manifest.files[name] = compute_sha256(stored_file)
            copyfileobj(stored_file, member)
    if manifest.missing_files:
        deleted_names = set(manifest.missing_files) - get_referenced_files(models.values())
        # Any team can cause uploads to be deleted, so those must not restart the backup.
        if not all(name.startswith("submissions/") for name in deleted_names):
            raise _StaleSnapshotError
        manifest.expired_files = sorted(deleted_names)
        manifest.missing_files = sorted(set(manifest.missing_files) - deleted_names)
    archive.writestr(MANIFEST_FILENAME, msgspec.json.encode(manifest))
    return manifest


def restore_backup(path: Path) -> BackupManifest:
    """Restore the backup at `path` into an unused site, and return its manifest.

    An older backup is migrated. On failure the rows are unchanged, and the restore can be repeated.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return _restore_archive(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, msgspec.DecodeError) as error:
        raise ServiceError(f"{path} is not a whole backup of this site: {error}.") from None


def has_matching_secret_key(manifest: BackupManifest) -> bool:
    """Return whether this site has the secret key of the site that wrote `manifest`."""
    return manifest.secret_key_digest == _compute_secret_key_digest()


def _restore_archive(archive: zipfile.ZipFile) -> BackupManifest:
    with _open_archive_member(archive, MANIFEST_FILENAME) as member:
        manifest = msgspec.json.decode(member.read(), type=BackupManifest)
    reject_newer_schema(get_applied_migrations())
    reject_newer_schema(manifest.migrations, f"The backup (version {manifest.version})")
    _require_unused_site()
    with _use_secret_key(manifest), _open_current_tables(archive, manifest) as open_table:
        upgrade_database()
        for name, sha256 in manifest.files.items():
            _restore_file(archive, name, sha256)
        with transaction.atomic():
            models = tables.get_database_models()
            replaced_names = get_referenced_files(models.values())
            tables.load_tables(models, open_table)
            schedule_file_deletion(replaced_names - get_referenced_files(models.values()))
            expired_submissions = Submission.objects.filter(file__in=manifest.expired_files)
            expired_submissions.filter(status__in=PENDING_STATUSES).update(
                status=Status.CANCELLED, finished_at=timezone.now(), lease=None, lease_expires_at=None
            )
            expired_submissions.update(file="")
            for board in Board.objects.all():
                board.lock_and_bump_revision()
    if manifest.secret_key and (secret_key_path := get_secret_key_path()):
        with open_atomic(secret_key_path, mode=0o600) as file:
            file.write(manifest.secret_key.encode())
        settings.SECRET_KEY = manifest.secret_key
    return manifest


@contextmanager
def _use_secret_key(manifest: BackupManifest) -> Iterator[None]:
    """Data migrations compute HMACs, which must use the key that the restored site will have."""
    site_key = settings.SECRET_KEY
    if manifest.secret_key and get_secret_key_path():
        settings.SECRET_KEY = manifest.secret_key
    try:
        yield
    finally:
        settings.SECRET_KEY = site_key


def _open_current_tables(
    archive: zipfile.ZipFile, manifest: BackupManifest
) -> AbstractContextManager[tables.TableOpener]:
    def open_table(label: str) -> IO[bytes]:
        return _open_archive_member(archive, f"tables/{label}.jsonl")

    if set(manifest.migrations) == list_available_migrations():
        return nullcontext(open_table)
    return migrate_tables(manifest.migrations, open_table)


def _require_unused_site() -> None:
    """Allows what a first start creates: the sample, its baseline submissions and the demo account."""
    models = tables.get_database_models()
    initial_row_filters: dict[type[Model], Q] = {
        DatasetVersion: Q(kind=DatasetVersion.Kind.SAMPLE),
        Submission: Q(reference=True),
        User: Q(email=DEMO_EMAIL),
        Project: Q(pk__in=()),
    }
    # The database may have an older schema, or no tables yet.
    if any(
        models[label]._base_manager.exclude(row_filter).exists()
        for model, row_filter in initial_row_filters.items()
        if (label := model._meta.label_lower) in models
    ):
        raise ConflictError(
            "This site has accounts, entries, annotation projects or real data, "
            "which a restore would destroy. Restore into a new EASG_HOME or an empty database."
        )


def _restore_file(archive: zipfile.ZipFile, name: str, sha256: str) -> None:
    if default_storage.exists(name) and _compute_stored_checksum(name) == sha256:
        return
    default_storage.delete(name)
    with _open_archive_member(archive, f"files/{name}") as member:
        default_storage.save(name, File(member))
    if _compute_stored_checksum(name) != sha256:
        raise zipfile.BadZipFile(f"the checksum of {name} is wrong")


def _compute_stored_checksum(name: str) -> str:
    with default_storage.open(name) as file:
        return compute_sha256(file)


def _open_archive_member(archive: zipfile.ZipFile, name: str) -> IO[Any]:
    try:
        return archive.open(name)
    except KeyError:
        raise zipfile.BadZipFile(f"it has no {name}") from None


def _compute_secret_key_digest() -> str:
    return hashlib.sha256(settings.SECRET_KEY.encode()).hexdigest()
