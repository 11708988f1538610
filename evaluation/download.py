"""Downloads files atomically, with checksum verification and a progress bar."""

import hashlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .cache import open_atomic
from .errors import DataError

if TYPE_CHECKING:
    import httpx


def download_file(url: str, path: Path, sha256: str | None = None) -> None:
    """Download `url` to `path`, unless `path` exists and matches the optional `sha256`. Raises DataError."""
    if path.is_file() and (sha256 is None or compute_file_sha256(path) == sha256):
        return
    import httpx

    from .http_transport import EnvironmentProxyTransport

    print(f"Downloading {path.name}", file=sys.stderr)
    try:
        with (
            httpx.Client(transport=EnvironmentProxyTransport(), follow_redirects=True, timeout=30) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                raise DataError(f"Cannot download {url}: the server answered {response.status_code}.")
            save_response(response, path, sha256)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DataError(
            f"Cannot download {url}: {str(error).rstrip('.') or type(error).__name__}. "
            "Check the connection and try again; finished files are kept."
        ) from error


def save_response(response: "httpx.Response", path: Path, sha256: str | None) -> None:
    """Write the streamed `response` to `path` atomically. Raises DataError if it does not match `sha256`."""
    from tqdm import tqdm

    digest = hashlib.sha256()
    size_bytes = int(response.headers.get("Content-Length", 0))
    with (
        open_atomic(path) as file,
        tqdm(
            desc=path.name, total=size_bytes, unit="B", unit_scale=True, leave=False, disable=None
        ) as progress_bar,
    ):
        for chunk in response.iter_bytes():
            file.write(chunk)
            digest.update(chunk)
            progress_bar.update(response.num_bytes_downloaded - progress_bar.n)
        if sha256 and digest.hexdigest() != sha256:
            raise DataError(
                f"{path.name} arrived with the wrong checksum, so it was not kept. "
                "A proxy or a sign-in page may have answered in its place. Try again."
            )


def compute_file_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
