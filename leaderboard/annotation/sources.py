"""Reads the videos and the table that an organiser gives, and matches the rows to the videos."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from django.core.files import File

from evaluation.annotation.seed_files import read_seed_file
from evaluation.annotation.seeds import MAX_UID_LENGTH, ActionSeed
from evaluation.errors import DataError
from evaluation.formats.message_formatting import quote_text
from evaluation.video.extraction import VIDEO_SUFFIXES, find_videos
from leaderboard.core.exceptions import ServiceError

MAX_QUOTED_ISSUE_COUNT = 5


@dataclass(frozen=True)
class ProjectSources:
    actions_path: Path | None = None
    video_directory: Path | None = None
    uploaded_videos: Sequence[File[bytes]] = ()
    should_mark: bool = True
    """Whether a video without actions gets mark tasks."""


@dataclass(frozen=True)
class MatchedSources:
    """Videos and seeds are keyed by the video's uid: its file name without the suffix."""

    videos: dict[str, Path | File[bytes]]
    seeds: dict[str, list[ActionSeed]]
    issues: list[str]


def match_sources(sources: ProjectSources, existing_uids: Collection[str]) -> MatchedSources:
    """Read `sources`, whose rows can also name the videos `existing_uids`.

    Raises ServiceError if there is no video, or a table without a usable row.
    """
    videos, issues = _list_videos(sources)
    uids = {*videos, *existing_uids}
    if not uids:
        raise ServiceError(
            f"{sources.video_directory or 'The upload'} has no video file ({', '.join(VIDEO_SUFFIXES)})."
        )
    if sources.actions_path is None:
        return MatchedSources(videos, {}, issues)
    try:
        seed_file = read_seed_file(sources.actions_path, uids)
    except DataError as error:
        raise ServiceError(str(error)) from None
    issues += seed_file.errors
    # A name that matches several videos except for its case must match exactly.
    uids_by_folded_name = defaultdict(list)
    for uid in uids:
        uids_by_folded_name[_fold_name(uid)].append(uid)
    seeds = defaultdict(list)
    for seed in seed_file.actions:
        name = seed.video if seed.video in uids else _strip_path(seed.video)
        matches = [name] if name in uids else uids_by_folded_name[_fold_name(name)]
        if len(matches) == 1:
            seeds[matches[0]].append(seed)
        else:
            issues.append(f"{seed.location}: There is no video {quote_text(seed.video)}.")
    if not seeds:
        raise ServiceError(
            f"None of the actions in {sources.actions_path.name} is usable, so nothing was changed. "
            + " ".join(issues[:MAX_QUOTED_ISSUE_COUNT])
        )
    return MatchedSources(videos, dict(seeds), issues)


def _list_videos(sources: ProjectSources) -> tuple[dict[str, Path | File[bytes]], list[str]]:
    candidates: list[tuple[str, Path | File[bytes]]] = []
    if directory := sources.video_directory:
        try:
            if not directory.is_dir():
                raise ServiceError(f"{directory} is not a directory. Give the directory of the video files.")
            paths_by_uid = find_videos(directory.absolute())
        except OSError as error:
            raise ServiceError(f"Cannot list the videos in {directory}: {error.strerror}.") from None
        # macOS writes a `._NAME` file beside each file on some volumes.
        candidates += sorted(item for item in paths_by_uid.items() if not item[0].startswith("."))
    candidates += [(Path(file.name or "").stem, file) for file in sources.uploaded_videos]
    videos, issues = {}, []
    for uid, source in candidates:
        if not uid.strip() or not uid.isprintable() or len(uid) > MAX_UID_LENGTH:
            issues.append(f"The video {uid!r} needs a name of 1 to {MAX_UID_LENGTH} printable characters.")
        elif uid in videos:
            issues.append(f"Two videos have the name {quote_text(uid)}. The first is used.")
        else:
            videos[uid] = source
    return videos, issues


def _strip_path(text: str) -> str:
    """Return `text` without directories, in either notation, and without a video suffix."""
    path = PureWindowsPath(text)
    return path.stem if path.suffix.lower() in VIDEO_SUFFIXES else path.name


def _fold_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
