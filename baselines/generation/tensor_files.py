"""Reads untrusted tensor files without executing code from them.

A pickled tensor embeds its storage in torch's legacy format, which `torch.load(weights_only=True)` rejects
from torch 2.16. This module parses that format itself, under the restricted unpickler.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

LEGACY_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
LEGACY_PROTOCOL_VERSION = 1001

_DTYPES_BY_STORAGE_CLASS = {
    "torch.DoubleStorage": torch.float64,
    "torch.FloatStorage": torch.float32,
    "torch.HalfStorage": torch.float16,
    "torch.BFloat16Storage": torch.bfloat16,
    "torch.LongStorage": torch.int64,
    "torch.IntStorage": torch.int32,
    "torch.ShortStorage": torch.int16,
    "torch.CharStorage": torch.int8,
    "torch.ByteStorage": torch.uint8,
    "torch.BoolStorage": torch.bool,
}


class TensorUnpickler(pickle.Unpickler):
    """Loads only containers and tensors, because any other global could execute code.

    A storage is represented by a one-dimensional CPU tensor.
    """

    def find_class(self, module: str, name: str) -> Any:
        allowed_globals = {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": _rebuild_tensor,
            # torch's implementation would unpickle the nested bytes without restrictions.
            "torch.storage._load_from_bytes": _load_legacy_bytes,
            **_DTYPES_BY_STORAGE_CLASS,
        }
        if f"{module}.{name}" not in allowed_globals:
            raise pickle.UnpicklingError(f"it references {module}.{name}, but only tensors are allowed")
        return allowed_globals[f"{module}.{name}"]


class _LegacyPayloadUnpickler(TensorUnpickler):
    """Allocates the storages that the payload references. Their bytes follow it in the file."""

    def __init__(self, file: io.BytesIO, max_byte_count: int) -> None:
        super().__init__(file)
        self.storages_by_key: dict[str, Tensor] = {}
        self._remaining_byte_count = max_byte_count

    def persistent_load(self, persistent_id: Any) -> Tensor:
        match persistent_id:
            case ("storage", torch.dtype() as dtype, str(key), _, int(element_count), None):
                if key not in self.storages_by_key:
                    byte_count = element_count * dtype.itemsize
                    if not 0 <= byte_count <= self._remaining_byte_count:
                        raise pickle.UnpicklingError(f"a storage of {byte_count:,} bytes exceeds the file")
                    self._remaining_byte_count -= byte_count
                    self.storages_by_key[key] = torch.empty(element_count, dtype=dtype)
                return self.storages_by_key[key]
        raise pickle.UnpicklingError("it has an unsupported persistent id; only tensors are allowed")


def load_tensor_file(path: Path) -> Any:
    """Return the containers and CPU tensors that `torch.save` wrote to `path`, in zip or legacy format."""
    if not zipfile.is_zipfile(path):
        return _load_legacy_bytes(path.read_bytes())
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        # torch's message recommends an unsafe load.
        raise pickle.UnpicklingError("it is corrupt or contains objects other than tensors") from error


def _load_legacy_bytes(data: bytes) -> Any:
    """Parse five pickles (magic number, version, system info, payload, storage keys), then the storages."""
    file = io.BytesIO(data)
    for expected in (LEGACY_MAGIC_NUMBER, LEGACY_PROTOCOL_VERSION):
        if TensorUnpickler(file).load() != expected:
            raise pickle.UnpicklingError("it does not have the header of saved tensors")
    TensorUnpickler(file).load()  # The system info is unused: storages are always little-endian.
    unpickler = _LegacyPayloadUnpickler(file, len(data))
    payload = unpickler.load()
    storage_keys = TensorUnpickler(file).load()
    if sorted(storage_keys) != sorted(unpickler.storages_by_key):
        raise pickle.UnpicklingError("its storage keys do not match its tensors")
    for key in storage_keys:
        storage = unpickler.storages_by_key[key]
        element_count = int.from_bytes(file.read(8), "little")
        byte_count = file.readinto(storage.view(torch.uint8).numpy().data)
        if (element_count, byte_count) != (len(storage), storage.nbytes):
            raise pickle.UnpicklingError(f"storage {key} is truncated or has the wrong length")
    return payload


def _rebuild_tensor(
    storage: Tensor, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_autograd_state: Any
) -> Tensor:
    """Return a view of `storage`. `as_strided` rejects a view that exceeds its bounds."""
    return torch.as_strided(storage, shape, strides, offset)
