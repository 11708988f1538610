"""Cross-validation folds of the train split, so that hyperparameters are never tuned on val."""

import hashlib

from msgspec import structs

from .datasets.base import AnyDataset
from .errors import DataError

HELD_OUT_SPLIT = "held-out"
FOLD_COUNT = 5
SYNTHETIC_FOLD_WARNING = (
    "These videos are from the made-up sample. Give --data or --download for the real ones."
)


def build_held_out_dataset[DatasetT: AnyDataset](dataset: DatasetT, fold: int = 0) -> DatasetT:
    """Return the train clips of `dataset`, with the videos of `fold` moved to the split `held-out`.

    Clips of one video share a person and a location, so they are assigned together. Each video is held out in
    exactly one fold. Raises DataError if there are fewer videos than folds.
    """
    train = dataset.select_split("train")
    video_uids = sorted(
        {clip.video_uid for clip in train.clips}, key=lambda uid: hashlib.sha256(uid.encode()).digest()
    )
    if len(video_uids) < FOLD_COUNT:
        raise DataError(
            f"The split {HELD_OUT_SPLIT} requires at least {FOLD_COUNT} train videos; "
            f"the dataset has {len(video_uids)}."
        )
    held_out_video_uids = set(video_uids[fold::FOLD_COUNT])
    clips = (
        structs.replace(clip, split=HELD_OUT_SPLIT) if clip.video_uid in held_out_video_uids else clip
        for clip in train.clips
    )
    return structs.replace(train, clips=tuple(clips))
