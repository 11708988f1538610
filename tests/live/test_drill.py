"""Fault injection with 60 uploads, or 500 with DRILL=full. Add -s to print the statistics."""

import os

import pytest

from tests.live import services
from tests.live.fault_injection import (
    FULL_CONFIG,
    SHORT_CONFIG,
    FaultInjectionRun,
    build_embedded_faults,
    build_service_faults,
)

RUN_CONFIG = FULL_CONFIG if os.environ.get("DRILL") == "full" else SHORT_CONFIG

pytestmark = pytest.mark.services


def test_no_submission_is_lost_on_postgresql_and_redis(
    tmp_path, empty_site, template_directory, team_tokens, get_task
):
    with services.run_postgres(tmp_path) as postgres, services.run_redis(tmp_path) as redis:
        empty_site.environment |= {"EASG_DATABASE_URL": postgres.url, "EASG_REDIS_URL": redis.url}
        empty_site.run_management_command("restore", template_directory / "backup.zip")
        print(
            FaultInjectionRun(empty_site, team_tokens, RUN_CONFIG, get_task).inject_faults(
                build_service_faults(postgres, redis)
            )
        )


def test_no_submission_is_lost_on_embedded_services(site, team_tokens, get_task):
    print(
        FaultInjectionRun(site, team_tokens, RUN_CONFIG, get_task).inject_faults(
            build_embedded_faults(site.home_directory)
        )
    )
