"""Imports through the console: public data, a hidden split's dry run and its correction."""

import io
import re
import tempfile
import zipfile

import pytest
from django.core.files.base import ContentFile

from evaluation.datasets import DATASETS
from leaderboard.audit.models import Event
from leaderboard.boards.models import Board
from leaderboard.importer import source_archives
from leaderboard.workers.jobs import process_queued_jobs
from leaderboard.workers.models import Job
from tests.leaderboard.forms.html_forms import create_client, find_form, get_page_text, open_form


def run_form_job(form, **values):
    """Submit `form`, run its job, and return the job's page."""
    url = form.submit(**values)["Location"]
    process_queued_jobs()
    return form.client.get(url)


def build_zip_file(contents_by_name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in contents_by_name.items():
            archive.writestr(name, content)
    return ContentFile(buffer.getvalue(), "data.zip")


def read_source_files(directory, prefix=""):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {f"{prefix}{path.relative_to(directory)}": path.read_bytes() for path in paths}


@pytest.fixture
def import_form(site, organiser):
    return open_form(organiser, "/console/data/import/", "Import")


def test_import_from_directory_is_audited_for_the_organiser(import_form, unmarked_source_directory):
    response = run_form_job(import_form, directory=str(unmarked_source_directory))
    assert "Imported." in get_page_text(response)
    event = Event.objects.filter(action="imported data").first()
    assert event.actor == "organiser@example.org"
    assert re.fullmatch(r"ego4d-easg: sample \w+ → real \w+", event.detail)


@pytest.mark.parametrize("prefix", ["", "EASG-main/", "a b/ü/"])
def test_zip_file_equals_its_directory(import_form, sample_source, prefix):
    archive = build_zip_file(
        read_source_files(sample_source, prefix) | {"__MACOSX/._x": b"", ".DS_Store": b""}
    )
    assert "Nothing changed." in get_page_text(run_form_job(import_form, archive=archive))


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (ContentFile(b"text", "data.zip"), "data.zip is not a readable zip file"),
        (build_zip_file({"notes.txt": b""}), "data.zip has 0 files named"),
        (build_zip_file({"large": bytes(101)}), "the maximum is"),
    ],
)
def test_bad_zip_file_names_its_cause(import_form, monkeypatch, archive, message):
    monkeypatch.setattr(source_archives, "MAX_EXTRACTED_BYTES", 100)
    assert message in get_page_text(run_form_job(import_form, archive=archive))


@pytest.mark.parametrize("spec", DATASETS.values(), ids=DATASETS)
def test_every_dataset_is_imported_from_a_zip_file(import_form, tmp_path, spec):
    spec.write_synthetic_source(tmp_path, 2)
    run_form_job(import_form, dataset_name=spec.name, archive=build_zip_file(read_source_files(tmp_path)))
    assert Job.objects.get().report == ["Imported. The first entries are queued."]


def test_relative_directory_is_refused(import_form):
    assert "absolute path" in get_page_text(import_form.submit(directory="data"))
    assert not Job.objects.exists()


def run_dry_run(organiser, content):
    form = open_form(organiser, "/console/data/hidden-split/", "Start")
    master_file = ContentFile(content, "new.json")
    return run_form_job(form, master_file=master_file, track_names="anticipation-t5", live_share=0.5)


def test_dry_run_equals_the_command_and_only_confirmation_imports(
    site, organiser, master_path, run_management_command
):
    response = run_dry_run(organiser, master_path.read_bytes())
    output = run_management_command(
        "import_hidden",
        master_path,
        "--split=test",
        "--track=anticipation-t5",
        "--live-share=.5",
        "--dry-run",
    )
    assert Job.objects.get().report == output.splitlines()[:-1]
    assert not Board.objects.filter(split="test").exists()
    run_form_job(find_form(response, "Create the hidden split"))
    assert Board.objects.get(split="test").get_state() == "upcoming"
    assert Event.objects.get(action="imported a hidden split").actor == organiser.email
    assert not Job.objects.exclude(input_file="").exists()


def test_rehearsal_file_passes_the_dry_run_and_can_be_discarded(site, organiser):
    content = create_client(organiser).get("/console/data/ego4d-easg/rehearsal/").content
    response = run_dry_run(organiser, content)
    find_form(response, "Discard").submit()
    assert find_form(response, "Create the hidden split").submit().status_code == 409


def test_invalid_master_file_is_named_as_uploaded(site, organiser):
    run_dry_run(organiser, b"{")
    job = Job.objects.get()
    assert (job.status, job.input_file.name) == ("failed", "")
    assert "new.json" in job.error
    assert tempfile.gettempdir() not in job.error


def test_frames_job_reports_missing_videos(hidden_board, organiser, master_path, tmp_path):
    form = open_form(organiser, f"/console/boards/{hidden_board}/frames/", "Extract")
    master_file = ContentFile(master_path.read_bytes(), "master.json")
    run_form_job(form, master_file=master_file, video_directory=str(tmp_path))
    assert "Nothing was attached" in Job.objects.get().error
