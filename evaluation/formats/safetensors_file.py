"""Reads a safetensors file. It has no string tensors, so ids and labels are in its metadata."""

import math
from typing import Any

import msgspec
import numpy as np
import safetensors
from numpy.typing import NDArray

from . import limits
from .archives import translate_library_errors
from .arrays import ArrayFile, check_declared_shape
from .error_collector import build_fatal_error, check_count_limit
from .message_formatting import escape_and_truncate_text, quote_text

_DTYPES = {"BOOL": "?", "BF16": "<u2"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}"
    for kind, sizes in (("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)))
    for size in sizes
}
_HEADER_OFFSET = 8


class SafetensorsFile(ArrayFile):
    save_hint = (
        "A safetensors file holds text only as metadata. Save float tensors, with the ids in their order:\n"
        'save_file({"verbs": verbs, "objects": objects, "relations": relations}, '
        '"submission.safetensors", metadata={"ids": json.dumps(ids)})'
    )

    def __init__(self, data: bytes) -> None:
        header_length = int.from_bytes(data[:_HEADER_OFFSET], "little")
        check_count_limit(header_length, limits.get_max_table_bytes() // 4, "bytes of safetensors header")
        with translate_library_errors("safetensors file"):
            header = msgspec.json.decode(
                data[_HEADER_OFFSET : _HEADER_OFFSET + header_length], type=dict[str, msgspec.Raw]
            )
            check_count_limit(len(header), limits.MAX_ARCHIVE_MEMBERS, "tensors")
            tensors = safetensors.deserialize(data)
            metadata = msgspec.json.decode(header.get("__metadata__", b"null")) or {}
        super().__init__([*tensors, *metadata.items()])

    def _decode_array(self, name: str, entry: str | dict[str, Any]) -> NDArray[Any]:
        if isinstance(entry, str):
            return _parse_metadata_value(name, entry)
        if entry["dtype"] not in _DTYPES:
            message = f'"{name}" has the type {escape_and_truncate_text(entry["dtype"])}.'
            raise build_fatal_error(message, "Convert it with .float() before saving.", name)
        dtype = np.dtype(_DTYPES[entry["dtype"]])
        is_bfloat16 = entry["dtype"] == "BF16"
        check_declared_shape(name, entry["shape"], 4 if is_bfloat16 else dtype.itemsize, self.save_hint)
        array = np.frombuffer(entry["data"], dtype, math.prod(entry["shape"])).reshape(entry["shape"])
        # A bfloat16 is the upper half of a float32.
        return np.asarray(array.astype(np.uint32) << 16).view(np.float32) if is_bfloat16 else array


def _parse_metadata_value(name: str, text: str) -> NDArray[Any]:
    """`text` is a boolean, a list in JSON or Python syntax, or strings joined by newlines or commas."""
    if text.lower() in ("true", "false", "1", "0"):
        return np.array(text.lower() in ("true", "1"))
    check_count_limit(
        text.count(",") + text.count("\n"), limits.MAX_VALUE_COUNT // limits.VALUES_PER_RECORD, "ids"
    )
    if not text.startswith("["):
        items = text.splitlines() if "\n" in text else text.split(",")
    else:
        try:
            items = msgspec.json.decode(text if '"' in text else text.replace("'", '"'), type=list[str])
        except msgspec.DecodeError:
            message = f'The metadata "{name}" is not a list of strings: {quote_text(text)}.'
            raise build_fatal_error(message, SafetensorsFile.save_hint, name) from None
    check_count_limit(max(map(len, items), default=0), limits.MAX_ID_LENGTH, f'characters in one of "{name}"')
    return np.array(items, dtype=str)
