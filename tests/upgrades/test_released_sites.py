"""A release's home directory, PostgreSQL database and backup give the responses that the release gave."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from evaluation.tracks import TRACKS
from tests.live import services
from tests.live.sites import Site
from tests.upgrades.intended_differences import apply_intended_changes, normalize_response, parse_csv
from tests.upgrades.released_site import RELEASED_SITES
from tests.upgrades.site_client import (
    BrowserSession,
    import_hidden_split,
    post_submission,
    record_response,
)

RENAMED_MODELS = {
    "accounts.policy": "accounts.licencepolicy",
    "submissions.evidence": "submissions.scorestatistics",
    "submissions.standing": "submissions.leaderboardrow",
    "workers.notice": "workers.pendingnotification",
}
# Django adds rows to these for each new model.
GENERATED_MODELS = {"auth.permission", "contenttypes.contenttype"}
DATABASE_SUMMARY_SCRIPT = """
from django.apps import apps
models = apps.get_models(include_auto_created=True)
print(json.dumps({
    "row_counts": {model._meta.label_lower: model._base_manager.count() for model in models},
    "invitations": list(Invitation.objects.values_list("team__name", "email", "is_email_sent")),
    "baseline_names": list(Submission.objects.filter(reference=True).values_list("baseline_name", flat=True)),
}))
"""
SCENARIOS = [
    pytest.param((version, source, database), id=f"{version}-{source}-{database}", marks=marks)
    for version in RELEASED_SITES
    for source in ("database", "backup")
    for database, marks in (("sqlite", ()), ("postgres", pytest.mark.services))
]


@pytest.fixture(scope="module", params=SCENARIOS)
def upgrade(request, tmp_path_factory):
    """An upgraded, running site, and what was read from it before any test changed it."""
    version, source, database = request.param
    release, directory = RELEASED_SITES[version], tmp_path_factory.mktemp("upgrade")
    with ExitStack() as stack:
        variables = {"EASG_INVALID_FILE_DAYS": 36500}  # the fixture's invalid file must not expire
        if database == "postgres":
            postgres = stack.enter_context(services.run_postgres(directory))
            variables["EASG_DATABASE_URL"] = postgres.url
        site = stack.enter_context(Site(directory, **variables))
        if source == "backup":
            site.run_management_command("restore", release.backup_path)
        else:
            if database == "postgres":
                release.load_postgres_dump(site, postgres)
            else:
                release.extract_home(site)
            site.run_management_command("migrate")
        summary = site.run_python(DATABASE_SUMMARY_SCRIPT)
        site.start_server().wait_until(site.is_idle)  # Stored entries are rescored for added metrics.
        expected = release.expected
        yield SimpleNamespace(
            release=release,
            site=site,
            tokens=expected["tokens"],
            summary=summary,
            responses={key: record_response(site, expected["tokens"], key) for key in expected["responses"]},
            outputs={
                command: site.run_management_command(*command.split()).replace(site.url, "")
                for command in expected["outputs"]
            },
        )


def iter_differences(actual, expected, location):
    """Yield each difference. A later version may add keys to an object, and round floats differently."""
    if isinstance(expected, dict) and isinstance(actual, dict) and actual.keys() >= expected.keys():
        for key, value in expected.items():
            yield from iter_differences(actual[key], value, f"{location}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for index, value in enumerate(expected):
            yield from iter_differences(actual[index], value, f"{location}[{index}]")
    elif actual != (pytest.approx(expected, abs=1e-9) if isinstance(expected, float) else expected):
        yield f"{location}: {actual!r:.300} != {expected!r:.300}"


def test_responses_equal_the_recorded_responses(upgrade):
    """Covers tokens, licences, bans, downloads, scores, ranks, sorting and the gain over the prior."""
    expected = normalize_response(apply_intended_changes(upgrade.release.expected["responses"]))
    differences = list(iter_differences(normalize_response(upgrade.responses), expected, ""))
    assert not differences, "\n".join(differences[:30])


def test_hidden_keys_and_exported_results_are_unchanged(upgrade):
    for command, expected in upgrade.release.expected["outputs"].items():
        assert list(iter_differences(parse_csv(upgrade.outputs[command]), parse_csv(expected), command)) == []


def test_stored_entries_gain_the_added_metrics(upgrade):
    rows = upgrade.responses["anonymous /api/v1/boards/edge-cls/sample/leaderboard/"]["json"]["results"]
    assert rows
    for row in rows:
        assert list(row["metrics"]) == [column.key for column in TRACKS["edge-cls"].columns]
        assert None not in (row["metrics"]["with_constraint_jr20"], list(row["metrics"].values())[-1])


def test_site_gains_the_detection_board_and_graph_support(upgrade):
    assert [row["method"] for row in upgrade.site.get_leaderboard_rows("easg-det")] == ["No-video prior"]
    rows = upgrade.site.get_leaderboard_rows("summarization")
    assert rows
    assert None not in [row["metrics"]["graph_support"] for row in rows if row["reference"]]


def test_row_counts_are_unchanged(upgrade):
    expected_counts = {
        RENAMED_MODELS.get(label, label): row_count
        for label, row_count in upgrade.release.get_row_counts().items()
        if label not in GENERATED_MODELS
    }
    assert {label: upgrade.summary["row_counts"][label] for label in expected_counts} == expected_counts


def test_converted_columns_keep_their_values(upgrade):
    assert upgrade.summary["invitations"] == [["approved", "invited@example.org", True]]
    assert "prior" in upgrade.summary["baseline_names"]
    assert "" not in upgrade.summary["baseline_names"]


def test_passwords_still_sign_in(upgrade):
    with BrowserSession(upgrade.site) as session:
        session.sign_in("approved@example.org")
        assert "approved@example.org" in session.get("/account/").text
    with BrowserSession(upgrade.site) as session:
        session.sign_in("organiser@example.org")
        assert "Two accounts." in session.get("/admin/audit/event/").text


def test_reimporting_the_hidden_split_changes_nothing(upgrade):
    master_path = upgrade.site.directory / "master.json"
    master_path.write_bytes(upgrade.release.read_fixture("master.json"))
    assert "Nothing changed" in import_hidden_split(upgrade.site, master_path)


@pytest.mark.parametrize("board", ["edge-cls/sample", "anticipation-t5/test"])
def test_new_upload_gets_the_recorded_score(upgrade, board):
    site, token = upgrade.site, upgrade.tokens["approved"]
    recorded_submissions = upgrade.release.expected["responses"]["approved /api/v1/submissions/"]["json"]
    expected = next(
        submission
        for submission in recorded_submissions["results"]
        if f"{submission['track']}/{submission['split']}" == board
    )
    content = site.get_response(f"/api/v1/submissions/{expected['id']}/file/", token).content
    submission = post_submission(site, token, board, content, method="After the upgrade")
    assert submission["status"] == "scored"
    assert list(iter_differences(submission["metrics"], expected["metrics"], "metrics")) == []
