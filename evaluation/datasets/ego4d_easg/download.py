"""Downloads the authors' annotation files, pinned to one commit and verified by checksum."""

import os
from pathlib import Path

from ...cache import get_cache_directory
from ...download import download_file
from .source import (
    DOWNSTREAM_PATH,
    NARRATIONS_PATH,
    PICKLE_PATHS,
    VOCABULARY_PATHS,
)

SOURCE_COMMIT = "323c22586eb393ec261f332061ca037c73e40fbe"
DEFAULT_SOURCE_URL = f"https://raw.githubusercontent.com/fpv-iplab/EASG/{SOURCE_COMMIT}"
CHECKSUMS = {
    VOCABULARY_PATHS[0]: "74dd9e6d5704d422406d47981950b43dec180c70319879579bb79aa1e123a1f0",
    VOCABULARY_PATHS[1]: "2db8b41dbbdaf3e5ee92cef58dbb2db008152afd34747ec5cf05f3dd052217fe",
    VOCABULARY_PATHS[2]: "199f9e5d831ed5d86519bd6dbeedcc522e6c7eaf74347b3f758a8287a33f6091",
    PICKLE_PATHS["train"]: "30833f9f14c9191be719a5d61615829ce003e2d733a9ce0fcbf848280436b0e1",
    PICKLE_PATHS["val"]: "dd63a5f335a5b9c80af5749de457b3574bf3ec477191949b46b5d62ba38cf89b",
    DOWNSTREAM_PATH: "e5607613dfb9bbc6936e776114c322bdc540dbe8a7004ddad3a856f1fd201761",
    NARRATIONS_PATH: "431227646be3619c1911bdb112ce25d2b966c6d7a42ea5f5a8dd50b4641bab05",
}


def get_source_cache_directory() -> Path:
    """Return the directory that `download_source` writes to. It may not exist yet."""
    return get_cache_directory() / "source" / SOURCE_COMMIT


def download_source() -> Path:
    """Download the source files that are missing or corrupt, and return their directory."""
    directory, base_url = (
        get_source_cache_directory(),
        (os.environ.get("EASG_SOURCE_URL") or DEFAULT_SOURCE_URL).rstrip("/"),
    )
    for relative_path, sha256 in CHECKSUMS.items():
        download_file(f"{base_url}/{relative_path}", directory / relative_path, sha256)
    return directory
