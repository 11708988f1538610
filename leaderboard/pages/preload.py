"""Preloads data when a web process starts, to reduce the latency of its first requests."""

from baselines.key_steps import select_key_steps
from evaluation.datasets import DATASETS
from leaderboard.boards.selectors import get_public_dataset_version, load_dataset


def preload_explorer() -> None:
    """Load each explorable dataset and scipy, which takes a quarter of a second."""
    for spec in DATASETS.values():
        if spec.explorer and (version := get_public_dataset_version(spec)):
            select_key_steps(spec.name, load_dataset(version).clips[0])
