"""The benchmark's tracks. A new track is a package here and an item in `_REGISTERED_TRACKS`."""

from typing import Any

from ..datasets.base import AnyDataset, AnyDatasetSpec
from ..errors import DataError
from ..task import Inputs, Labels, Task
from .action_genome.track import AG_PREDCLS, AG_SGCLS, AG_SGDET
from .anticipation.track import ANTICIPATION_T5, ANTICIPATION_T20
from .base import AnyTrack
from .detection.track import EASG_DET
from .generation.track import EASG_CLS, EDGE_CLS, SG_CLS
from .summarization.track import SUMMARIZATION

_REGISTERED_TRACKS: tuple[AnyTrack, ...] = (
    EDGE_CLS,
    SG_CLS,
    EASG_CLS,
    EASG_DET,
    ANTICIPATION_T5,
    ANTICIPATION_T20,
    SUMMARIZATION,
    AG_PREDCLS,
    AG_SGCLS,
    AG_SGDET,
)
TRACKS: dict[str, AnyTrack] = {track.name: track for track in _REGISTERED_TRACKS}


def get_dataset_tracks(spec: AnyDatasetSpec) -> list[AnyTrack]:
    """Return the tracks of the dataset `spec`, in registry order."""
    return [track for track in TRACKS.values() if track.dataset.name == spec.name]


def build_task(track: AnyTrack, dataset: AnyDataset, split: str) -> Task[Any, Any]:
    """Return the task of `track` on the public `split` of `dataset`.

    It has one live part, whose samples are sorted by clip, then by time. Raises DataError if it is empty.
    """
    examples = track.build_examples(dataset.select_split(split).clips, dataset.select_split("train"))
    if not examples:
        raise DataError(f"This dataset has no samples for {track.name} in the split “{split}”.")
    clip_ids, samples, targets = zip(*examples, strict=True)
    train_video_uids = {clip.video_uid for clip in dataset.select_split("train").clips}
    unseen_clip_ids = {clip.uid for clip in dataset.clips if clip.video_uid not in train_video_uids}
    labels = Labels(
        tuple(range(len(samples))),
        clip_ids,
        targets,
        tuple(sorted(unseen_clip_ids.intersection(clip_ids))),
        track.get_annotation_file(dataset),
    )
    return Task(Inputs(track.name, split, dataset.vocabulary, samples), {"live": labels})
