"""The rows of a feature file, and the frames and boxes that each is computed from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from baselines.generation.features import format_action_feature_id
from evaluation.video.frame_files import SampleFrames
from evaluation.video.frame_store import FrameStore
from evaluation.vocabulary import Box


class RowSource(NamedTuple):
    id: str
    file_names: Sequence[str | None]
    """The PRE, PNR and POST frames. None is a blank frame."""
    slot_boxes: Sequence[Sequence[Sequence[Box]]]
    """Per slot in the published order and per key frame, its boxes."""

    def compute_fingerprint(self, digests_by_name: Mapping[str, str]) -> str:
        """Return a digest of the row's boxes and of its frames' content, from `digests_by_name`."""
        frame_digests = [name and digests_by_name[name] for name in self.file_names]
        # The boxes are rounded, so that the source files and a board's JSON give the same digest.
        boxes = [
            [[f"{value:.5f}" for box in boxes for value in box] for boxes in slot] for slot in self.slot_boxes
        ]
        return hashlib.sha256(repr((frame_digests, boxes)).encode()).hexdigest()[:32]


def list_row_sources(samples: Iterable[SampleFrames]) -> list[RowSource]:
    """Return a row for each sample with slots, and for each distinct action of the other samples."""
    sources_by_id = {}
    for sample in samples:
        for file_names in sample.list_file_names():
            row_id = sample.sample_id if sample.slot_boxes else format_action_feature_id(file_names)
            sources_by_id[row_id] = RowSource(row_id, file_names, sample.slot_boxes)
    return list(sources_by_id.values())


def resolve_missing_frames(
    sources: Sequence[RowSource], store: FrameStore, allow_missing: bool
) -> tuple[list[RowSource], int]:
    """Return `sources` with a blank frame for each file that `store` lacks, and the count of those files.

    Raises DataError for a missing file unless `allow_missing`, and always if every file is missing.
    """
    names = {name for source in sources for name in source.file_names if name}
    missing_names = set(store.list_missing_names(names))
    if missing_names == names:
        store.require_names(names)
    elif not allow_missing:
        store.require_names(names, "--allow-missing replaces them with blank frames.")
    return [
        source._replace(file_names=[None if name in missing_names else name for name in source.file_names])
        for source in sources
    ], len(missing_names)
