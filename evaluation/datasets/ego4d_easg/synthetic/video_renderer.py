"""Renders a video for each synthetic clip from its annotations. Requires the `video` extra."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import zip_longest
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL.Image import Image
from tqdm import tqdm

from ....errors import DataError
from ....video.writing import write_video
from ...base import SYNTHETIC_MARKER_FILENAME, is_synthetic_directory
from ..annotations import Clip
from ..master_file import MasterClip, read_master_file
from ..spec import EGO4D_EASG
from .scene_drawing import Scene, draw_background, draw_scene
from .source_writer import write_synthetic_dataset

FRAME_SIZE = (256, 144)
FRAME_RATE = 30
FRAMES_PER_DRAWING = 6
"""Between key frames, each drawing is repeated this often, because repeated frames encode quickly."""
TRAILING_FRAME_COUNT = 15


def write_synthetic_videos(source_directory: Path | None, output_directory: Path) -> int:
    """Write `<clip uid>.mp4` to `output_directory` for each synthetic clip, and return their count.

    The clips are those of `source_directory` and of its master.json, or for None the built-in sample's.
    Raises DataError for real annotations, whose rendered videos would reveal the labels to a method.
    """
    if source_directory is None:
        with TemporaryDirectory() as directory:
            write_synthetic_dataset(Path(directory))
            return write_synthetic_videos(Path(directory), output_directory)
    if not is_synthetic_directory(source_directory):
        raise DataError(
            f"{source_directory} is not a generated sample: it has no {SYNTHETIC_MARKER_FILENAME}. "
            "Write one with `easg manage write_sample`."
        )
    scenes_by_uid = {clip.uid: build_scenes(clip) for clip in EGO4D_EASG.read_source(source_directory).clips}
    if (master_path := source_directory / "master.json").is_file():
        scenes_by_uid |= {
            uid: build_master_scenes(clip) for uid, clip in read_master_file(master_path).items()
        }
    render_videos(scenes_by_uid, output_directory, FRAME_SIZE)
    return len(scenes_by_uid)


def build_scenes(clip: Clip) -> list[Scene]:
    """Return a scene for each graph of `clip`."""
    return [
        Scene(
            graph.verb,
            (graph.location.pre, graph.location.pnr, graph.location.post),
            {slot.object: (slot.boxes.pre, slot.boxes.pnr, slot.boxes.post) for slot in graph.slots},
            next((slot.object for slot in graph.slots if "dobj" in slot.relations), None),
        )
        for graph in clip.graphs
    ]


def build_master_scenes(clip: MasterClip) -> list[Scene]:
    """Return a scene for each graph of `clip`, from a master file."""
    return [
        Scene(
            graph.verb or "",
            (graph.pre, graph.pnr, graph.post),
            {label: list(map(sorted, clip.get_normalized_boxes(graph, label))) for *_, label in graph.edges},
            graph.action.noun if graph.action else None,
        )
        for graph in clip.graphs
    ]


def render_videos(
    scenes_by_uid: Mapping[str, Sequence[Scene]], output_directory: Path, size: tuple[int, int] = FRAME_SIZE
) -> None:
    """Write `<uid>.mp4` of `size` pixels to `output_directory` for each clip of `scenes_by_uid`."""
    paths = [output_directory / f"{uid}.mp4" for uid in scenes_by_uid]
    if invalid_path := next((path for path in paths if path.parent != output_directory), None):
        raise DataError(f"A clip uid contains a path separator: {invalid_path} is outside the directory.")
    with ThreadPoolExecutor(cpu_count()) as executor:
        results = executor.map(partial(render_video, size=size), paths, scenes_by_uid.values())
        for _ in tqdm(results, "Rendering", len(paths), leave=False, unit="video", disable=None):
            pass


def render_video(path: Path, scenes: Sequence[Scene], size: tuple[int, int] = FRAME_SIZE) -> None:
    """Write `scenes` to `path` with `size` pixels. A scene that overlaps an earlier one is omitted."""
    write_video(path, _iter_images(draw_background(path.stem, size), scenes), FRAME_RATE, "ultrafast")


def _iter_images(background: Image, scenes: Sequence[Scene]) -> Iterator[Image]:
    sequence: list[Scene] = []
    for scene in sorted(scenes, key=lambda scene: scene.frame_numbers):
        if not sequence or scene.frame_numbers[0] > sequence[-1].frame_numbers[2]:
            sequence.append(scene)
    next_frame_number = 0
    for scene, next_scene in zip_longest(sequence, sequence[1:]):
        pre, _, post = scene.frame_numbers
        yield from [background] * (pre - next_frame_number)
        for number in range(pre, post + 1):
            if number in scene.frame_numbers or (number - pre) % FRAMES_PER_DRAWING == 0:
                phase = float(np.interp(number, scene.frame_numbers, range(3)))
                image = draw_scene(background, scene, phase, next_scene)
            yield image
        next_frame_number = post + 1
    yield from [background] * TRAILING_FRAME_COUNT
