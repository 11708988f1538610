"""Temporary PostgreSQL, Redis, S3 and Caddy servers on loopback, which a test may stop or kill."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.live.processes import ManagedProcess, find_free_port


def find_program(name, *extra_directories):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, extra_directories)]))
    return path or pytest.skip(f"needs {name} on PATH")


class PostgresServer:
    def __init__(self, directory, log_path):
        self.psycopg = pytest.importorskip("psycopg")
        initdb = Path(find_program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve()
        self.binary_directory = initdb.parent
        options = {"cwd": directory, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL does not run as root
            shutil.chown(directory, "nobody")
            options["user"] = "nobody"
        initdb_command = [initdb, "-D", directory, "-U", "easg", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb_command, check=True, capture_output=True, **options)
        self.port = find_free_port()
        listen_arguments = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.managed_process = ManagedProcess(
            [initdb.with_name("postgres"), "-D", directory, "-F", *listen_arguments], log_path, **options
        )
        self.url = f"postgres://easg@127.0.0.1:{self.port}/postgres"

    def wait_until_ready(self):
        def is_reachable():
            with suppress(self.psycopg.OperationalError), self.psycopg.connect(self.url):
                return True

        self.managed_process.wait_until(is_reachable)

    def stop_immediately(self):
        self.managed_process.stop(signal.SIGQUIT)

    def start(self):
        self.managed_process.start()
        self.wait_until_ready()


@contextmanager
def run_postgres(log_directory):
    # Not under pytest's directory, which the user `nobody` cannot access.
    with tempfile.TemporaryDirectory(prefix="easg-postgres-") as directory:
        server = PostgresServer(directory, log_directory / "postgres.log")
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.stop_immediately()


class RedisServer:
    def __init__(self, directory):
        self.redis, port = pytest.importorskip("redis"), find_free_port()
        command = [find_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self.managed_process = ManagedProcess(command, directory / "redis.log", cwd=directory)
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = self.redis.Redis.from_url(self.url)

    def wait_until_ready(self):
        def is_reachable():
            with suppress(self.redis.ConnectionError):
                return self.client.ping()

        self.managed_process.wait_until(is_reachable)


@contextmanager
def run_redis(directory):
    server = RedisServer(directory)
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.managed_process.kill()


class S3Server:
    def __init__(self, directory):
        boto3, weed = pytest.importorskip("boto3"), find_program("weed")
        from botocore.config import Config

        key, secret, port = "test", secrets.token_hex(16), find_free_port()
        identity = {
            "name": key,
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin"],
        }
        (directory / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            *(weed, "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=20", "-volume.minFreeSpace=0"),
            *("-s3", "-s3.config=s3.json", f"-s3.port={port}", "-s3.port.iceberg=0"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *(f"-{part}.port={find_free_port()}" for part in ("master", "volume", "filer")),
            *(f"-{part}.port.grpc={find_free_port()}" for part in ("master", "volume", "filer", "s3")),
        ]
        self.managed_process = ManagedProcess(command, directory / "s3.log", cwd=directory)
        self.url = f"http://127.0.0.1:{port}"
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=self.url,
            aws_access_key_id=key,
            aws_secret_access_key=secret,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )
        self.environment = {
            "EASG_S3_BUCKET": "site",
            "EASG_S3_ENDPOINT": self.url,
            "EASG_S3_REGION": "us-east-1",
            "EASG_S3_ACCESS_KEY": key,
            "EASG_S3_SECRET_KEY": secret,
        }

    def wait_until_ready(self):
        from botocore.exceptions import BotoCoreError, ClientError

        def is_writable():
            with suppress(BotoCoreError, ClientError):
                if not self.client.list_buckets().get("Buckets"):
                    self.client.create_bucket(Bucket="site")
                return self.client.put_object(Bucket="site", Key="ready", Body=b"yes")

        self.managed_process.wait_until(is_writable)


@contextmanager
def run_s3_server(directory):
    (directory / "s3").mkdir()
    server = S3Server(directory / "s3")
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.managed_process.kill()


def start_proxy(directory, host, upstream_url, **variables):
    """Start Caddy with the Caddyfile, on loopback and with a local certificate authority."""
    local_options = (
        f"admin off\ndefault_bind 127.0.0.1\nskip_install_trust\nlocal_certs\nhttp_port {find_free_port()}"
    )
    text = (
        (Path(__file__).parents[2] / "docker" / "Caddyfile").read_text().replace("admin off", local_options)
    )
    text = text.replace("name web", "name 127.0.0.1").replace(
        "port 8000", f"port {httpx.URL(upstream_url).port}"
    )
    (directory / "Caddyfile").write_text(text)
    command = [find_program("caddy"), "run"]
    variables |= {"EASG_HOST": host, "HOME": str(directory), "XDG_DATA_HOME": str(directory)}
    return ManagedProcess(command, directory / "caddy.log", cwd=directory, env=variables)
