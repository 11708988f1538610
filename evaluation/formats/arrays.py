"""A file of named arrays, which are decoded on demand."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import limits
from .error_collector import build_fatal_error
from .message_formatting import escape_and_truncate_text, format_quoted_list, quote_text


class ArrayFile(ABC):
    save_hint: ClassVar[str]
    """The code that writes a valid file of this type."""

    def __init__(self, named_entries: Iterable[tuple[str, Any]]) -> None:
        self._entries: dict[str, Any] = {}
        for name, entry in named_entries:
            if name.lower() in self._entries:
                raise build_fatal_error(
                    f"The file holds two arrays named {quote_text(name.lower())}.", "Keep one of them."
                )
            self._entries[name.lower()] = entry
        self.declared_metadata = {
            name: set(self.read_strings(name, 1) if name in self else ()) for name in ("track", "split")
        }

    @abstractmethod
    def _decode_array(self, name: str, entry: Any) -> NDArray[Any]: ...

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def get_ids(self) -> list[str]:
        """Return the sample ids in the array `ids`. Raises InvalidSubmissionError."""
        if "ids" not in self and "keys" in self:
            raise build_fatal_error(
                "The file is an export from the authors' code, with its slots in their order.",
                "Convert it with `easg convert authors FILE`.",
            )
        return self.read_strings("ids")

    def read_array(self, name: str) -> NDArray[Any]:
        """Return the array `name`, which may be read-only. Raises InvalidSubmissionError."""
        if name not in self:
            raise build_fatal_error(
                f'The array "{name}" is missing; the file holds {format_quoted_list(self._entries)}.',
                self.save_hint,
                name,
            )
        return self._decode_array(name, self._entries[name])

    def read_strings(
        self, name: str, max_count: int = limits.MAX_VALUE_COUNT // limits.VALUES_PER_CONTAINER
    ) -> list[str]:
        """Return the array `name` as at most `max_count` strings. Raises InvalidSubmissionError."""
        array = self.read_array(name)
        fix = self._format_text_hint(name)
        if array.dtype.kind not in "SU" and array.size:
            raise build_fatal_error(f'"{name}" holds numbers rather than text.', fix, name)
        if array.size > max_count or array.dtype.itemsize > 4 * limits.MAX_ID_LENGTH:
            limit = f"{max_count:,} texts of {limits.MAX_ID_LENGTH} characters"
            raise build_fatal_error(
                f'"{name}" is past the limit of {limit}.', "Save one for each sample.", name
            )
        native_array = array.ravel().astype(array.dtype.newbyteorder("="))
        try:
            texts: list[str] = native_array.astype(np.dtypes.StringDType()).tolist()
        except (TypeError, UnicodeError):
            raise build_fatal_error(f'"{name}" is not valid UTF-8 or Unicode text.', fix, name) from None
        return texts

    def read_boolean(self, name: str) -> bool:
        """Return the scalar array `name` as a bool, or False if it is absent."""
        if name not in self:
            return False
        array = self.read_array(name)
        if array.size != 1 or array.dtype.kind not in "biuf" or array.item() not in (0, 1):
            raise build_fatal_error(
                f'"{name}" is not true or false.', f"Save {name}=True, or leave it out.", name
            )
        return bool(array.item())

    def _format_text_hint(self, name: str) -> str:
        return self.save_hint


def check_declared_shape(name: str, shape: Sequence[int], item_size: int, fix: str) -> None:
    """Raise InvalidSubmissionError with `fix` if the array `name` exceeds the limits.

    It declares `shape`, and `item_size` bytes per element.
    """
    if len(shape) > 4 or math.prod(abs(size) or 1 for size in shape) > limits.MAX_UPLOAD_BYTES // item_size:
        raise build_fatal_error(
            f'"{name}" declares the shape {escape_and_truncate_text(str(list(shape)))}, which is past the '
            f"limit of 4 dimensions and {limits.MAX_UPLOAD_BYTES / limits.BYTES_PER_MEGABYTE:g} MB.",
            fix,
            name,
        )


def require_numeric_dtype(array: NDArray[Any], name: str) -> None:
    """Raise InvalidSubmissionError unless `array`, saved as `name`, has integers or floats."""
    if array.dtype.kind not in "iuf":
        raise build_fatal_error(f'"{name}" does not hold numbers.', "Save it with a numeric dtype.", name)
