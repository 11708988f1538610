"""Imports a dataset's public splits. A second import of the same files changes nothing."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from evaluation.datasets import DATASETS, require_source_directory
from evaluation.datasets.base import AnyDataset, AnyDatasetSpec, is_synthetic_directory
from evaluation.errors import DataError
from evaluation.serialization import encode_dataset
from evaluation.tracks import build_task, get_dataset_tracks
from evaluation.tracks.base import AnyTrack
from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.boards.models import Board, DatasetVersion, Edition
from leaderboard.boards.selectors import (
    get_all_boards,
    get_dataset_boards,
    get_public_dataset_version,
    load_dataset,
    load_task,
)
from leaderboard.core.files import compute_sha256, discard_unreferenced_files, store_bytes
from leaderboard.importer import editions
from leaderboard.importer.hidden_splits import load_key_rows
from leaderboard.importer.public_corrections import IncompatibleEntriesError, SubmissionCompatibilityCheck

DatasetKind = DatasetVersion.Kind


def ensure_data_imported() -> None:
    """Give imported datasets the boards of new tracks and protocol versions.

    A site without real data also gets the synthetic sample of each dataset that it lacks.
    """
    for spec in DATASETS.values():
        if version := get_public_dataset_version(spec):
            if _get_tracks_to_import(spec, version.checksum):
                _import_dataset(spec, load_dataset(version), version.checksum)
        elif not Board.objects.filter(kind=DatasetKind.REAL).exists():
            with TemporaryDirectory() as directory:
                spec.write_synthetic_source(Path(directory))
                import_source(Path(directory))


def import_source(directory: Path, *, invalidate_entries: bool = False, actor: User | None = None) -> bool:
    """Import the dataset whose source files are in `directory` for `actor`. Return whether the site changed.

    Raises DataError, also if stored submissions would become invalid and `invalidate_entries` is false.
    """
    spec = require_source_directory(directory)
    if is_synthetic_directory(directory) and _has_real_boards(spec):
        raise DataError(
            f"{directory} holds made-up data, and this site has the real data. Use another EASG_HOME."
        )
    checksum = _compute_source_checksum(spec.list_source_files(directory))
    if not _get_tracks_to_import(spec, checksum):
        return False
    return _import_dataset(
        spec, spec.read_source(directory), checksum, invalidate_entries=invalidate_entries, actor=actor
    )


def describe_import(has_changed: bool) -> str:
    """Return the sentence that reports `has_changed`, the result of `import_source`."""
    if has_changed:
        return "Imported. The first entries are queued."
    return "This data is imported already. Nothing changed."


def import_initial_source(directory: Path) -> bool:
    """Import `directory` at start-up, unless that would replace real data, revert an import or lose entries.

    Returns whether the site now serves the data in `directory`. Raises DataError.
    """
    spec = require_source_directory(directory)
    version = get_public_dataset_version(spec)
    checksum = _compute_source_checksum(spec.list_source_files(directory))
    if version and version.checksum != checksum:
        is_superseded = DatasetVersion.objects.filter(checksum=checksum).exists()
        if is_superseded or version.kind == DatasetKind.REAL:
            return False
    try:
        import_source(directory)
    except IncompatibleEntriesError:
        return False
    return True


def _compute_source_checksum(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(bytes.fromhex(compute_sha256(file)))
    return digest.hexdigest()


def _has_real_boards(spec: AnyDatasetSpec) -> bool:
    return get_dataset_boards(spec).filter(kind=DatasetKind.REAL).exists()


def _get_tracks_to_import(spec: AnyDatasetSpec, checksum: str) -> list[AnyTrack]:
    up_to_date_names = {board.track for board in editions.get_up_to_date_boards(checksum)}
    return [track for track in get_dataset_tracks(spec) if track.name not in up_to_date_names]


@discard_unreferenced_files()
def _import_dataset(
    spec: AnyDatasetSpec,
    dataset: AnyDataset,
    checksum: str,
    *,
    invalidate_entries: bool = False,
    actor: User | None = None,
) -> bool:
    _require_no_hidden_videos(dataset)
    tasks = [
        build_task(track, dataset, split)
        for track in _get_tracks_to_import(spec, checksum)
        for split in track.get_board_splits(dataset.is_synthetic)
    ]
    compatibility_check = SubmissionCompatibilityCheck([] if invalidate_entries else tasks, checksum)
    compatibility_check.require_compatible_submissions()
    public_editions = editions.prepare_editions(tasks, dataset)
    hidden_editions = [
        (edition.dataset, prepared_edition)
        for edition in _get_outdated_hidden_editions(spec)
        for prepared_edition in editions.prepare_editions([load_task(edition)], dataset)
    ]
    file_name = store_bytes("datasets", encode_dataset(dataset))
    kind = DatasetKind.SAMPLE if dataset.is_synthetic else DatasetKind.REAL
    with transaction.atomic():
        version, _ = DatasetVersion.objects.select_for_update().get_or_create(
            checksum=checksum, defaults={"dataset_name": spec.name, "kind": kind, "file": file_name}
        )
        if not _get_tracks_to_import(spec, checksum):  # A concurrent process has imported it.
            return False
        previous_version = get_public_dataset_version(spec)
        if kind == DatasetKind.REAL and not _has_real_boards(spec):
            # These are the sample's boards, and hidden splits that use the sample's vocabulary.
            get_dataset_boards(spec).update(archived=True)
        for prepared_edition in public_editions:
            editions.install_edition(version, prepared_edition)
        compatibility_check.require_compatible_submissions()  # Files uploaded during the import.
        for hidden_version, prepared_edition in hidden_editions:
            editions.install_edition(hidden_version, prepared_edition)
        for board in get_all_boards():  # Every cached page states whether the site has real data.
            board.lock_and_bump_revision()
        detail = log.format_changes({spec.name: previous_version}, {spec.name: version})
        log.record_event(actor, "imported data", version, detail)
    return True


def _get_outdated_hidden_editions(spec: AnyDatasetSpec) -> list[Edition]:
    """A revealed board keeps its protocol version, so that its final ranking does not change."""
    boards = get_dataset_boards(spec).filter(kind=DatasetKind.HIDDEN, revealed_at=None, archived=False)
    return [board.edition for board in boards if not board.has_current_protocol]


def _require_no_hidden_videos(dataset: AnyDataset) -> None:
    hidden_video_uids = {row.video_uid for row in load_key_rows(Board.objects.filter(archived=False))}
    if overlapping_uids := hidden_video_uids & {clip.video_uid for clip in dataset.clips}:
        raise DataError(
            f"{len(overlapping_uids)} of these videos, such as {min(overlapping_uids)}, "
            "are in a hidden split of this site. "
            "Importing them would publish its answers. Archive its boards first."
        )
