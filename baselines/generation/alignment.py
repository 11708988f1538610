"""Converts the authors' feature files to the published slot order.

Their rows follow the annotation rows, which start with the direct object, and only the object labels identify
the rows of a slot. Alignment therefore runs before a method, which reads only the result.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from baselines.generation.features import (
    CLIP_FEATURE_FILE_NAME,
    FEATURE_FILE_NAMES,
    REGION_FEATURE_FILE_NAMES,
)
from baselines.generation.tensor_files import TensorUnpickler, load_tensor_file
from baselines.generation.timeline import FloatArray
from baselines.method import MethodError
from baselines.progress import track_progress
from evaluation.cache import get_cache_directory, open_atomic
from evaluation.datasets.array_pickles import ArrayUnpickler
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from evaluation.datasets.ego4d_easg.annotations import Graph
from evaluation.datasets.ego4d_easg.source import PICKLE_PATHS, read_source


def align_features(feature_directory: Path, find_source_directory: Callable[[], Path]) -> Path:
    """Return the directory that a method reads instead of `feature_directory`.

    The authors' files are aligned once, into the cache, with the annotations in `find_source_directory()`.
    """
    if not any((feature_directory / name).exists() for name in FEATURE_FILE_NAMES):
        return feature_directory
    if missing_names := [name for name in FEATURE_FILE_NAMES if not (feature_directory / name).is_file()]:
        raise MethodError(
            f"{feature_directory} is missing {' and '.join(missing_names)}. "
            "`easg download --features` fetches the files."
        )
    source_directory = find_source_directory()
    extra_paths = sorted(feature_directory.glob("*.npz"))
    is_synthetic = (feature_directory / SYNTHETIC_MARKER_FILENAME).exists()
    input_paths = [
        *(feature_directory / name for name in FEATURE_FILE_NAMES),
        *(source_directory / name for name in PICKLE_PATHS.values()),
        *extra_paths,
        Path(__file__),
    ]
    file_stats = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in input_paths]
    output_directory = (
        get_cache_directory()
        / "features"
        / hashlib.sha256(repr((file_stats, is_synthetic)).encode()).hexdigest()[:20]
    )
    if not (output_directory / "authors.npz").exists():
        ids, clips, regions = zip(*_iter_graph_features(feature_directory, source_directory), strict=True)
        with _translate_read_errors(feature_directory):
            arrays = {"clips": np.stack(clips), "regions": np.concatenate(regions)}
        for extra_path in extra_paths:
            with open_atomic(output_directory / f"extra-{extra_path.name}") as file:
                file.write(extra_path.read_bytes())
        with open_atomic(output_directory / "authors.npz") as file:
            np.savez(
                file,
                allow_pickle=False,
                ids=ids,
                slots=list(map(len, regions)),
                made_up=is_synthetic,
                **arrays,
            )
    return output_directory


def _iter_graph_features(
    feature_directory: Path, source_directory: Path
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    dataset = read_source(source_directory)
    with _translate_read_errors(feature_directory / CLIP_FEATURE_FILE_NAME):
        clips = load_tensor_file(feature_directory / CLIP_FEATURE_FILE_NAME)
    for split, name in track_progress(
        REGION_FEATURE_FILE_NAMES.items(), "Reading features", len(REGION_FEATURE_FILE_NAMES)
    ):
        with (source_directory / PICKLE_PATHS[split]).open("rb") as file:
            annotations = ArrayUnpickler(file).load()
        with _translate_read_errors(feature_directory / name), (feature_directory / name).open("rb") as file:
            regions = TensorUnpickler(file).load()
        for graph in dataset.graphs:
            # The id of a key's second graph has a suffix.
            key = graph.id if graph.id in annotations else graph.id.rpartition("_")[0]
            if key in annotations:
                with _translate_read_errors(feature_directory / CLIP_FEATURE_FILE_NAME):
                    clip_feature = clips[graph.location.annotation_ids[-1]].detach().float().numpy()
                with _translate_read_errors(feature_directory / name):
                    yield (
                        graph.id,
                        clip_feature,
                        _compute_slot_means(graph, annotations[key]["annotations"], regions[key]),
                    )


def _compute_slot_means(graph: Graph, annotations: Any, regions: Any) -> FloatArray:
    tensors_by_object: dict[str, list[torch.Tensor]] = {slot.object: [] for slot in graph.slots}
    for annotation_id in graph.location.annotation_ids:
        rows, features = annotations[annotation_id], regions[annotation_id]
        if len(rows) != len(features):
            raise ValueError(
                f"{graph.id} has {len(rows)} annotated rows and {len(features)} rows of features"
            )
        for row, frames in zip(rows, features, strict=True):
            if row["verb"] == graph.verb:
                tensors_by_object[row["obj"]] += frames.values()
    return (
        torch.stack([torch.cat(tensors).float().mean(0) for tensors in tensors_by_object.values()])
        .detach()
        .numpy()
    )


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        pickle.UnpicklingError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise MethodError(
            f"Cannot read the features {path}: {cause}. They must match the annotations. "
            "If the file is corrupt, delete it and run `easg download --features`."
        ) from error
