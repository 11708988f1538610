"""The paths of a project's images and videos on this site."""

from django.urls import reverse

from evaluation.video.frame_files import KEY_FRAME_NAMES
from leaderboard.annotation.models import Action, Clip, Project


def get_frame_urls(project: Project, action: Action) -> dict[str, str]:
    """Return the paths of the key frames of `action`, by frame name."""
    return {
        name: reverse("annotation-api:key-frame", args=(project.name, action.uid, name))
        for name in KEY_FRAME_NAMES
    }


def get_excerpt_url(project: Project, action: Action) -> str:
    """Return the path of the five-second video of `action`."""
    return reverse("annotation-api:excerpt", args=(project.name, action.uid))


def get_preview_url(project: Project, clip: Clip) -> str:
    """Return the path of the video of the whole `clip`."""
    return reverse("annotation-api:preview", args=(project.name, clip.pk))


def get_frame_url_template(project: Project, clip: Clip) -> str:
    """Return the path of a frame of `clip`, with the placeholder `{number}`."""
    first_url = reverse("annotation-api:preview-frame", args=(project.name, clip.pk, 0))
    return first_url.removesuffix("0/") + "{number}/"
