"""Reads the arrays of an .npz on demand. Pickles are never loaded."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .archives import ArchiveMember
from .arrays import ArrayFile, check_declared_shape
from .error_collector import build_fatal_error
from .message_formatting import escape_and_truncate_text
from .unsupported_files import SAVE_ARRAYS_HINT

_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


class NpzArchive(ArrayFile):
    save_hint = SAVE_ARRAYS_HINT

    def __init__(self, members: Sequence[ArchiveMember]) -> None:
        super().__init__((PurePosixPath(member.name).stem, member) for member in members)

    def _format_text_hint(self, name: str) -> str:
        return f"Save the text itself: {name}=np.array({name}, dtype=str), as the board's inputs spell it."

    def _decode_array(self, name: str, entry: ArchiveMember) -> NDArray[Any]:
        data = entry.read()
        shape, fortran_order, dtype, data_offset = _read_npy_header(data, name)
        if dtype.hasobject:
            raise build_fatal_error(
                f'"{name}" is an object array, which is never loaded because it could run code.',
                SAVE_ARRAYS_HINT,
                name,
            )
        if dtype.kind not in "biufSU" or not dtype.itemsize:
            raise build_fatal_error(
                f'"{name}" has the type {escape_and_truncate_text(str(dtype))}.', SAVE_ARRAYS_HINT, name
            )
        check_declared_shape(name, shape, dtype.itemsize, SAVE_ARRAYS_HINT)
        if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != len(data) - data_offset:
            raise build_fatal_error(
                f'"{name}" declares the shape {list(shape)}, but its data is truncated or damaged.',
                "Save the file again.",
                name,
            )
        array = np.frombuffer(data, dtype, offset=data_offset)
        return array.reshape(tuple(map(int, shape)), order="F" if fortran_order else "C")


def _read_npy_header(data: bytes, name: str) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):  # about headers that Python 2 wrote
            shape, fortran_order, dtype = _HEADER_READERS[npy.read_magic(file)](file, max_header_size=1024)
    except Exception as error:  # The header is a Python literal, whose parsers raise many types.
        raise build_fatal_error(f'"{name}" is not a readable numpy array.', SAVE_ARRAYS_HINT, name) from error
    return shape, fortran_order, dtype, file.tell()
