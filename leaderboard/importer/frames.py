"""Imports the key frames that the clip explorer draws boxes over."""

from pathlib import Path

from django.core.files import File

from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.audit import log
from leaderboard.boards.models import Frame
from leaderboard.boards.selectors import get_public_dataset_version, load_dataset
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.files import store_file

JPEG_SIGNATURE = b"\xff\xd8\xff"


def import_frames(spec: AnyDatasetSpec, directory: Path) -> tuple[int, int]:
    """Store the frames of the dataset `spec` that are in `directory`. Return (new count, total count)."""
    if spec.explorer is None:
        raise ServiceError(f"{spec.title} has no clip explorer, so the site cannot show its frames.")
    version = get_public_dataset_version(spec)
    paths_by_name = {
        name: path
        for clip in (load_dataset(version).clips if version else ())
        for name, path in spec.explorer.iter_frame_files(clip, directory)
    }
    if not paths_by_name:
        raise ServiceError(
            f"{directory} has no frame of this site's data at <graph id>/<clip uid>_<frame name>.jpg."
        )
    stored_names = Frame.objects.filter(dataset_name=spec.name).values_list("name", flat=True)
    new_names = paths_by_name.keys() - set(stored_names)
    for name in sorted(new_names):
        with paths_by_name[name].open("rb") as file:
            if file.read(len(JPEG_SIGNATURE)) != JPEG_SIGNATURE:
                raise ServiceError(
                    f"{paths_by_name[name]} is not a JPEG file. Replace it and run this again."
                )
            Frame.objects.create(
                dataset_name=spec.name, name=name, file=store_file("frames", File(file)).name
            )
    log.record_event(None, "imported frames", f"{len(new_names)} frames")
    return len(new_names), len(paths_by_name)
