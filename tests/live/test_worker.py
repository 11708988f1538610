"""A worker process, given files that kill it, hang it or block it."""

import json
import signal
import time

import pytest

from tests.live.processes import find_free_port, is_running, wait_until
from tests.live.sites import FAULTY_SCORER_COMMAND


@pytest.fixture
def build_faulty_file(valid_file):
    return lambda fault: json.dumps(json.loads(valid_file.content) | {"fault": fault}).encode()


@pytest.mark.parametrize(
    ("faults", "limit_variables", "expected_log"),
    [
        (("hang", "spin"), {"EASG_SCORING_SECONDS": 2.5}, "in inject_fault"),
        (("die", "grow"), {"EASG_SCORING_MEMORY_MB": 400}, "stopped at the memory limit"),
    ],
)
def test_file_that_crashes_the_scorer_fails_after_three_attempts(
    site, team_tokens, valid_file, build_faulty_file, faults, limit_variables, expected_log
):
    server = site.start_server(
        base_command=FAULTY_SCORER_COMMAND, EASG_WORKER_PROCESSES=2, EASG_LEASE_SECONDS=2, **limit_variables
    )
    initial_quota = site.get_quota(team_tokens[0])
    uids = [site.upload_submission(team_tokens[0], build_faulty_file(fault)) for fault in faults]

    assert [site.wait_for_result(team_tokens[0], uid)["status"] for uid in uids] == ["failed"] * 2
    assert site.get_metric('attempts_total{end="lost"}') == 6
    assert expected_log in server.output
    assert site.get_quota(team_tokens[0]) == initial_quota
    assert site.upload_and_wait(team_tokens[0], valid_file.content)["status"] == "scored"
    wait_until(lambda: all(uid in server.output.partition("Mail to organiser@")[2] for uid in uids))


def test_blocked_team_does_not_block_others_and_sigterm_finishes_attempts(
    site, team_tokens, valid_file, build_faulty_file
):
    server = site.start_server(base_command=FAULTY_SCORER_COMMAND, EASG_LEASE_SECONDS=6)
    uids = [site.upload_submission(team_tokens[0], build_faulty_file("wait")) for _ in range(4)]
    wait_until(lambda: site.get_submission(team_tokens[0], uids[0])["status"] == "running")
    assert site.upload_and_wait(team_tokens[1], valid_file.content)["status"] == "scored"
    time.sleep(7)  # longer than the lease, so heartbeats must renew it

    worker = max(server.process.children(), key=lambda service: len(service.children()))
    server.popen.send_signal(signal.SIGTERM)
    wait_until(lambda: sum(map(is_running, server.process.children())) == 1)
    assert is_running(worker)
    (site.directory / "resume").touch()
    assert server.popen.wait(60) == 0

    query = "Submission.objects.filter(team__name='Team 0').order_by('pk').values_list('status', 'attempts')"
    assert site.run_python(f"print(json.dumps(list({query})))") == [["scored", 1], *[["queued", 0]] * 3]


def test_second_signal_stops_immediately(site, team_tokens, build_faulty_file):
    server = site.start_server(base_command=FAULTY_SCORER_COMMAND)
    uid = site.upload_submission(team_tokens[0], build_faulty_file("wait"))
    wait_until(lambda: site.get_submission(team_tokens[0], uid)["status"] == "running")
    server.popen.send_signal(signal.SIGINT)
    wait_until(lambda: "Stopping" in server.output)
    assert server.stop(signal.SIGINT) == 0


def test_submission_without_notification_is_polled_and_finished_before_exit(
    site, team_tokens, build_faulty_file
):
    site.start_web_process(EASG_REDIS_URL=f"redis://127.0.0.1:{find_free_port()}")  # no server listens there
    uid = site.upload_submission(team_tokens[0], build_faulty_file("wait"))
    worker = site.start_process("manage", "worker", base_command=FAULTY_SCORER_COMMAND)
    wait_until(lambda: site.get_submission(team_tokens[0], uid)["status"] == "running")
    worker.popen.terminate()
    time.sleep(3)
    (site.directory / "resume").touch()
    assert worker.popen.wait(60) == 0
    assert site.get_submission(team_tokens[0], uid)["status"] == "scored"
