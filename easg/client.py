"""A client for a leaderboard server's REST API. Boards and submissions are the decoded JSON objects."""

import io
import json
import os
import re
import time
import uuid
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import quote

import httpx
lazy from tqdm import tqdm

from easg.connection import Connection
from easg.credentials import resolve_server_and_token
from easg.errors import EasgError, InvalidFile, LimitReached, Refused, Unavailable, Unfinished
from easg.shadowing import import_evaluation_module, translate_errors

JsonObject = dict[str, Any]
SubmissionSource = str | os.PathLike[str] | tuple[str, bytes]
"""A path, or a (file name, content) pair."""

DEFAULT_METHOD_NAME = "Unnamed method"
"""Not derived from the file, whose name can identify the team of an anonymous submission."""
PENDING_STATUSES = ("queued", "running")
SUBMISSION_FIELDS = (
    *("public", "anonymous", "description", "paper_url", "code_url", "representation", "training_data"),
    *("reference", "provenance"),
)
MIN_POLL_INTERVAL_SECONDS, MAX_POLL_INTERVAL_SECONDS = 0.05, 5
_SAFE_FILE_NAME_PATTERN = re.compile(r"\w([\w .+()-]*[\w)])?")


class Client:
    """A session with the server at `url`, authenticated by `token` if one is given."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self._connection = Connection(url, token)
        self.url = self._connection.url

    @classmethod
    def configured(cls, url: str | None = None) -> Self:
        """Return a client for `url`, `$EASG_URL` or the last login, with that server's token."""
        return cls(*resolve_server_and_token(url))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._connection.close()

    def me(self) -> JsonObject:
        """Return the account that the token belongs to."""
        return self._get_json("me")

    def boards(self) -> list[JsonObject]:
        """Return the boards that are not archived."""
        return list(self._connection.request_json("GET", "boards/"))

    def board(self, track: str, split: str) -> JsonObject:
        """Return the board of `track` and `split`, with its rules, downloads and the team's quota."""
        return self._get_json("boards", track, split)

    def leaderboard(self, track: str, split: str, **filters: str | None) -> Iterator[JsonObject]:
        """Yield the ranked entries of `track` and `split`. `filters` are the API's query parameters."""
        return self._iter_paginated_results("boards", track, split, "leaderboard", **filters)

    def entries(self) -> Iterator[JsonObject]:
        """Yield the team's submissions, newest first."""
        return self._iter_paginated_results("submissions")

    def entry(self, id: str) -> JsonObject:
        """Return the submission `id`."""
        return self._get_json("submissions", id)

    def details(self, id: str) -> JsonObject:
        """Return the error analysis of the submission `id`."""
        return self._get_json("submissions", id, "details")

    def compare(self, a: str, b: str) -> JsonObject:
        """Return the paired comparison of the submissions with the ids `a` and `b`."""
        return self._get_json("submissions", a, "compare", b)

    def submit(
        self,
        track: str,
        split: str,
        file: SubmissionSource,
        *,
        method: str | None = None,
        key: str | None = None,
        **fields: Any,
    ) -> JsonObject:
        """Upload `file` under the name `method` (default: DEFAULT_METHOD_NAME), and return its submission.

        `fields` are among SUBMISSION_FIELDS. Every attempt sends the idempotency `key` (random by default),
        so a retry never creates a duplicate.
        """
        # The server rejects them too, but only after it has received the whole file.
        if unknown_fields := fields.keys() - SUBMISSION_FIELDS:
            raise EasgError(
                f"A submission has no field {min(unknown_fields)!r}. "
                f"Its fields are {', '.join(SUBMISSION_FIELDS)}."
            )
        idempotency_key = key or str(uuid.uuid4())
        if not re.fullmatch(r"[!-~]+", idempotency_key):
            raise EasgError("An idempotency key must contain only ASCII letters, digits and punctuation.")
        form_data = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in {"method": method or DEFAULT_METHOD_NAME, **fields}.items()
            if value is not None
        }
        file_name, stream = _open_submission_source(file)
        with stream:
            file_size = stream.seek(0, os.SEEK_END)
            max_size = self.board(track, split)["max_upload_bytes"]
            if file_size > max_size:
                raise InvalidFile(
                    f"{file_name} has {file_size:,} bytes and the server's maximum is {max_size:,}, so "
                    "nothing was sent. Save scores as float32 in an .npz, or include only the top-k labels."
                )
            with tqdm(
                desc="Uploading", total=file_size, unit="B", unit_scale=True, leave=False, disable=None
            ) as progress_bar:
                try:
                    submission: JsonObject = self._connection.request_json(
                        "POST",
                        _build_api_path("boards", track, split, "submissions"),
                        headers={"Idempotency-Key": idempotency_key},
                        data=form_data,
                        files={"file": (file_name, _ProgressReader(stream, progress_bar))},
                    )
                except Unavailable as error:
                    raise Unavailable(
                        f"{error}\nThe server may have received the file. To retry without creating a "
                        f"duplicate, use the key {idempotency_key}."
                    ) from error
        return submission

    def wait(self, id: str, timeout: float = 600) -> JsonObject:
        """Poll the submission `id`, also during an outage, and return it once it is not queued or running.

        Raises Unfinished after `timeout` seconds.
        """
        start_time = time.monotonic()
        while True:
            try:
                submission = self.entry(id)
                if submission["status"] not in PENDING_STATUSES:
                    return submission
                status_text = f"is still {submission['status']}"
            except (Unavailable, LimitReached) as error:
                status_text = f"cannot be checked ({error})"
            elapsed_seconds = time.monotonic() - start_time
            if elapsed_seconds >= timeout:
                raise Unfinished(
                    f"The submission {status_text} after the timeout of {timeout:g} s. "
                    f"It remains on the server: see `easg status {id}`."
                )
            poll_interval = min(MIN_POLL_INTERVAL_SECONDS + elapsed_seconds / 5, MAX_POLL_INTERVAL_SECONDS)
            time.sleep(min(poll_interval, timeout - elapsed_seconds))

    def download(self, track: str, split: str, folder: str | os.PathLike[str] = "easg-data") -> list[Path]:
        """Download the board's missing or changed files to `folder/track/split/`, and return their paths."""
        download_module = import_evaluation_module("download")
        downloaded_paths = []

        def save_response(response: httpx.Response, path: Path, sha256: str | None) -> None:
            if response.status_code != httpx.codes.NOT_MODIFIED:
                with translate_errors():
                    download_module.save_response(response, path, sha256)
                downloaded_paths.append(path)

        for remote_file in self.board(track, split)["downloads"]:
            path_segments = (track, split, remote_file["name"])
            if not all(map(_SAFE_FILE_NAME_PATTERN.fullmatch, path_segments)):
                raise Refused(f"The server lists a file with the unsafe path {'/'.join(path_segments)!r}.")
            path = Path(folder, *path_segments)
            local_sha256 = download_module.compute_file_sha256(path) if path.is_file() else None
            if local_sha256 is None or local_sha256 != remote_file["sha256"]:
                # The server's ETag is the checksum.
                headers = {"If-None-Match": f'"{local_sha256}"'} if local_sha256 else {}
                read_response = partial(save_response, path=path, sha256=remote_file["sha256"])
                self._connection.send_request("GET", remote_file["url"], read_response, headers)
        return downloaded_paths

    def _get_json(self, *segments: str, **query: Any) -> JsonObject:
        params = {name: value for name, value in query.items() if value is not None}
        body: JsonObject = self._connection.request_json("GET", _build_api_path(*segments), params=params)
        return body

    def _iter_paginated_results(self, *segments: str, **query: Any) -> Iterator[JsonObject]:
        for page_number in count(1):
            page = self._get_json(*segments, page=page_number, **query)
            yield from page["results"]
            if not page.get("next"):
                return


class _ProgressReader:
    """Sets `progress_bar` to the offset in `file` after each read. httpx rewinds it for each attempt."""

    def __init__(self, file: BinaryIO, progress_bar: Any) -> None:
        self._file, self._progress_bar = file, progress_bar
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int = -1) -> bytes:
        chunk = self._file.read(size)
        self._progress_bar.update(self.tell() - self._progress_bar.n)
        return chunk


def _open_submission_source(source: SubmissionSource) -> tuple[str, BinaryIO]:
    if isinstance(source, tuple):
        return source[0], io.BytesIO(source[1])
    path = Path(source).expanduser()
    file_name = os.fsencode(path.name).decode(errors="replace")
    # A pipe has no size and cannot be read again for a retry.
    return file_name, path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())


def _build_api_path(*segments: str) -> str:
    """Join `segments`, percent-encoding `/` and `.` to prevent path traversal."""
    return "".join(f"{quote(segment, safe='').replace('.', '%2E')}/" for segment in segments)
