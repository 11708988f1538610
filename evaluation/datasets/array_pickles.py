"""Loads the pickles that datasets are published as, without executing code."""

import pickle
from typing import Any

import numpy as np

_NUMPY_CONSTRUCTORS = {("multiarray", "_reconstruct"), ("multiarray", "scalar"), ("numeric", "_frombuffer")}


class ArrayUnpickler(pickle.Unpickler):
    """Loads only containers and numpy arrays, because other pickles can execute code."""

    def find_class(self, module: str, name: str) -> Any:
        if module == "numpy" and name in ("ndarray", "dtype"):
            return getattr(np, name)
        package, _, submodule = module.rpartition(".")
        if package in ("numpy.core", "numpy._core") and (submodule, name) in _NUMPY_CONSTRUCTORS:
            return super().find_class(f"numpy._core.{submodule}", name)
        # Protocol 2 has no opcode for bytes, and calls these two instead.
        if (module, name) == ("_codecs", "encode"):
            return lambda text, encoding: str.encode(text, "latin-1")
        if (module, name) == ("__builtin__", "bytes"):
            return lambda: b""
        raise pickle.UnpicklingError(f"it needs {module}.{name}, and only numpy arrays are allowed")
