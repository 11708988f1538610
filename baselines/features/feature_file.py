"""The file that `easg features` adds rows to. It has the layout that `--features` reads."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from baselines.generation.features import FEATURE_FILE_NAMES
from baselines.method import MethodError
from evaluation.cache import open_atomic

FILE_NAME = "features.npz"


class FeatureRow(NamedTuple):
    fingerprint: str
    """Identifies the frames and boxes that the row was computed from."""
    clip: NDArray[np.float32]  # [3 * width]
    regions: NDArray[np.float32]  # [slots, width]


@dataclass(frozen=True)
class FeatureFile:
    """FILE_NAME in `directory`. All of its rows come from the backbone with `model_checksum`."""

    directory: Path
    model_description: str
    model_checksum: str

    @property
    def path(self) -> Path:
        return self.directory / FILE_NAME

    def read_rows(self) -> dict[str, FeatureRow]:
        """Return the rows by id. Raises MethodError if the directory has features of another origin."""
        for path in (*self.directory.glob("*.npz"), *map(self.directory.joinpath, FEATURE_FILE_NAMES)):
            if path != self.path and path.exists():
                raise MethodError(f"--features would mix the new features with {path}. Choose another --out.")
        if not self.path.exists():
            return {}
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if arrays["model_checksum"] != self.model_checksum:
                    raise MethodError(
                        f"{self.path} has features of {arrays['model']}, whose weights or image size differ "
                        f"from those of {self.model_description}. Use that model, or choose another --out."
                    )
                regions = np.split(arrays["regions"], np.cumsum(arrays["slots"])[:-1])
                columns = zip(arrays["fingerprints"].tolist(), arrays["clips"], regions, strict=True)
                return dict(zip(arrays["ids"].tolist(), map(FeatureRow._make, columns), strict=True))
        except (EOFError, zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
            raise MethodError(
                f"{self.path} is damaged, or was not written by `easg features`: {error}. "
                "Delete it, or choose another --out."
            ) from error

    def update_rows(self, rows_by_id: Mapping[str, FeatureRow]) -> None:
        """Add or replace `rows_by_id` atomically, retaining the rows that the file has now."""
        ids, rows = zip(*sorted((self.read_rows() | dict(rows_by_id)).items()), strict=True)
        with open_atomic(self.path) as file:
            np.savez(
                file,
                allow_pickle=False,
                ids=ids,
                slots=[len(row.regions) for row in rows],
                clips=np.stack([row.clip for row in rows]),
                regions=np.concatenate([row.regions for row in rows]),
                fingerprints=[row.fingerprint for row in rows],
                model=self.model_description,
                model_checksum=self.model_checksum,
            )
