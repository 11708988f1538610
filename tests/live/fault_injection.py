"""Uploads through two web servers and two workers while processes and services are killed."""

import itertools
import random
import signal
import sqlite3
import time
from collections import Counter, defaultdict
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass

import httpx
import psutil
import pytest

from evaluation.tracks import TRACKS
from tests.live.processes import wait_until
from tests.live.scored_files import ScoredFile, build_scored_file

QUOTA_LIMITED_TRACK = "anticipation-t20"
EXCESS_UPLOAD_COUNT = 2
RECOVERY_TIMEOUT_SECONDS = 60

SCORE_COUNTS_SCRIPT = """
from django.db.models import Count
rows = Submission.objects.filter(reference=False).order_by("pk").annotate(stored=Count("scores"))
print(json.dumps([(str(row.uid), row.stored) for row in rows]))
"""


@dataclass(frozen=True)
class RunConfig:
    team_count: int
    submissions_per_team: int
    """Accepted uploads of each team."""
    round_count: int
    """How many times each fault is injected."""
    lease_seconds: int
    tracks: tuple[str, ...]


SHORT_CONFIG = RunConfig(
    team_count=4,
    submissions_per_team=15,
    round_count=1,
    lease_seconds=4,
    tracks=("anticipation-t5", "edge-cls"),
)
FULL_CONFIG = RunConfig(
    team_count=10,
    submissions_per_team=50,
    round_count=3,
    lease_seconds=15,
    tracks=(*SHORT_CONFIG.tracks, "summarization"),
)


