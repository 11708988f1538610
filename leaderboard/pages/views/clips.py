"""The clip explorer. On real data it requires the dataset's licence."""

from typing import Any

from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_safe

from baselines.key_steps import rank_key_objects, select_key_steps
from evaluation.datasets import DATASETS
from evaluation.datasets.presentation import ClipExplorer
from leaderboard.accounts.licence import require_licence
from leaderboard.boards.models import DatasetVersion, Frame
from leaderboard.boards.selectors import get_public_dataset_version, load_dataset
from leaderboard.pages.explorer import build_clip_step, describe_clip, search_clips

CLIPS_PER_PAGE = 25


@require_safe
@never_cache
def list_clips(request: HttpRequest, dataset_name: str) -> HttpResponse:
    _, version = _get_authorized_dataset(request, dataset_name)
    query, split = request.GET.get("q", "").strip(), request.GET.get("split", "")
    matches = [match for match in search_clips(version, query) if split in ("", match.clip.split)]
    context = {
        "dataset": DATASETS[dataset_name],
        "page": Paginator(matches, CLIPS_PER_PAGE).get_page(request.GET.get("page")),
        "splits": sorted({match.clip.split for match in search_clips(version, "")}),
        "query": query,
        "split": split,
    }
    return render(request, "pages/clips.html", context)


@require_safe
@never_cache
def show_clip(request: HttpRequest, dataset_name: str, uid: str) -> HttpResponse:
    explorer, version = _get_authorized_dataset(request, dataset_name)
    clip = next((clip for clip in load_dataset(version).clips if clip.uid == uid), None)
    if clip is None or not (overview := describe_clip(explorer, clip)).step_titles:
        raise Http404
    sample_id = request.GET.get("sample")
    step_number = request.GET.get("step") or (
        explorer.find_step_index(clip, sample_id) + 1 if sample_id else 1
    )
    page = Paginator(overview.step_titles, 1).get_page(step_number)
    description = explorer.describe_step(clip, page.number - 1)
    context = {
        "dataset": DATASETS[dataset_name],
        "clip": overview,
        "page": page,
        "step": build_clip_step(dataset_name, clip.split, description),
        "selected_variant": next(
            (variant for variant in description.variants if variant.sample_id == sample_id), None
        ),
        "key_objects": rank_key_objects(dataset_name, clip),
        "key_steps": {
            index + 1: overview.step_titles[index] for index in select_key_steps(dataset_name, clip)
        },
    }
    return render(request, "pages/clip.html", context)


@require_safe
@cache_control(private=True, max_age=3600)
def serve_frame(request: HttpRequest, dataset_name: str, graph_id: str, frame_name: str) -> FileResponse:
    _get_authorized_dataset(request, dataset_name)
    frame = get_object_or_404(Frame, dataset_name=dataset_name, name=f"{graph_id}/{frame_name}")
    return FileResponse(frame.file.open("rb"), content_type="image/jpeg")


def _get_authorized_dataset(
    request: HttpRequest, dataset_name: str
) -> tuple[ClipExplorer[Any], DatasetVersion]:
    spec = DATASETS[dataset_name]
    version = get_public_dataset_version(spec)
    if version is None or spec.explorer is None:
        raise Http404
    if version.kind != version.Kind.SAMPLE:
        require_licence(request.user, spec)
    return spec.explorer, version
