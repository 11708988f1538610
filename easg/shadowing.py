"""Imports this project's packages when a user's `evaluation.py` or `baselines/` shadows their names."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from easg.errors import InvalidFile, MissingData, MissingExtra

INSTALL_DIRECTORY = Path(__file__).parent.parent
BUNDLED_PACKAGE_NAMES = ("evaluation", "baselines", "leaderboard")


class _BundledPackageFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(INSTALL_DIRECTORY)]) if name in BUNDLED_PACKAGE_NAMES else None


def prioritize_bundled_packages() -> None:
    """Resolve BUNDLED_PACKAGE_NAMES in INSTALL_DIRECTORY, regardless of `sys.path`.

    This affects the whole process, so only the command may call it.
    """
    sys.meta_path.insert(0, _BundledPackageFinder)


def import_evaluation_module(name: str) -> Any:
    """Return the module `evaluation.<name>` for the Python API, without binding the name `evaluation`."""
    return importlib.import_module(f"{_get_evaluation_package_name()}.{name}")


@contextmanager
def translate_errors() -> Iterator[None]:
    """Re-raise `evaluation.errors` exceptions as `easg.errors`, whose classes do not depend on the alias."""
    errors = import_evaluation_module("errors")
    try:
        yield
    except errors.InvalidSubmissionError as error:
        raise InvalidFile(str(error)) from None
    except errors.DataError as error:
        raise MissingData(str(error)) from None
    except errors.MissingExtraError as error:
        raise MissingExtra(str(error)) from None


@cache
def _get_evaluation_package_name() -> str:
    """Return `evaluation` if the bundled package is already imported under that name, or else its alias."""
    module_path = getattr(sys.modules.get("evaluation"), "__file__", None)
    bundled_path = INSTALL_DIRECTORY / "evaluation" / "__init__.py"
    is_bundled = module_path and Path(module_path).resolve() == bundled_path.resolve()
    return "evaluation" if is_bundled else "easg.renamed"
