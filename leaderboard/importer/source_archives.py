"""Extracts an uploaded zip file of a dataset's source directory."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation.datasets.base import AnyDatasetSpec
from evaluation.errors import DataError

MAX_EXTRACTED_BYTES = 4 << 30
MAX_MEMBER_COUNT = 10_000


@contextmanager
def extract_source_archive(path: Path, spec: AnyDatasetSpec) -> Iterator[Path]:
    """Yield the temporary source directory of `spec`, found at any depth of the zip file `path`."""
    with TemporaryDirectory() as directory:
        try:
            _extract_members(path, directory)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DataError(f"{path} is not a readable zip file: {error}") from error
        marker_path = Path(spec.source_paths[0])
        matches = list(Path(directory).rglob(str(marker_path)))
        if len(matches) != 1:
            raise DataError(
                f"{path} has {len(matches)} files named {marker_path}; expected one. {spec.source_hint}"
            )
        source_directory = matches[0].parents[len(marker_path.parts) - 1]
        try:
            yield source_directory
        except DataError as error:
            raise DataError(str(error).replace(str(source_directory), str(path))) from error


def _extract_members(path: Path, directory: str) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        size_bytes = sum(member.file_size for member in members)
        if len(members) > MAX_MEMBER_COUNT or size_bytes > MAX_EXTRACTED_BYTES:
            raise DataError(
                f"{path} has {len(members):,} files of {size_bytes:,} bytes; the maximum is "
                f"{MAX_MEMBER_COUNT:,} files and {MAX_EXTRACTED_BYTES:,} bytes. Zip only the annotations."
            )
        archive.extractall(directory)
