from types import SimpleNamespace

import pytest

from evaluation.video.frame_files import SampleFrames
from evaluation.video.local_samples import find_sample_frames

LOCATION = SimpleNamespace(clip_uid="clip", pre=10, pnr=20, post=30)


@pytest.mark.parametrize(
    ("observe_until_frame", "expected_numbers"),
    [(None, (10, 20, 30)), (30, (10, 20, 30)), (29, (10, 20, 20)), (10, (10, 10, 10)), (9, (None,) * 3)],
)
def test_last_visible_key_frame_replaces_later_ones(observe_until_frame, expected_numbers):
    assert SampleFrames("id", [LOCATION], observe_until_frame).list_file_names() == [
        [number and f"clip_{number:06d}.jpg" for number in expected_numbers]
    ]


def test_hidden_sample_has_only_secret_names():
    sample = SampleFrames("h12", [None, None])

    assert sample.is_hidden
    assert sample.list_frame_locations() == []
    assert sample.list_file_names()[1] == ["h12_001_pre.jpg", "h12_001_pnr.jpg", "h12_001_post.jpg"]


def test_real_windows_have_no_frame_after_observe_until_frame(real_source):
    samples = find_sample_frames("anticipation-t20", ["train", "val"], real_source)

    assert any(sample.action_locations[-1].post > sample.observe_until_frame for sample in samples)
    for sample in samples:
        assert all(
            frame.frame_number <= sample.observe_until_frame for frame in sample.list_frame_locations()
        )


def test_held_out_selects_every_train_graph(sample_source, sample_dataset):
    expected_ids = [graph.id for graph in sample_dataset.select_split("train").graphs]
    for split in ("train", "held-out"):
        assert [
            sample.sample_id for sample in find_sample_frames("sg-cls", [split], sample_source)
        ] == expected_ids
