"""The dataset registry. A new dataset is a package here and an item in `DATASETS`."""

from pathlib import Path

from .action_genome.spec import ACTION_GENOME
from .base import AnyDatasetSpec
from .ego4d_easg.spec import EGO4D_EASG

DATASETS: dict[str, AnyDatasetSpec] = {spec.name: spec for spec in (EGO4D_EASG, ACTION_GENOME)}

DEFAULT_DATASET: AnyDatasetSpec = EGO4D_EASG
"""Used by a command or URL that names neither a dataset nor a track."""


def detect_dataset(directory: Path) -> AnyDatasetSpec | None:
    """Return the dataset that has a source file in `directory`, or None."""
    return next(
        (
            spec
            for spec in DATASETS.values()
            if any((directory / path).exists() for path in spec.source_paths)
        ),
        None,
    )


def require_source_directory(directory: Path) -> AnyDatasetSpec:
    """Return the dataset whose source files are in `directory`. Raises DataError if a file is missing."""
    spec = detect_dataset(directory) or DEFAULT_DATASET
    spec.list_source_files(directory)
    return spec
