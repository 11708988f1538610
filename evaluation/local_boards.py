"""Reads a board's local data on first use: from a download, from source files, or as a held-out fold."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import msgspec

from . import serialization
from .cache import get_cache_directory, open_atomic
from .datasets.base import (
    SYNTHETIC_MARKER_FILENAME,
    AnyDataset,
    DatasetSpec,
    is_synthetic_directory,
)
from .errors import DataError
from .held_out import HELD_OUT_SPLIT, build_held_out_dataset
from .task import Inputs, Task
from .tracks import TRACKS, build_task, get_dataset_tracks


class LocalBoard(Protocol):
    @property
    def track(self) -> str: ...
    @property
    def split(self) -> str: ...
    @property
    def fold(self) -> int | None: ...
    @property
    def sample_ids(self) -> list[str]: ...
    @property
    def inputs(self) -> Inputs[Any]: ...
    @property
    def task(self) -> Task[Any, Any]: ...
    @property
    def train_dataset(self) -> AnyDataset: ...


@dataclass
class DownloadedBoard:
    directory: Path
    fold: None = None

    @property
    def track(self) -> str:
        return self.directory.parent.name

    @property
    def split(self) -> str:
        return self.directory.name

    @property
    def sample_ids(self) -> list[str]:
        return self._read_file("inputs.json", serialization.decode_sample_ids)

    @cached_property
    def inputs(self) -> Inputs[Any]:
        return self._read_file("inputs.json", serialization.decode_inputs)

    @cached_property
    def task(self) -> Task[Any, Any]:
        if not (self.directory / "labels.json").is_file():
            raise DataError(
                f"{self.directory} has no labels.json. A hidden split is scored only by its server: check "
                "the file with `easg validate`, then `easg submit` it. For a public split, download again."
            )
        inputs = self.inputs
        return self._read_file("labels.json", lambda data: serialization.decode_labels(data, inputs))

    @cached_property
    def train_dataset(self) -> AnyDataset:
        spec: DatasetSpec[AnyDataset] = TRACKS[self.track].dataset
        return self._read_file("train.json", lambda data: serialization.decode_train_dataset(data, spec))

    def _read_file[T](self, name: str, decode: Callable[[bytes], T]) -> T:
        try:
            return decode((self.directory / name).read_bytes())
        except FileNotFoundError as error:
            raise DataError(f"{self.directory} has no {name}. Run `easg download` again.") from error
        except DataError as error:
            raise DataError(f"Cannot read {self.directory / name}. {error}") from error


@dataclass
class CachedSource:
    """A dataset's source files. Parsing takes a second, so the derived values are cached on disk."""

    spec: DatasetSpec[AnyDataset]
    directory: Path | None
    """None selects the synthetic sample."""

    def iter_boards(self) -> Iterator[LocalBoard]:
        is_synthetic = self.directory is None or is_synthetic_directory(self.directory)
        for track in get_dataset_tracks(self.spec):
            for split in track.get_board_splits(is_synthetic):
                yield _SourceBoard(track.name, split, self)

    @cached_property
    def dataset(self) -> AnyDataset:
        return self.load_or_build_value(
            self.spec.name,
            self._read_dataset,
            serialization.encode_dataset,
            partial(serialization.decode_dataset, spec=self.spec),
        )

    def load_or_build_value[T](
        self, name: str, build: Callable[[], T], encode: Callable[[T], bytes], decode: Callable[[bytes], T]
    ) -> T:
        """Return the cache entry `name` through `decode`, or call `build` and store it through `encode`."""
        directory_hash = hashlib.sha256(
            bytes(self.directory.resolve()) if self.directory else b""
        ).hexdigest()[:16]
        path = get_cache_directory() / "built" / directory_hash / name
        with suppress(OSError, DataError, msgspec.DecodeError):
            cached_bytes = path.read_bytes()
            if cached_bytes.startswith(self._fingerprint):
                return decode(cached_bytes.removeprefix(self._fingerprint))
        value = build()
        # Write errors are ignored, because the value can be rebuilt.
        with suppress(OSError), open_atomic(path, 0o600) as file:
            file.write(self._fingerprint + encode(value))
        return value

    @cached_property
    def _fingerprint(self) -> bytes:
        """A digest that changes when the source files or this package's code change."""
        paths = sorted(Path(__file__).parent.rglob("*.py"))
        if self.directory:
            paths += [
                *self.spec.list_source_files(self.directory),
                self.directory / SYNTHETIC_MARKER_FILENAME,
            ]
        stats = [path.stat() for path in paths if path.exists()]
        return hashlib.sha256(
            repr([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]).encode()
        ).digest()

    def _read_dataset(self) -> AnyDataset:
        from tempfile import TemporaryDirectory

        if self.directory:
            return self.spec.read_source(self.directory)
        with TemporaryDirectory() as directory:
            self.spec.write_synthetic_source(Path(directory))
            return self.spec.read_source(Path(directory))


@dataclass
class _SourceBoard:
    track: str
    split: str
    source: CachedSource
    fold: None = None

    @property
    def sample_ids(self) -> list[str]:
        def build_sample_ids() -> list[str]:
            return [sample.id for sample in self._build_task().inputs.samples]

        name = f"{self.track}.{self.split}.ids"
        return self.source.load_or_build_value(
            name, build_sample_ids, msgspec.json.encode, msgspec.json.decode
        )

    @property
    def inputs(self) -> Inputs[Any]:
        return self.task.inputs

    @cached_property
    def task(self) -> Task[Any, Any]:
        name = f"{self.track}.{self.split}"
        return self.source.load_or_build_value(
            name, self._build_task, serialization.encode_task, serialization.decode_task
        )

    @property
    def train_dataset(self) -> AnyDataset:
        return self.source.dataset.select_split("train")

    def _build_task(self) -> Task[Any, Any]:
        return build_task(TRACKS[self.track], self.source.dataset, self.split)


@dataclass
class HeldOutBoard:
    """One fold of train's videos. Its train data has the other folds."""

    track: str
    fold: int
    source: LocalBoard
    split: str = HELD_OUT_SPLIT

    @property
    def sample_ids(self) -> list[str]:
        """Empty if the fold has no samples, so that it does not prevent inferring another fold."""
        clips = self._dataset.select_split(self.split).clips
        return [sample.id for _, sample, _ in TRACKS[self.track].build_examples(clips, self.train_dataset)]

    @property
    def inputs(self) -> Inputs[Any]:
        return self.task.inputs

    @cached_property
    def task(self) -> Task[Any, Any]:
        dataset = self._dataset
        try:
            return build_task(TRACKS[self.track], dataset, self.split)
        except DataError as error:
            raise DataError(
                f"Fold {self.fold} has no samples of {self.track}. Choose another fold."
            ) from error

    @property
    def train_dataset(self) -> AnyDataset:
        return self._dataset.select_split("train")

    @cached_property
    def _dataset(self) -> AnyDataset:
        return build_held_out_dataset(self.source.train_dataset, self.fold)
