import pytest

from evaluation.errors import DataError
from evaluation.held_out import FOLD_COUNT, HELD_OUT_SPLIT, build_held_out_dataset
from evaluation.local_data import find_board, find_boards


def test_folds_partition_train_videos(sample_dataset, sample_source):
    train_clips, all_held_out_uids = sample_dataset.select_split("train").clips, []
    for fold in range(FOLD_COUNT):
        board = find_board("sg-cls", HELD_OUT_SPLIT, sample_source, fold)
        held_out_uids = {sample.location.video_uid for sample in board.inputs.samples}
        assert held_out_uids
        assert board.train_dataset.clips == tuple(
            clip for clip in train_clips if clip.video_uid not in held_out_uids
        )
        assert board.sample_ids == [sample.id for sample in board.inputs.samples]
        all_held_out_uids += held_out_uids
    assert sorted(all_held_out_uids) == sorted({clip.video_uid for clip in train_clips})


def test_folds_require_five_videos(sample_dataset):
    first_clip = sample_dataset.select_split("train").clips[0]
    with pytest.raises(DataError, match="at least 5 train videos"):
        build_held_out_dataset(sample_dataset.select_clips({first_clip.uid}))


@pytest.mark.parametrize("fold", [-1, 5, 1.0, "1"])
def test_invalid_fold_is_rejected(fold):
    with pytest.raises(DataError, match="an integer from 0 to 4"):
        find_board("sg-cls", HELD_OUT_SPLIT, fold=fold)


def test_only_the_held_out_split_has_folds():
    assert {board.fold for board in find_boards(None, None)} == {None}
    with pytest.raises(DataError, match="Only the split held-out has folds"):
        find_board("sg-cls", "sample", fold=0)
