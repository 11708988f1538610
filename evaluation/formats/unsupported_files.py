"""Detects unsupported file types by their signatures, without parsing them."""

import re
from collections.abc import Sequence

from .error_collector import build_fatal_error

SAVE_ARRAYS_HINT = (
    "Save plain arrays, calling .detach().float().cpu().numpy() on tensors first:\n"
    "ids = np.array(list(ids), dtype=str)\n"
    'np.savez("submission.npz", ids=ids, verbs=np.vstack(verbs), objects=np.vstack(objects), '
    "relations=np.vstack(relations))"
)
_SAVE_WITHOUT_PICKLE_HINT = (
    f"{SAVE_ARRAYS_HINT}\nOr, for guesses and summaries:\n"
    'with open("submission.json", "w") as file:\n'
    '    json.dump({"predictions": predictions}, file)'
)
_CODE_EXECUTION_REASON = "which is never loaded because it could run code"
_WORKBOOK_FILE_TYPE = (
    "a workbook that is password-protected or not in the .xlsx format",
    'Save the sheet as .xlsx without a password, or as CSV ("CSV UTF-8" in Excel).',
)
_TORCH_FILE_TYPE = (f"a torch.save file, {_CODE_EXECUTION_REASON}", _SAVE_WITHOUT_PICKLE_HINT)
_UNSUPPORTED_ARCHIVE_HINT = "Upload the prediction file itself, or wrap it in zip, gzip or tar.gz."
_UNSUPPORTED_FORMAT_HINT = "Save the predictions as JSON, .npz or CSV."

_FILE_TYPES_BY_SIGNATURE = {
    rb"\x80\x02\x8a\x0al\xfc\x9cF": _TORCH_FILE_TYPE,
    rb"\x80[\x02-\x05]|\([dl]p\d+\n|[}\]]q[\x00\x01]": (
        f"a pickle, {_CODE_EXECUTION_REASON}",
        _SAVE_WITHOUT_PICKLE_HINT,
    ),
    rb"\x93NUMPY": ("a single .npy array, without ids", SAVE_ARRAYS_HINT),
    rb"\xd0\xcf\x11\xe0": _WORKBOOK_FILE_TYPE,
    rb"7z\xbc\xaf": ("a 7z archive", _UNSUPPORTED_ARCHIVE_HINT),
    rb"Rar!\x1a": ("a RAR archive", _UNSUPPORTED_ARCHIVE_HINT),
    rb"BZh[1-9]": ("compressed with bzip2", _UNSUPPORTED_ARCHIVE_HINT),
    rb"\xfd7zXZ": ("compressed with xz", _UNSUPPORTED_ARCHIVE_HINT),
    rb"\x28\xb5\x2f\xfd": ("compressed with Zstandard", _UNSUPPORTED_ARCHIVE_HINT),
    rb"ARROW1": ("an Arrow or Feather table", _UNSUPPORTED_FORMAT_HINT),
    rb"\x89HDF": ("an HDF5 file", _UNSUPPORTED_FORMAT_HINT),
    rb"%PDF": ("a PDF document", _UNSUPPORTED_FORMAT_HINT),
    rb"(?i)<!doctype html|<html": ("a web page", "Download the raw file rather than the page that shows it."),
    rb"version https://git-lfs": ("a Git LFS pointer", "Run `git lfs pull`, and upload the file it fetches."),
}
_FILE_TYPES_BY_MEMBER_SUFFIX = {
    "/data.pkl": _TORCH_FILE_TYPE,
    "xl/workbook.bin": _WORKBOOK_FILE_TYPE,
    "META-INF/manifest.xml": _WORKBOOK_FILE_TYPE,
    "Index/Document.iwa": _WORKBOOK_FILE_TYPE,
}


def reject_unsupported_file(data: bytes) -> None:
    """Raise InvalidSubmissionError if `data` starts with the signature of an unsupported file type."""
    for signature, (file_type, fix) in _FILE_TYPES_BY_SIGNATURE.items():
        if re.match(signature, data[:32]):
            raise build_fatal_error(f"The file is {file_type}.", fix)


def reject_unsupported_archive(member_names: Sequence[str]) -> None:
    """Raise InvalidSubmissionError if `member_names` identify a torch.save file or a non-.xlsx workbook."""
    for suffix, (file_type, fix) in _FILE_TYPES_BY_MEMBER_SUFFIX.items():
        if any(name.endswith(suffix) for name in member_names):
            raise build_fatal_error(f"The file is {file_type}.", fix)
