"""Set-up: imports a dataset's public splits, and starts the dry run of a hidden split."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.core.files import File
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation.datasets import DATASETS
from leaderboard.accounts.views.base import AuthenticatedRequest, get_post_data
from leaderboard.boards.selectors import get_all_boards, get_dataset_boards, get_public_dataset_version
from leaderboard.console.forms import HiddenSplitForm, ImportDataForm, list_hidden_split_tracks
from leaderboard.console.views.base import ConsolePage
from leaderboard.core.download_responses import build_download_response
from leaderboard.core.exceptions import NotFoundError
from leaderboard.importer.jobs import IMPORT_DATA, PLAN_HIDDEN_SPLIT
from leaderboard.workers.jobs import enqueue_job
from leaderboard.workers.models import Job


def show_data(request: HttpRequest) -> HttpResponse:
    context = {
        "versions": [(spec, get_public_dataset_version(spec)) for spec in DATASETS.values()],
        "boards": get_all_boards().order_by("archived", "pk"),
    }
    return render(request, "console/data.html", context)


def import_data(request: AuthenticatedRequest) -> HttpResponse:
    def enqueue_import(archive: File[bytes] | None, **arguments: Any) -> Job:
        title = f"Import {DATASETS[arguments['dataset_name']].title}"
        return enqueue_job(request.user, IMPORT_DATA, title, arguments, archive)

    return handle_job_form(request, "import_data", ImportDataForm, enqueue_import)


def plan_hidden_split(request: AuthenticatedRequest) -> HttpResponse:
    def enqueue_dry_run(master_file: File[bytes], **arguments: Any) -> Job:
        title = f"Dry run of the hidden split “{arguments['split']}”"
        return enqueue_job(request.user, PLAN_HIDDEN_SPLIT, title, arguments, master_file)

    specs = {track.dataset.name: track.dataset for track in list_hidden_split_tracks()}.values()
    rehearsal_datasets = [
        spec for spec in specs if get_dataset_boards(spec).filter(kind="sample", archived=False)
    ]
    return handle_job_form(
        request, "hidden_split", HiddenSplitForm, enqueue_dry_run, rehearsal_datasets=rehearsal_datasets
    )


def download_rehearsal_file(request: HttpRequest, dataset_name: str) -> HttpResponse:
    spec = DATASETS[dataset_name]
    with TemporaryDirectory() as directory:
        path = Path(directory, "master.json")
        spec.write_synthetic_hidden_clips(path, 0, 1)
        if not path.exists():
            raise NotFoundError(f"{spec.title} does not support hidden splits.")
        return build_download_response(path.read_bytes(), "application/json", path.name)


def handle_job_form(
    request: HttpRequest,
    page_name: str,
    form_class: type[forms.Form],
    enqueue: Callable[..., Job],
    **context: object,
) -> HttpResponse:
    """Render `page_name`, or pass the fields of its valid form to `enqueue` and redirect to the job."""
    form = form_class(get_post_data(request), request.FILES or None)
    if form.is_valid():
        return redirect(enqueue(**form.cleaned_data))
    page = ConsolePage(request, page_name)
    page.status_code = 400 if form.is_bound else 200
    return page.render_response(form=form, **context)
