"""Extracts predictions from gzip, zip and tar archives. The file type is detected from the content."""

import copy
import io
import re
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from ..errors import InvalidSubmissionError
from . import limits, unsupported_files
from .error_collector import build_fatal_error
from .message_formatting import escape_and_truncate_text, format_quoted_list, quote_text

_IGNORED_MEMBER_PATTERN = re.compile(
    r"(^|/)(__macosx/|~\$|\.[^./]|(readme|licen[cs]e|thumbs\.db|desktop\.ini)[^/]*$)", re.I
)
_PREDICTION_FILE_SUFFIXES = (
    ".json",
    ".jsonl",
    ".ndjson",
    ".npz",
    ".csv",
    ".tsv",
    ".xlsx",
    ".parquet",
    ".safetensors",
    ".gz",
    ".tgz",
    ".tar",
    ".zip",
)
_CORRUPT_ARCHIVE_ERRORS: tuple[Any, ...] = (
    *(zipfile.BadZipFile, tarfile.TarError, isal_zlib.error, struct.error, OSError, EOFError),
    *(ValueError, LookupError, OverflowError, NotImplementedError, RecursionError),
)
"""The exceptions that the archive libraries raise on corrupt input."""
_SINGLE_FILE_HINT = "Put all predictions in one file, and upload only that."


@dataclass(frozen=True)
class ArchiveMember:
    """A file in an archive. `read` decompresses it."""

    name: str
    size_bytes: int
    read: Callable[[], bytes]


class PayloadType(Enum):
    TEXT = auto()
    NPZ = auto()
    SAFETENSORS = auto()
    PARQUET = auto()
    WORKBOOK = auto()


@dataclass(frozen=True)
class Payload:
    """The innermost file of an upload. An .npz or a workbook has `members`."""

    type: PayloadType
    data: bytes
    members: Sequence[ArchiveMember] = ()


def extract_payload(file: BinaryIO, warnings: list[str]) -> Payload:
    """Return the payload of `file`, without enclosing archives. Appends to `warnings`."""
    data = _read_upload(file)
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        # A 64-bit header length and a JSON header. The length can equal any other signature.
        if data[4:9] == b"\0\0\0\0{":
            return Payload(PayloadType.SAFETENSORS, data)
        if data.startswith(b"PAR1"):
            return Payload(PayloadType.PARQUET, data)
        if data.startswith(b"\x1f\x8b"):
            with _translate_archive_errors("gzip file"):
                data = igzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_UPLOAD_BYTES + 1)
            _check_size(len(data), "unpacks to")
            continue
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            members = _list_zip_members(data)
        elif data[257:263] in (b"ustar\0", b"ustar "):
            members = _list_tar_members(data)
        else:
            unsupported_files.reject_unsupported_file(data)
            return Payload(PayloadType.TEXT, data)
        _check_size(sum(member.size_bytes for member in members), "unpacks to")
        if any(member.name == "xl/workbook.xml" for member in members):
            return Payload(PayloadType.WORKBOOK, data, members)
        unsupported_files.reject_unsupported_archive([member.name for member in members])
        selection = _select_prediction_members(members, warnings)
        if isinstance(selection, list):
            return Payload(PayloadType.NPZ, data, selection)
        data = selection.read()
    raise build_fatal_error(
        f"The file has more than {limits.MAX_ARCHIVE_DEPTH} archives inside one another.",
        "Upload the prediction file itself, or compress it once.",
    )


def _read_upload(file: BinaryIO) -> bytes:
    size_bytes = limits.MAX_UPLOAD_BYTES + 1
    if file.seekable():
        file.seek(0, io.SEEK_END)
        size_bytes = file.tell()
        _check_size(size_bytes, "is")
        file.seek(0)
    data = file.read(size_bytes)
    _check_size(len(data), "is")
    return data


def _check_size(size_bytes: int, verb: str) -> None:
    if size_bytes > limits.MAX_UPLOAD_BYTES:
        max_megabytes = limits.MAX_UPLOAD_BYTES / limits.BYTES_PER_MEGABYTE
        raise build_fatal_error(
            f"The file {verb} more than the limit of {max_megabytes:g} MB.",
            "Leave out everything but the predictions, and save scores as float32 in an .npz.",
        )


def _check_member_count(member_count: int) -> None:
    if member_count > limits.MAX_ARCHIVE_MEMBERS:
        raise build_fatal_error(
            f"The archive has more than {limits.MAX_ARCHIVE_MEMBERS} members.", _SINGLE_FILE_HINT
        )