class FaultInjectionRun:
    def __init__(self, site, tokens, config, get_task):
        self.site, self.tokens, self.config = site, tokens[: config.team_count], config
        self.rng = random.Random(0)
        self.total_limit = config.submissions_per_team // 5
        self.files_by_team = [
            self._build_team_files(team_index, get_task) for team_index in range(config.team_count)
        ]
        self.accepted_submissions, self.rejection_counts, self.retry_counts = {}, Counter(), Counter()

        site.environment |= {"EASG_LEASE_SECONDS": config.lease_seconds, "EASG_LOG_LEVEL": "debug"}
        site.environment["EASG_UPLOADS_PER_MINUTE"] = 100_000  # a client's retries count too
        site.run_management_command(
            "configure_board", QUOTA_LIMITED_TRACK, "sample", f"--total-limit={self.total_limit}"
        )
        for track in config.tracks:
            site.run_management_command(
                "configure_board",
                track,
                "sample",
                "--no-archived",
                f"--total-limit={config.submissions_per_team}",
            )
        self.workers = [site.start_process("manage", "worker") for _ in range(2)]
        self.sweeper = site.start_process("manage", "sweeper")
        self.web_processes = [site.start_web_process() for _ in range(2)]
        wait_until(lambda: site.get_metric('processes{role="worker"}') == 2)

    def _build_team_files(self, team_index, get_task):
        tracks = [QUOTA_LIMITED_TRACK] * (self.total_limit + EXCESS_UPLOAD_COUNT)
        tracks += self.rng.choices(
            self.config.tracks, k=self.config.submissions_per_team - self.total_limit - 2
        )
        files = [
            build_scored_file(get_task(track), [team_index, index]) for index, track in enumerate(tracks)
        ]
        files += [ScoredFile(self.config.tracks[0], b'{"predictions": {"cut', None)] * 2
        self.rng.shuffle(files)
        return files

    def inject_faults(self, service_faults):
        """Inject each fault during a separate burst of uploads, and return the run's statistics."""
        process_faults = [
            self.kill_worker,
            self.kill_scorers,
            self.kill_web_server,
            self.kill_web_children,
            self.kill_sweeper,
        ]
        faults = [self.kill_worker, *process_faults, *service_faults] * self.config.round_count
        self.rng.shuffle(faults)
        uploads = [
            (team_index, index, file)
            for team_index, files in enumerate(self.files_by_team)
            for index, file in enumerate(files)
        ]
        self.rng.shuffle(uploads)
        futures = []
        with ThreadPoolExecutor(8) as executor:
            for index, fault in enumerate(faults):
                burst = [
                    executor.submit(self._upload_with_retries, *upload)
                    for upload in uploads[index :: len(faults)]
                ]
                futures += burst
                wait(burst, return_when=FIRST_COMPLETED)
                fault()
                last_fault_time = time.monotonic()
                wait(burst)
        for future in futures:
            future.result()
        wait_until(
            self.site.is_idle,
            RECOVERY_TIMEOUT_SECONDS - (time.monotonic() - last_fault_time),
            poll_interval_seconds=0.25,
        )
        recovery_seconds = time.monotonic() - last_fault_time
        self._assert_final_state()
        lost_attempt_count = self.site.get_metric('attempts_total{end="lost"}')
        assert [worker.stop() for worker in self.workers] == [0, 0]
        return {
            "accepted": len(self.accepted_submissions),
            "rejected by the quota": self.rejection_counts.total(),
            "faults": len(faults),
            "requests repeated": dict(self.retry_counts),
            "attempts lost": lost_attempt_count,
            "seconds from the last fault": round(recovery_seconds, 1),
        }

    def _upload_with_retries(self, team_index, index, file):
        """Retry with the same idempotency key until there is a response, as the `easg` client does."""
        web_processes = itertools.cycle(self.web_processes[:: 1 if index % 2 else -1])

        def try_upload():
            try:
                response = self.site.post_submission(
                    self.tokens[team_index],
                    file.content,
                    file.track,
                    url=next(web_processes).url,
                    idempotency_key=f"upload-{index}",
                )
            except httpx.TransportError:
                self.retry_counts["no response"] += 1
                return None
            if response.status_code == 503:
                self.retry_counts["503"] += 1
                return None
            return response

        response = wait_until(try_upload, poll_interval_seconds=0.2)
        if response.status_code == 429 and file.track == QUOTA_LIMITED_TRACK:
            self.rejection_counts[team_index] += 1
        else:
            assert response.status_code == 202, response.text
            self.accepted_submissions[response.json()["id"]] = (team_index, file)

    def _find_busy_worker(self):
        """Return a worker that is scoring, or a random one if none starts within 3 seconds."""

        def find_scoring_worker():
            tails = ((worker, worker.output[-300:].splitlines()[-1:]) for worker in self.workers)
            return next(
                (worker for worker, last_lines in tails if last_lines and "] started" in last_lines[0]), None
            )

        with suppress(TimeoutError):
            return wait_until(find_scoring_worker, 3, poll_interval_seconds=0.002)
        return self.rng.choice(self.workers)

    def kill_worker(self):
        _kill_and_restart(self._find_busy_worker())

    def kill_scorers(self):
        _kill_children(self._find_busy_worker())

    def kill_web_server(self):
        _kill_and_restart(self.rng.choice(self.web_processes))

    def kill_web_children(self):
        _kill_children(self.rng.choice(self.web_processes))

    def kill_sweeper(self):
        _kill_and_restart(self.sweeper)

    def _assert_final_state(self):
        site, config = self.site, self.config
        assert len(self.accepted_submissions) == config.team_count * config.submissions_per_team
        assert self.rejection_counts == dict.fromkeys(range(config.team_count), EXCESS_UPLOAD_COUNT)
        score_counts = dict(site.run_python(SCORE_COUNTS_SCRIPT))
        assert score_counts == {
            uid: int(file.metrics is not None) for uid, (_, file) in self.accepted_submissions.items()
        }

        used_quotas, teams_by_sort_key = Counter(), defaultdict(dict)
        for uid in score_counts:  # oldest first, because the earlier submission wins a tie
            team_index, file = self.accepted_submissions[uid]
            submission = site.get_submission(self.tokens[team_index], uid)
            assert submission["status"] == ("scored" if file.metrics else "invalid")
            if file.metrics:
                assert submission["metrics"] == pytest.approx(file.metrics)
                used_quotas[team_index, file.track] += 1
                key = (
                    -file.metrics[TRACKS[file.track].ranking_metric],
                    len(teams_by_sort_key[file.track]),
                    uid,
                )
                teams_by_sort_key[file.track][key] = team_index

        for track, track_teams in teams_by_sort_key.items():
            best_uid_by_team = {}
            for key in sorted(track_teams):
                best_uid_by_team.setdefault(track_teams[key], key[-1])
            rows = site.get_leaderboard_rows(track)
            assert [row["id"] for row in rows if row["id"] in score_counts] == list(best_uid_by_team.values())
            assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
            limit = self.total_limit if track == QUOTA_LIMITED_TRACK else config.submissions_per_team
            for team_index, token in enumerate(self.tokens):
                assert site.get_quota(token, track)["total_left"] == limit - used_quotas[team_index, track]


def _kill_and_restart(managed_process):
    managed_process.kill()
    managed_process.start()


def _kill_children(managed_process):
    for child in managed_process.process.children():
        with suppress(psutil.NoSuchProcess):
            child.kill()


def build_service_faults(postgres, redis):
    def freeze_redis():
        redis.managed_process.popen.send_signal(signal.SIGSTOP)
        time.sleep(5)
        redis.managed_process.popen.send_signal(signal.SIGCONT)

    def restart_redis():
        redis.managed_process.kill()
        time.sleep(2)
        redis.managed_process.start()
        redis.wait_until_ready()

    def restart_postgres():
        postgres.stop_immediately()
        time.sleep(2)
        postgres.start()

    return [redis.client.flushall, freeze_redis, restart_redis, restart_postgres]


def build_embedded_faults(home_directory):
    def execute_sql(name, statement, hold_seconds=0):
        with closing(sqlite3.connect(home_directory / name, timeout=30, isolation_level=None)) as database:
            database.execute(statement)
            time.sleep(hold_seconds)

    return [
        lambda: execute_sql("broker.sqlite3", "DELETE FROM kombu_message"),
        lambda: execute_sql("broker.sqlite3", "BEGIN EXCLUSIVE", hold_seconds=5),
        lambda: execute_sql("site.sqlite3", "BEGIN EXCLUSIVE", hold_seconds=3),
    ]
