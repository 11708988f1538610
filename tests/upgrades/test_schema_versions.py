"""How commands treat a database or a backup whose schema is older or newer than this version's."""

import json
import sqlite3
import stat
import zipfile
from contextlib import closing

import pytest

from leaderboard.submissions.models import NULL_SORT_VALUE
from tests.live import services
from tests.live.sites import Site
from tests.upgrades.released_site import RELEASED_SITES

RELEASE = RELEASED_SITES["v1"]
INSERT_UNKNOWN_MIGRATION = (
    "INSERT INTO django_migrations (app, name, applied) VALUES ('boards', '0999_future', '2100-01-01')"
)


@pytest.fixture
def empty_site(tmp_path):
    with Site(tmp_path / "empty") as site:
        yield site


@pytest.fixture
def old_site(tmp_path):
    with Site(tmp_path / "old") as site:
        RELEASE.extract_home(site)
        yield site


def dump_database(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def list_database_copies(site):
    return list(site.home_directory.glob("site-before-*.sqlite3"))


def assert_error_message(result, expected_text):
    assert result.returncode != 0
    assert expected_text in result.stderr
    assert "Traceback" not in result.stderr


def write_backup_with_migration(path, migration):
    with zipfile.ZipFile(RELEASE.backup_path) as source, zipfile.ZipFile(path, "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            if name == "manifest.json":
                manifest = json.loads(content)
                content = json.dumps(manifest | {"migrations": [*manifest["migrations"], migration]})
            archive.writestr(name, content)


def test_serve_copies_the_database_once_before_migrating(old_site):
    old_dump = dump_database(old_site.home_directory / "site.sqlite3")
    server = old_site.start_server()
    assert old_site.get_response("/api/v1/me/", RELEASE.expected["tokens"]["approved"]).status_code == 200
    server.kill()
    old_site.run_management_command("migrate")

    (copy_path,) = list_database_copies(old_site)
    assert str(copy_path) in server.output
    assert stat.S_IMODE(copy_path.stat().st_mode) == 0o600
    assert dump_database(copy_path) == old_dump
    assert not list(old_site.home_directory.glob(".*partial*"))


def test_failed_migration_leaves_the_copy(old_site):
    database_path = old_site.home_directory / "site.sqlite3"
    with closing(sqlite3.connect(database_path)) as connection:
        connection.execute("CREATE TABLE accounts_licenceconfirmation (id integer)")
    old_dump = dump_database(database_path)
    assert old_site.run_command("manage", "prepare").returncode == 1
    (copy_path,) = list_database_copies(old_site)
    assert dump_database(copy_path) == old_dump != dump_database(database_path)


def test_null_sort_values_are_converted(old_site):
    """No metric is null on the sample, so this writes the release's null value itself."""
    database_path = old_site.home_directory / "site.sqlite3"
    query = "SELECT id, value FROM submissions_metricvalue"
    with closing(sqlite3.connect(database_path, autocommit=True)) as connection:
        connection.execute("UPDATE submissions_metricvalue SET value = -1 WHERE key = 'changed_verb_top1'")
        old_values = dict(connection.execute(query))
        old_site.run_management_command("migrate")
        values = dict(connection.execute(query))
    assert NULL_SORT_VALUE in values.values()
    assert values == {pk: NULL_SORT_VALUE if value == -1 else value for pk, value in old_values.items()}


def test_backup_of_an_unmigrated_database_restores(old_site, empty_site):
    old_dump = dump_database(old_site.home_directory / "site.sqlite3")
    old_site.run_management_command("backup", "backup.zip")
    assert dump_database(old_site.home_directory / "site.sqlite3") == old_dump
    with (
        zipfile.ZipFile(old_site.directory / "backup.zip") as archive,
        zipfile.ZipFile(RELEASE.backup_path) as expected_archive,
    ):
        assert sorted(archive.namelist()) == sorted(expected_archive.namelist())

    empty_site.run_management_command("restore", old_site.directory / "backup.zip")
    assert not list_database_copies(empty_site)
    command = "export_results anticipation-t5 sample"
    output = empty_site.run_management_command(*command.split()).replace("http://127.0.0.1:8000", "")
    assert output == RELEASE.expected["outputs"][command]


@pytest.mark.parametrize("command", ["create_team New --email=new@example.org", "hidden_key edge-cls test"])
def test_commands_on_an_unmigrated_database_name_prepare(old_site, command):
    result = old_site.run_command("manage", *command.split())
    assert_error_message(result, "schema of an older version")
    assert "easg manage prepare" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "serve --port=0",
        "manage prepare",
        "manage migrate",
        "manage restore old.zip",
        "manage backup new.zip",
        "manage web --port=0",
        "manage worker",
        "manage sweeper",
        "manage import_data",
    ],
)
def test_newer_database_is_rejected_and_unchanged(old_site, command):
    (old_site.directory / "old.zip").symlink_to(RELEASE.backup_path)
    database_path = old_site.home_directory / "site.sqlite3"
    with closing(sqlite3.connect(database_path, autocommit=True)) as connection:
        connection.execute(INSERT_UNKNOWN_MIGRATION)
    expected_dump = dump_database(database_path)

    result = old_site.run_command(*command.split())
    assert_error_message(result, "written by a newer version")
    assert "boards.0999_future" in result.stderr
    assert dump_database(database_path) == expected_dump
    assert not list_database_copies(old_site)
    assert not (old_site.directory / "new.zip").exists()


@pytest.mark.services
def test_newer_postgres_database_is_rejected_and_unchanged(tmp_path, empty_site):
    with services.run_postgres(tmp_path) as postgres:
        RELEASE.load_postgres_dump(empty_site, postgres)
        with postgres.psycopg.connect(postgres.url, autocommit=True) as connection:
            connection.execute(INSERT_UNKNOWN_MIGRATION)
            expected_rows = connection.execute("TABLE django_migrations").fetchall()
            result = empty_site.run_command("manage", "prepare", EASG_DATABASE_URL=postgres.url)
            assert_error_message(result, "written by a newer version")
            assert connection.execute("TABLE django_migrations").fetchall() == expected_rows


@pytest.mark.parametrize(
    ("migration", "expected_text"),
    [
        ("boards.0999_future", "written by a newer version"),
        ("future_app.0001_initial", "written by a newer version"),
        ("auth.0999_future", "which the installed libraries lack"),
    ],
)
def test_newer_backup_is_rejected_before_any_change(empty_site, migration, expected_text):
    write_backup_with_migration(empty_site.directory / "newer.zip", migration)
    assert_error_message(empty_site.run_command("manage", "restore", "newer.zip"), expected_text)
    assert (empty_site.home_directory / "site.sqlite3").stat().st_size <= 4096  # no tables
    assert not (empty_site.home_directory / "files").exists()


def test_restore_into_a_used_older_site_does_not_migrate_it(old_site):
    old_dump = dump_database(old_site.home_directory / "site.sqlite3")
    assert_error_message(old_site.run_command("manage", "restore", RELEASE.backup_path), "would destroy")
    assert dump_database(old_site.home_directory / "site.sqlite3") == old_dump
