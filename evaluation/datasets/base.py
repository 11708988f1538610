"""The interface of a dataset. Code outside a dataset's package and its tracks depends on this alone."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec
from msgspec import Struct, structs

from ..errors import DataError
from ..vocabulary import Vocabulary
from .presentation import ClipExplorer, DatasetStatistics

SYNTHETIC_MARKER_FILENAME = "MADE-UP.txt"
"""Marks a source directory as synthetic. Its evaluation split is then SYNTHETIC_SPLIT."""
SYNTHETIC_SPLIT = "sample"


class ClipLike(Protocol):
    """The unit that splits are made of and that the bootstrap resamples."""

    @property
    def uid(self) -> str: ...
    @property
    def video_uid(self) -> str: ...
    @property
    def split(self) -> str: ...


class BaseDataset[ClipT: ClipLike](Struct, frozen=True):
    """Parsed annotations. `clips` are sorted by uid."""

    vocabulary: Vocabulary
    clips: tuple[ClipT, ...]
    is_synthetic: bool = msgspec.field(name="made_up", default=False)

    def select_split(self, name: str) -> Self:
        """Return a copy with only the clips of the split `name`. `trainval` is `train` and `val`."""
        split_names = ("train", "val") if name == "trainval" else (name,)
        return self.select_clips({clip.uid for clip in self.clips if clip.split in split_names})

    def select_clips(self, uids: Collection[str]) -> Self:
        """Return a copy with only the clips whose uid is in `uids`."""
        return structs.replace(self, clips=tuple(clip for clip in self.clips if clip.uid in uids))


AnyDataset = BaseDataset[Any]


@dataclass(frozen=True)
class Licence:
    """The licence that a user must confirm before the site serves the real data."""

    name: str
    """Completes "the … licence", as `Ego4D` does."""
    url: str
    """Where to obtain it."""
    restriction: str
    """Why the data is gated, as a clause without a full stop."""


@dataclass(frozen=True)
class Credit:
    """The attribution of a dataset's authors."""

    summary: str
    """One sentence, for the footer of every page."""
    urls_by_title: Mapping[str, str]
    bibtex: str


@dataclass(frozen=True, kw_only=True)
class DatasetSpec[DatasetT: AnyDataset](ABC):
    """A dataset's reader, download, licence and synthetic sample."""

    name: str
    """A slug. It is stored with imported data and licence confirmations, so it must not change."""
    title: str
    description: str
    licence: Licence
    credit: Credit
    training_restriction: str
    """What a model must not be trained on, as a sentence for a public board's rules."""
    dataset_type: type[DatasetT]
    source_paths: tuple[str, ...]
    """The required files of a source directory, relative to it."""
    source_hint: str
    """How to obtain those files, for the error message about a missing one."""
    explorer: ClipExplorer[Any] | None = None

    @abstractmethod
    def read_source(self, directory: Path) -> DatasetT:
        """Parse the source files in `directory` and return the dataset. Raises DataError."""

    @abstractmethod
    def write_synthetic_source(self, directory: Path, seed: int = 0, scale: int = 1) -> None:
        """Write synthetic source files and SYNTHETIC_MARKER_FILENAME to `directory`.

        `seed` determines their content, and `scale` multiplies the clip count.
        """

    @abstractmethod
    def compute_statistics(self, dataset: DatasetT) -> DatasetStatistics:
        """Return the aggregate counts of `dataset`. They are public, so they must not quote a sample."""

    def get_download_directory(self) -> Path | None:
        """Return the directory that `download_source` writes to, or None if there is no download."""
        return None

    def download_source(self) -> Path:
        """Download the missing source files and return their directory. Raises DataError."""
        raise DataError(f"{self.title} has no automatic download. {self.source_hint}")

    def read_hidden_clips(self, path: Path) -> Mapping[str, Any]:
        """Parse the new annotations in `path` and return them by clip uid. Each clip has a `video_uid`."""
        raise DataError(f"{self.title} does not support hidden splits.")

    def write_synthetic_hidden_clips(self, path: Path, seed: int, scale: int) -> None:
        """Write input for `read_hidden_clips` to `path`, if the dataset supports hidden splits."""
        return

    def list_source_files(self, directory: Path) -> list[Path]:
        """Return the files that `read_source(directory)` depends on. Raises DataError if one is missing."""
        missing_paths = [path for path in self.source_paths if not (directory / path).is_file()]
        if missing_paths:
            raise DataError(
                f"{directory} lacks {missing_paths[0]} ({len(missing_paths)} of {len(self.source_paths)} "
                f"files are missing). {self.source_hint}"
            )
        return [directory / path for path in self.source_paths]


AnyDatasetSpec = DatasetSpec[Any]


def is_synthetic_directory(directory: Path) -> bool:
    """Return whether `directory` holds synthetic source files."""
    return (directory / SYNTHETIC_MARKER_FILENAME).exists()
