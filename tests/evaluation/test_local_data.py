import shutil

import pytest

from evaluation import serialization
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from evaluation.datasets.ego4d_easg import source
from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG
from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset
from evaluation.errors import DataError
from evaluation.local_data import find_board, find_boards, find_inputs, find_task
from evaluation.tracks import TRACKS


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EASG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def board_directory(tmp_path, get_task, sample_dataset):
    """One board's directory, as written by `easg download`."""
    directory, task = tmp_path / "easg-data" / "sg-cls" / "sample", get_task("sg-cls")
    directory.mkdir(parents=True)
    (directory / "inputs.json").write_bytes(serialization.encode_inputs(task.inputs))
    (directory / "labels.json").write_bytes(serialization.encode_labels(task))
    (directory / "train.json").write_bytes(
        serialization.encode_train_dataset(sample_dataset.select_split("train"))
    )
    return directory


def test_default_data_is_the_synthetic_sample(get_task):
    assert [(board.track, board.split) for board in find_boards(None, None)] == [
        (track, "sample") for track in TRACKS
    ]
    assert find_task("edge-cls", "sample") == get_task("edge-cls")
    with pytest.raises(DataError, match=r"No data for edge-cls/val on this machine \(splits found: sample\)"):
        find_task("edge-cls", "val")
    with pytest.raises(DataError, match=r"There is no track 'edge'\. The tracks are edge-cls"):
        find_task("edge", "val")


def test_real_source_has_a_board_for_each_split_of_its_tracks(sample_source, tmp_path):
    directory = shutil.copytree(
        sample_source, tmp_path / "clone", ignore=shutil.ignore_patterns(SYNTHETIC_MARKER_FILENAME)
    )
    assert [(board.track, board.split) for board in find_boards(None, None, directory)] == [
        (name, split)
        for name, track in TRACKS.items()
        if track.dataset is EGO4D_EASG
        for split in track.splits
    ]
    assert {
        clip.split for clip in find_board("summarization", "trainval", directory).train_dataset.clips
    } == {"train"}


@pytest.mark.parametrize("parent_count", [None, 0, 1, 2])
def test_download_is_found_from_any_of_its_directories(
    board_directory, get_task, sample_dataset, cache_directory, parent_count
):
    board = find_board(
        "sg-cls", "sample", None if parent_count is None else board_directory.joinpath(*[".."] * parent_count)
    )
    assert (board.task, board.train_dataset) == (get_task("sg-cls"), sample_dataset.select_split("train"))
    assert not cache_directory.exists()


def test_missing_or_corrupt_download_files_are_reported(board_directory):
    (board_directory / "labels.json").unlink()
    assert find_inputs("sg-cls", "sample").samples
    with pytest.raises(DataError, match="A hidden split is scored only by its server"):
        find_task("sg-cls", "sample")
    (board_directory / "inputs.json").write_text("{")
    with pytest.raises(DataError, match=r"Cannot read .*inputs\.json.*Download or import it again"):
        find_inputs("sg-cls", "sample")


def test_explicit_directory_never_falls_back_to_the_sample(tmp_path):
    with pytest.raises(DataError, match="7 of 7 files are missing"):
        find_task("edge-cls", "sample", tmp_path)


def test_source_is_cached_until_it_changes(tmp_path, monkeypatch):
    read_directories, read_source = [], source.read_source
    monkeypatch.setattr(
        source, "read_source", lambda directory: read_directories.append(directory) or read_source(directory)
    )
    write_synthetic_dataset(tmp_path, scale=0.2)
    initial_task = find_task("edge-cls", "sample", tmp_path)
    assert find_task("edge-cls", "sample", tmp_path) == initial_task
    assert find_task("sg-cls", "sample", tmp_path).labels == initial_task.labels
    assert len(read_directories) == 1
    write_synthetic_dataset(tmp_path, seed=1, scale=0.2)
    assert find_task("edge-cls", "sample", tmp_path) != initial_task


def test_corrupt_or_unwritable_cache_is_ignored(sample_source, get_task, cache_directory):
    find_task("edge-cls", "sample", sample_source)
    for path in cache_directory.glob("built/*/*"):
        assert path.stat().st_mode & 0o077 == 0
        path.write_bytes(path.read_bytes()[:100])
    assert find_task("edge-cls", "sample", sample_source) == get_task("edge-cls")
    shutil.rmtree(cache_directory)
    cache_directory.write_text("a file where the directory should be")
    assert find_task("edge-cls", "sample", sample_source) == get_task("edge-cls")
