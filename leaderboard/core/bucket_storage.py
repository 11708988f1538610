"""S3-compatible storage. It has short timeouts and, like `DiskStorage`, raises OSError."""

import os
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from s3transfer.exceptions import RetriesExceededError, S3DownloadFailedError, S3ValidationError
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from leaderboard.core.disk_storage import PROBE_CONTENT, DiskStorage, generate_probe_name
from leaderboard.core.outages import StorageError, StorageUnavailableError

# boto3 lets the exceptions of s3transfer and urllib3 through. They share no base class with its own.
_TRANSFER_ERRORS = (BotoCoreError, HTTPError, RetriesExceededError, S3DownloadFailedError, S3ValidationError)
# Many S3-compatible servers reject the CRC32 headers that boto3 sends by default. Without them, the request
# signature covers the body's SHA-256.
_COMPATIBLE_CHECKSUM_CONFIG = Config(
    request_checksum_calculation="when_required", response_checksum_validation="when_required"
)


def _translate_boto_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call_method(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except ClientError as error:
            raise _get_error_type(error)(str(error)) from error
        except _TRANSFER_ERRORS as error:
            raise StorageUnavailableError(str(error)) from error
        except Boto3Error as error:
            raise StorageError(str(error)) from error

    return call_method


def _get_error_type(error: ClientError) -> type[OSError]:
    # A response to HEAD has no body, so its error code is the HTTP status.
    if error.response.get("Error", {}).get("Code") in ("404", "NoSuchKey"):
        return FileNotFoundError
    status_code = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return StorageUnavailableError if status_code >= 500 or status_code == 429 else StorageError


class BucketStorage(S3Storage):
    client_config = Config(connect_timeout=3, read_timeout=15, retries={"total_max_attempts": 2})
    max_memory_size = 16 << 20

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.endpoint_url:
            self.client_config = self.client_config.merge(_COMPATIBLE_CHECKSUM_CONFIG)
        self._undeletable_probe_key: str | None = None
        os.register_at_fork(after_in_child=self._reset_connections)

    def _reset_connections(self) -> None:
        self._bucket, self._connections = None, threading.local()

    @_translate_boto_errors
    def _open(self, name: str, mode: str = "rb") -> Any:
        file = super()._open(name, mode)
        # `seek` forces the download here. A network error in the parser would be reported as a corrupt file.
        file.seek(0)
        return file

    @_translate_boto_errors
    def verify_write_access(self) -> None:
        """Write a probe object and delete its version, so that a versioned bucket retains nothing.

        If the bucket forbids that deletion, later calls only list it. Raises OSError.
        """
        client = self.bucket.meta.client
        if self._undeletable_probe_key:
            client.list_objects(Bucket=self.bucket_name, Prefix=self._undeletable_probe_key, MaxKeys=1)
            return
        probe = {"Bucket": self.bucket_name, "Key": self._normalize_name(generate_probe_name())}
        version_id = client.put_object(**probe, Body=PROBE_CONTENT).get("VersionId")
        if version_id:
            try:
                client.delete_object(**probe, VersionId=version_id)
                return
            except ClientError as error:
                if _get_error_type(error) is StorageUnavailableError:
                    raise
        client.delete_object(**probe)
        self._undeletable_probe_key = probe["Key"] if version_id else None

    _save = _translate_boto_errors(S3Storage._save)
    delete = _translate_boto_errors(S3Storage.delete)
    exists = _translate_boto_errors(S3Storage.exists)
    listdir = _translate_boto_errors(S3Storage.listdir)
    size = _translate_boto_errors(S3Storage.size)
    get_modified_time = _translate_boto_errors(S3Storage.get_modified_time)
    url = DiskStorage.url
