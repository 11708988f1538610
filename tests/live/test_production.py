"""Runs the images' commands and the Caddyfile as plain processes, without a container engine."""

import json
import re
import secrets
import shutil
import ssl
import subprocess
import tomllib
from pathlib import Path

import httpx
import pytest

from tests.live import services
from tests.live.processes import find_free_port, wait_until
from tests.live.scored_files import build_scored_file
from tests.live.sites import EASG_COMMAND, METRICS_TOKEN

ROOT = Path(__file__).parents[2]
DOCKER_DIRECTORY = ROOT / "docker"
PRODUCTION_VARIABLES = {
    "EASG_PRODUCTION": "1",
    "EASG_HOST": "localhost",
    "EASG_SECRET_KEY": secrets.token_hex(32),
    "EASG_EMAIL_URL": f"smtp://127.0.0.1:{find_free_port()}",
    "EASG_EMAIL_FROM": "leaderboard@example.org",
}


def read_image_command(stage):
    """Return the ENTRYPOINT of the Dockerfile's `stage` without `easg`, and its CMD."""
    text = (DOCKER_DIRECTORY / "Dockerfile").read_text().partition(f" AS {stage}\n")[2]
    (program, *entrypoint), default_arguments = (
        json.loads(re.search(f"{instruction} (.*)", text)[1]) for instruction in ("ENTRYPOINT", "CMD")
    )
    assert program == EASG_COMMAND[0].name
    return entrypoint, default_arguments


def run_compose_config(directory, variables):
    shutil.copytree(DOCKER_DIRECTORY, directory / "docker")
    env_lines = "".join(f"{name}={value}\n" for name, value in variables.items())
    (directory / "docker" / ".env").write_text((DOCKER_DIRECTORY / "example.env").read_text() + env_lines)
    command = [services.find_program("docker-compose"), "config", "--format=json"]
    return subprocess.run(command, cwd=directory / "docker", capture_output=True, text=True)


@pytest.fixture
def compose_services(tmp_path):
    result = run_compose_config(tmp_path, PRODUCTION_VARIABLES | {"POSTGRES_PASSWORD": "secret"})
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_production_requires_its_variables(empty_site):
    result = empty_site.run_command("manage", "web", EASG_PRODUCTION=1)
    assert result.returncode == 1
    assert re.findall(r"^  (EASG_\w+):", result.stderr, re.M) == [
        *("EASG_SECRET_KEY", "EASG_HOST", "EASG_EMAIL_URL", "EASG_EMAIL_FROM")
    ]
    assert not empty_site.home_directory.exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EASG_SECRET_KEY", "hunter2"),
        ("EASG_SECRET_KEY", "$hunter2"),
        ("EASG_HOST", "https://leaderboard.example.org"),
        ("EASG_EMAIL_URL", "consolemail://"),
        ("EASG_DATABASE_URL", "postgres://easg:hunter2/x@127.0.0.1/easg"),
        ("EASG_REDIS_URL", "127.0.0.1:1"),
        ("EASG_REDIS_URL", "rediss://:hunter2@127.0.0.1:1/0?ssl_cert_reqs=true"),
        ("EASG_WORKER_PROCESSES", "0"),
        ("EASG_LEASE_SECONDS", "15s"),
        ("EASG_LOG_LEVEL", "loud"),
    ],
)
def test_invalid_setting_is_named_without_its_value(empty_site, name, value):
    result = empty_site.run_command("manage", "check", **PRODUCTION_VARIABLES | {name: value})
    assert result.returncode == 1
    assert name in result.stderr
    assert "Traceback" not in result.stderr
    assert "hunter2" not in result.stderr


def test_production_passes_the_deployment_checks(empty_site):
    empty_site.environment |= PRODUCTION_VARIABLES
    assert "no issues (0 silenced)" in empty_site.run_management_command(
        "check", "--deploy", "--fail-level=WARNING"
    )


def test_images_copy_existing_paths_and_gpu_image_lists_baselines(empty_site):
    sources = [
        line.split()[1:-1]
        for line in re.findall(r"^COPY [^-].*", (DOCKER_DIRECTORY / "Dockerfile").read_text(), re.M)
    ]
    included_paths = re.findall(r"^!(.*)", (DOCKER_DIRECTORY / "Dockerfile.dockerignore").read_text(), re.M)
    assert sorted(name for names in sources for name in names) == sorted(included_paths)
    assert all((ROOT / name).exists() for name in included_paths)
    entrypoint, default_arguments = read_image_command("gpu")
    assert "prior" in empty_site.run_command(*entrypoint, *default_arguments).stdout


