"""Synthetic features in the authors' file formats, to run the methods on the synthetic sample."""

import pickle
from functools import cache
from pathlib import Path

import torch

from baselines.generation.features import CLIP_FEATURE_FILE_NAME, REGION_FEATURE_FILE_NAMES
from evaluation.datasets.array_pickles import ArrayUnpickler
from evaluation.datasets.base import SYNTHETIC_MARKER_FILENAME
from evaluation.datasets.ego4d_easg.source import PICKLE_PATHS

CLIP_FEATURE_SIZE, REGION_FEATURE_SIZE = 2304, 1024
NOISE_TO_SIGNAL_RATIO = 8.0
"""High enough that a linear model misclassifies some samples."""


def write_synthetic_features(source_directory: Path, output_directory: Path, seed: int = 0) -> None:
    """Write features for the annotations in `source_directory` to `output_directory`, seeded by `seed`.

    Each feature is the ReLU of its labels' random vectors plus noise.
    """
    generator = torch.Generator().manual_seed(seed)

    @cache
    def get_label_vector(label: str, width: int) -> torch.Tensor:
        return torch.randn(width, generator=generator)

    def sample_features(labels: tuple[str, ...], width: int, *shape: int) -> torch.Tensor:
        signal = torch.stack([get_label_vector(label, width) for label in labels]).sum(0)
        return (signal / NOISE_TO_SIGNAL_RATIO + torch.randn(*shape, width, generator=generator)).relu()

    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / SYNTHETIC_MARKER_FILENAME).write_text(
        "These synthetic features were generated from the labels, without video.\n"
    )
    clips = {}
    for split, name in REGION_FEATURE_FILE_NAMES.items():
        with (source_directory / PICKLE_PATHS[split]).open("rb") as file:
            entries = ArrayUnpickler(file).load()
        regions: dict[str, dict[str, list[dict[str, torch.Tensor]]]] = {key: {} for key in entries}
        for key, entry in entries.items():
            for annotation_id, rows in entry["annotations"].items():
                clips[annotation_id] = sample_features((rows[0]["verb"],), CLIP_FEATURE_SIZE)
                regions[key][annotation_id] = [
                    {
                        frame: sample_features((row["obj"], row["rel"]), REGION_FEATURE_SIZE, len(boxes))
                        for frame, boxes in row["bbox"].items()
                    }
                    for row in rows
                ]
        with (output_directory / name).open("wb") as output:
            pickle.dump(regions, output)
    torch.save(clips, output_directory / CLIP_FEATURE_FILE_NAME)