def _select_prediction_members(
    all_members: list[ArchiveMember], warnings: list[str]
) -> ArchiveMember | list[ArchiveMember]:
    members = [member for member in all_members if not _IGNORED_MEMBER_PATTERN.search(member.name)]
    npy_members = [member for member in members if member.name.lower().endswith(".npy")]
    prediction_members = [
        member for member in members if member.name.lower().endswith(_PREDICTION_FILE_SUFFIXES)
    ]
    if npy_members and not prediction_members:
        return npy_members
    candidates = npy_members + prediction_members or members
    if not candidates:
        raise build_fatal_error(
            f"The archive holds no prediction file; "
            f"it has {format_quoted_list(member.name for member in all_members)}.",
            "Upload the file itself, or add it outside any hidden directory.",
        )
    if len(candidates) > 1:
        names = format_quoted_list(member.name for member in candidates)
        raise build_fatal_error(
            f"The archive holds several files that could be the predictions: {names}.", _SINGLE_FILE_HINT
        )
    if ignored_names := [member.name for member in members if member is not candidates[0]]:
        warnings.append(
            f"Read {quote_text(candidates[0].name)} from the archive, "
            f"and ignored {format_quoted_list(ignored_names)}."
        )
    return candidates[0]


@contextmanager
def _translate_archive_errors(archive_type: str) -> Iterator[None]:
    try:
        yield
    except _CORRUPT_ARCHIVE_ERRORS as error:
        raise _build_corrupt_archive_error(archive_type, str(error)) from error


@contextmanager
def translate_library_errors(file_type: str) -> Iterator[None]:
    """Raise any error of the library that parses a `file_type` as an InvalidSubmissionError."""
    try:
        yield
    except InvalidSubmissionError:
        raise
    except Exception as error:  # The libraries do not document what they raise on corrupt input.
        raise _build_corrupt_archive_error(file_type, str(error)) from error


def _build_corrupt_archive_error(archive_type: str, cause: str) -> InvalidSubmissionError:
    return build_fatal_error(
        f"The {archive_type} is truncated or damaged ({escape_and_truncate_text(cause)}).",
        "Save it again, and let writing finish before you upload it.",
    )


def _list_zip_members(data: bytes) -> list[ArchiveMember]:
    # ZipFile parses the entire central directory, regardless of the declared member count.
    _check_member_count(data.count(b"PK\x01\x02"))
    with _translate_archive_errors("zip or .npz file"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    return [
        ArchiveMember(name, info.file_size, partial(_read_zip_member, archive, info))
        for info in archive.infolist()
        if not (name := info.filename.replace("\\", "/")).endswith("/")
    ]


def _read_zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & 1:
        raise build_fatal_error("The zip file is password-protected.", "Zip it again without a password.")
    # zipfile does not bound the output size of the other compression methods.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise build_fatal_error(
            "The zip file uses a compression method other than Deflate.",
            "Zip it again with the default method, or upload the prediction file itself.",
        )
    # Read the compressed bytes: ISA-L inflates them in half of zlib's time, with fewer copies.
    stored_info = copy.copy(info)
    stored_info.compress_type, stored_info.file_size = zipfile.ZIP_STORED, info.compress_size
    del stored_info.CRC
    with _translate_archive_errors("zip or .npz file"), archive.open(stored_info) as file:
        data = file.read()
        if info.compress_type == zipfile.ZIP_DEFLATED:
            data = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS).decompress(data, info.file_size + 1)
    if len(data) != info.file_size or isal_zlib.crc32(data) != info.CRC:
        raise _build_corrupt_archive_error("zip or .npz file", f"{info.filename} fails its checksum")
    return data


class _BoundedTarHeaderReader(io.BytesIO):
    """Limits the bytes read while listing a tar, because tarfile parses unbounded extended headers."""

    remaining_bytes = limits.MAX_ARCHIVE_MEMBERS * 8 * tarfile.BLOCKSIZE

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= min(self.remaining_bytes, 16 * tarfile.BLOCKSIZE):
            raise ValueError("its headers are too long")
        self.remaining_bytes -= size
        return super().read(size)


def _list_tar_members(data: bytes) -> list[ArchiveMember]:
    with (
        _translate_archive_errors("tar file"),
        tarfile.open(fileobj=_BoundedTarHeaderReader(data), mode="r:") as archive,
    ):
        infos = list(islice(archive, limits.MAX_ARCHIVE_MEMBERS + 1))
    _check_member_count(len(infos))
    return [
        ArchiveMember(info.name, info.size, memoryview(data)[start : start + info.size].tobytes)
        for info in infos
        if info.isfile() and not info.issparse() and (start := info.offset_data) and info.size >= 0
    ]