def test_site_image_requirements_include_every_dependency_of_the_production_extra():
    """The image installs the project with --no-deps, so its requirements file must be complete."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["text"], *extras["server"], *extras["production"]]
    expected_names = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements} - {project["name"]}
    pinned_names = re.findall(r"^([\w-]+)==", (ROOT / "requirements-production.txt").read_text(), re.M)
    assert expected_names <= set(pinned_names)


@pytest.mark.services
def test_compose_rejects_an_empty_env_file(tmp_path):
    result = run_compose_config(tmp_path, {})
    assert result.returncode
    assert "set it in .env" in result.stderr


@pytest.mark.services
def test_compose_publishes_the_http3_port_and_sets_trusted_proxies(compose_services):
    proxy = compose_services["proxy"]
    assert {port["protocol"] for port in proxy["ports"] if port["target"] == 443} == {"tcp", "udp"}
    assert proxy["environment"]["EASG_TRUSTED_PROXIES"] == "private_ranges"


@pytest.mark.services
def test_compose_services_score_over_tls_without_shared_disk(
    tmp_path, empty_site, compose_services, get_task
):
    assert [name for name, service in compose_services.items() if "ports" in service] == ["proxy"]
    assert [name for name, service in compose_services.items() if "healthcheck" not in service] == ["prepare"]
    site, (entrypoint, default_arguments) = empty_site, read_image_command("site")
    commands = {
        name: [*entrypoint, *(service["command"] or default_arguments)]
        for name, service in compose_services.items()
    }
    host = f"localhost:{find_free_port()}"
    with (
        services.run_postgres(tmp_path) as postgres,
        services.run_redis(tmp_path) as redis,
        services.run_s3_server(tmp_path) as bucket,
    ):
        site.environment |= PRODUCTION_VARIABLES | bucket.environment
        site.environment |= {
            "EASG_HOST": host,
            "EASG_DATABASE_URL": postgres.url,
            "EASG_REDIS_URL": redis.url,
        }
        result = site.run_command(*commands["prepare"])
        assert result.returncode == 0, result.stderr
        token = site.run_management_command("create_team", "Remote", "--email=remote@example.org").split()[-1]
        health_checks = [
            compose_services[name]["healthcheck"]["test"][2:] for name in ("worker", "scheduler")
        ]
        assert site.run_command(*health_checks[0]).returncode == 1
        worker, scheduler = (
            site.start_process(*commands["worker"]),
            site.start_process(*commands["scheduler"]),
        )
        web = site.start_web_process(*commands["web"])
        assert site.get_response("/").status_code == 400
        assert site.http_client.get(web.url, headers={"Host": host}).status_code == 301
        worker.wait_until(site.is_idle)
        assert [site.run_command(*check).returncode for check in health_checks] == [0, 0]
        python, *probe = compose_services["web"]["healthcheck"]["test"][1:]
        probe = [part.replace("http://127.0.0.1:8000", web.url) for part in probe]
        assert site.run_command(*probe, base_command=[EASG_COMMAND[0].with_name(python)]).returncode == 0

        site.processes.append(services.start_proxy(tmp_path, host, web.url))
        root_certificate_path = tmp_path / "caddy/pki/authorities/local/root.crt"
        site.processes[-1].wait_until(root_certificate_path.exists)
        site.http_client.close()
        site.http_client = httpx.Client(
            verify=ssl.create_default_context(cafile=root_certificate_path), timeout=60, trust_env=False
        )
        site.url = f"https://{host}"
        wait_until(site.is_ready)
        assert "max-age" in site.get_response("/").headers["Strict-Transport-Security"]
        assert site.get_response("/metrics", METRICS_TOKEN).status_code == 404

        file = build_scored_file(get_task("edge-cls"), 0)
        uid = site.upload_submission(token, file.content, file.track)
        assert site.wait_for_result(token, uid)["metrics"] == pytest.approx(file.metrics)
        assert site.get_response(f"/api/v1/submissions/{uid}/file/", token).content == file.content
        assert "Everything is working" in site.get_response("/status/").text
        assert redis.client.info("commandstats")["cmdstat_lpush"]["calls"] > 0
        wait_until(lambda: redis.client.llen("easg") == 0)

        key = bucket.client.list_objects_v2(Bucket="site", Prefix="easg/submissions/")["Contents"][0]["Key"]
        assert httpx.get(f"{bucket.url}/site/{key}", trust_env=False).status_code == 403
        assert site.get_response(key.removeprefix("easg")).status_code == 404

        site.run_management_command("backup", "backup.zip")
        bucket.managed_process.kill()
        response = site.post_submission(token, file.content, file.track)
        assert (response.status_code, response.json()["detail"][:16]) == (503, "The file storage")
        assert site.get_response("/api/v1/submissions/", token).json()["count"] == 1
        postgres.stop_immediately()
        assert "The database is not answering" in site.get_response("/").text
        assert (site.get_response("/healthz").status_code, site.get_response("/livez").status_code) == (
            503,
            200,
        )
        postgres.start()
        wait_until(lambda: site.get_response("/").status_code == 200)

        assert [process.stop() for process in (web, worker, scheduler)] == [0, 0, 0]
    logs = web.output + worker.output + scheduler.output
    events = [json.loads(line) for line in logs.splitlines()]
    assert [event["event"] for event in events if event.get("submission") == uid] == ["accepted", "scored"]
    for secret in (token, PRODUCTION_VARIABLES["EASG_SECRET_KEY"], bucket.environment["EASG_S3_SECRET_KEY"]):
        assert secret not in logs
    assert not site.home_directory.exists()
