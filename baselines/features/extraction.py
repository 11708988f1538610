"""Computes the clip and region features of samples, in batches and resumably."""

import hashlib
import os
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from baselines.features import DEFAULT_BATCH_SIZE
from baselines.features.backbone import Backbone
from baselines.features.crops import RowImages, load_row_images
from baselines.features.feature_file import FeatureFile, FeatureRow
from baselines.features.rows import RowSource
from baselines.progress import track_progress
from evaluation.video.frame_store import FrameStore

CHECKPOINT_INTERVAL_SECONDS = 60
_PREFETCHED_ROW_COUNT = 64


@dataclass(frozen=True)
class FeatureReport:
    path: Path
    computed_count: int
    existing_count: int


def extract_features(
    sources: Sequence[RowSource],
    store: FrameStore,
    backbone: Backbone,
    output_directory: Path,
    batch_size: int = DEFAULT_BATCH_SIZE,
) -> FeatureReport:
    """Add the rows `sources` to the feature file in `output_directory`, from the frames in `store`.

    A stored row is recomputed only if its frames or boxes changed. Finished rows are saved periodically, and
    also on an exception. `batch_size` counts images. Raises MethodError or DataError.
    """
    description = f"{backbone.name} at {backbone.image_size} pixels"
    feature_file = FeatureFile(output_directory, description, backbone.checksum)
    stored_fingerprints = {row_id: row.fingerprint for row_id, row in feature_file.read_rows().items()}
    output_directory.mkdir(parents=True, exist_ok=True)
    fingerprints = _compute_fingerprints(sources, store)
    pending = [source for source in sources if stored_fingerprints.get(source.id) != fingerprints[source.id]]
    unsaved_rows: dict[str, FeatureRow] = {}
    checkpoint_time = time.monotonic()
    try:
        with closing(_iter_row_images(pending, store, backbone.image_size)) as row_images:
            rows = zip(pending, _iter_row_features(row_images, backbone, batch_size), strict=True)
            for source, (clip, regions) in track_progress(rows, "Computing features", len(pending)):
                unsaved_rows[source.id] = FeatureRow(fingerprints[source.id], clip, regions)
                if time.monotonic() - checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS:
                    feature_file.update_rows(unsaved_rows)
                    unsaved_rows, checkpoint_time = {}, time.monotonic()
    finally:
        if unsaved_rows:
            feature_file.update_rows(unsaved_rows)
    return FeatureReport(feature_file.path, len(pending), len(sources) - len(pending))


def _compute_fingerprints(sources: Sequence[RowSource], store: FrameStore) -> dict[str, str]:
    names = list({name for source in sources for name in source.file_names if name})
    with ThreadPoolExecutor() as executor:
        digests = executor.map(lambda name: hashlib.sha256(store.read_bytes(name)).hexdigest(), names)
        digests_by_name = dict(zip(names, digests, strict=True))
    return {source.id: source.compute_fingerprint(digests_by_name) for source in sources}


def _iter_row_images(
    sources: Sequence[RowSource], store: FrameStore, image_size: int
) -> Generator[RowImages, None, None]:
    """Decode in threads, a bounded number of rows ahead of the backbone. Pillow releases the GIL."""
    executor = ThreadPoolExecutor(os.cpu_count())
    futures: deque[Future[RowImages]] = deque()
    try:
        for source in sources:
            futures.append(executor.submit(load_row_images, source, store, image_size))
            if len(futures) > _PREFETCHED_ROW_COUNT:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)


def _iter_row_features(
    row_images: Iterator[RowImages], backbone: Backbone, batch_size: int
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Yield each row's clip feature and region features. Batches are filled across rows."""
    layouts: deque[tuple[int, list[int]]] = deque()
    vectors: list[NDArray[np.float32]] = []

    def iter_images() -> Iterator[NDArray[np.uint8]]:
        for images, crop_counts in row_images:
            layouts.append((len(images), crop_counts))
            yield from images

    for images in batched(iter_images(), batch_size):
        vectors.extend(backbone.embed_images(np.stack(images)))
        while layouts and len(vectors) >= layouts[0][0]:
            image_count, crop_counts = layouts.popleft()
            yield _pool_row_vectors(np.stack(vectors[:image_count]), crop_counts)
            del vectors[:image_count]


def _pool_row_vectors(
    vectors: NDArray[np.float32], crop_counts: list[int]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Concatenate the key frames' vectors, whose order shows motion, and average each slot's crops."""
    start = frame_count = len(vectors) - sum(crop_counts)
    regions = np.zeros((len(crop_counts), vectors.shape[1]), np.float32)
    for slot_index, crop_count in enumerate(crop_counts):
        if crop_count:
            regions[slot_index] = vectors[start : start + crop_count].mean(0)
        start += crop_count
    return vectors[:frame_count].flatten(), regions
