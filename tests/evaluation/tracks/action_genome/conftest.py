"""Generated annotations, with the file that drops small boxes, and simulated predictions for them."""

from functools import cache

import numpy as np
import pytest

import easg
from benchmarks.sttran_outputs import iter_video_outputs
from evaluation.datasets.action_genome.synthetic import write_synthetic_dataset
from evaluation.local_data import find_task


@pytest.fixture(scope="session")
def ag_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("action-genome")
    write_synthetic_dataset(directory, 1, 10, 24, 4, include_filtered_file=True)
    return directory


@pytest.fixture(scope="session")
def load_board(ag_directory):
    return cache(lambda track: easg.load(track, "sample", ag_directory))


@pytest.fixture(scope="session")
def load_task(ag_directory):
    return cache(lambda track: find_task(track, "sample", ag_directory))


@pytest.fixture(scope="session")
def simulate_outputs(load_task):
    """`simulate_outputs(track, seed, has_ties)` returns the frame ids and the output of each video."""
    return lambda track, seed=0, has_ties=False: list(
        iter_video_outputs(load_task(track), np.random.default_rng(seed), has_ties=has_ties)
    )


@pytest.fixture
def save_outputs(load_board, tmp_path):
    """`save_outputs(track, outputs)` returns the arrays of the file that the collector writes."""

    def collect_arrays(track, outputs):
        collector = easg.SttranCollector(load_board(track))
        for frame_ids, output in outputs:
            collector.add(frame_ids, output)
        with np.load(collector.write(tmp_path / "collected.npz")) as arrays:
            return dict(arrays)

    return collect_arrays
