"""Builds the archive of a hidden board's frames, which must not identify their source."""

from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from tqdm import tqdm

from ..errors import DataError
from ..hidden.key import HiddenKeyRow
from .frame_files import FrameLocation, format_hidden_file_names, select_key_frames
from .frame_store import create_blank_frame, decode_image
from .writing import encode_jpeg

FrameReader = Callable[[FrameLocation], bytes | None]
"""Returns a frame as a JPEG or PNG file, or None to publish a blank frame instead."""

_ENCODING_BATCH_SIZE = 64


def locate_hidden_frames(
    key_rows: Iterable[HiddenKeyRow], clips: Mapping[str, Any], scored_ids: Collection[str]
) -> dict[str, FrameLocation | None]:
    """Return the source frame by published file name, for the samples of `key_rows`. None is a blank frame.

    `clips` is the result of `DatasetSpec.read_hidden_clips`. Raises DataError if it lacks a graph of a sample
    in `scored_ids`. The other samples were removed by a correction, but are still published.
    """
    graphs_by_key = {(uid, graph.uid): graph for uid, clip in clips.items() for graph in clip.graphs}
    frames_by_name: dict[str, FrameLocation | None] = {}
    for row in key_rows:
        for action_index, graph_uid in enumerate(row.graph_uids):
            names = format_hidden_file_names(row.id, action_index)
            if graph := graphs_by_key.get((row.clip_uid, graph_uid)):
                frames = select_key_frames(row.clip_uid, graph, row.observe_until_frame)
                frames_by_name.update(zip(names, frames, strict=True))
            elif row.id in scored_ids:
                raise DataError(
                    f"The annotations have no graph {graph_uid!r} in the clip {row.clip_uid!r}. "
                    "Pass the file that this split was last imported from."
                )
            else:
                frames_by_name |= dict.fromkeys(names)
    return frames_by_name


def write_hidden_archive(
    file: IO[bytes], frames_by_name: Mapping[str, FrameLocation | None], read_frame: FrameReader
) -> None:
    """Write a zip archive of `frames_by_name` to `file`. `read_frame` is called in this thread.

    The archive depends only on the names and the pixels: members are sorted by their secret names, have a
    constant timestamp, and are re-encoded without metadata. Raises DataError if a frame is not an image.
    """
    with (
        ZipFile(file, "w") as archive,
        ThreadPoolExecutor() as executor,
        tqdm(desc="Archiving", total=len(frames_by_name), unit="frame", leave=False, disable=None) as bar,
    ):
        for names in batched(sorted(frames_by_name), _ENCODING_BATCH_SIZE):
            frames = [frames_by_name[name] for name in names]
            contents = [read_frame(frame) if frame else None for frame in frames]
            for name, content in zip(names, executor.map(_reencode_frame, frames, contents), strict=True):
                member = ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, content)
            bar.update(len(names))


def _reencode_frame(frame: FrameLocation | None, content: bytes | None) -> bytes:
    if frame is None or content is None:
        return encode_jpeg(create_blank_frame())
    try:
        return encode_jpeg(decode_image(content))
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read the frame {frame.file_name}: {error}.") from error
