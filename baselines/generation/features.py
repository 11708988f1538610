"""Visual features by graph id, with slots in the published order. This module imports no torch."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from baselines.generation.timeline import FloatArray
from baselines.method import MethodError
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.download import download_file
from evaluation.tracks.generation.types import GraphSample

FEATURES_BASE_URL = "https://iplab.dmi.unict.it/sharing/EASG"
CLIP_FEATURE_FILE_NAME = "verb_features.pt"
REGION_FEATURE_FILE_NAMES = {"train": "roi_feats_train.pkl", "val": "roi_feats_val.pkl"}
FEATURE_FILE_NAMES = (CLIP_FEATURE_FILE_NAME, *REGION_FEATURE_FILE_NAMES.values())


def download_features(output_directory: Path) -> Path:
    """Download the authors' three files to `output_directory`, skipping existing ones, and return it.

    The authors publish no checksums.
    """
    for name in FEATURE_FILE_NAMES:
        download_file(f"{FEATURES_BASE_URL}/{name}", output_directory / name)
    return output_directory


def format_action_feature_id(file_names: Sequence[str | None]) -> str:
    """Return the feature id of an observed action with the key frames `file_names`. Windows share it."""
    return "+".join(name or "" for name in file_names)


@dataclass(frozen=True)
class VisualFeatures:
    features_by_graph_id: dict[str, tuple[FloatArray, FloatArray]]
    """Each graph's clip feature [width] and its slots' region features [slots, width]."""

    def get_clip_features(self, action_ids: Sequence[str]) -> FloatArray:
        """Return the clip features [actions, width] of `action_ids`, from `format_action_feature_id`."""
        if missing_ids := [key for key in action_ids if key not in self.features_by_graph_id]:
            raise MethodError(
                f"The features are missing for {len(missing_ids):,} of {len(action_ids):,} observed actions, "
                f"such as {missing_ids[0]}. Run `easg features` for this track, on train and on the split."
            )
        return np.stack([self.features_by_graph_id[key][0] for key in action_ids])

    def get_sample_features(self, samples: Sequence[GraphSample]) -> tuple[FloatArray, FloatArray]:
        """Return the clip features [graphs, width] and region features [slots, width] of `samples`."""
        if missing_ids := [sample.id for sample in samples if sample.id not in self.features_by_graph_id]:
            raise MethodError(
                f"The features are missing for {len(missing_ids):,} of {len(samples):,} graphs, "
                f"such as {missing_ids[0]}. Run `easg features` for this track, on train and on the split. "
                "For a hidden split, its organiser's .npz in the --features directory also works."
            )
        for sample in samples:
            if (feature_row_count := len(self.features_by_graph_id[sample.id][1])) != len(sample.slots):
                raise MethodError(
                    f"{sample.id} has {len(sample.slots)} slots, and its features have {feature_row_count}."
                )
        clips, regions = zip(*(self.features_by_graph_id[sample.id] for sample in samples), strict=True)
        return np.stack(clips), np.concatenate(regions)


def read_features(path: Path, train: Dataset) -> VisualFeatures:
    """Return the features in `path`, an .npz file or a directory of them.

    Synthetic features are accepted only if `train` is synthetic.
    """
    file_paths = sorted(path.glob("*.npz")) if path.is_dir() else [path]
    if not file_paths:
        raise MethodError(
            f"{path} has no .npz file of features, which `easg features` writes. The authors' "
            f"{', '.join(FEATURE_FILE_NAMES)}, from `easg download --features`, also work."
        )
    features_by_graph_id: dict[str, tuple[FloatArray, FloatArray]] = {}
    for file_path in file_paths:
        file_features, is_synthetic = _read_feature_file(file_path)
        # Synthetic features are generated from the labels, so they would leak the targets.
        if is_synthetic and not train.is_synthetic:
            raise MethodError(f"The features in {path} are synthetic; they require the synthetic sample.")
        features_by_graph_id |= file_features
    clip_widths = {len(clip) for clip, _ in features_by_graph_id.values()}
    region_widths = {regions.shape[1] for _, regions in features_by_graph_id.values() if len(regions)}
    if len(clip_widths) > 1 or len(region_widths) > 1:
        raise MethodError(f"The .npz files in {path} have different feature widths; all must be equal.")
    return VisualFeatures(features_by_graph_id)


def _read_feature_file(path: Path) -> tuple[dict[str, tuple[FloatArray, FloatArray]], bool]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            ids, clips = arrays["ids"].astype(str), arrays["clips"].astype(np.float32, copy=False)
            # The observed actions of anticipation have no slots.
            slot_counts, regions = np.zeros(len(ids), int), np.zeros((0, 0), np.float32)
            if "slots" in arrays or "regions" in arrays:
                slot_counts, regions = arrays["slots"], arrays["regions"].astype(np.float32, copy=False)
            is_synthetic = bool(arrays.get("made_up", False))
        expected_row_counts = (len(ids), len(ids), slot_counts.sum())
        if (len(slot_counts), *clips.shape[:-1], *regions.shape[:-1]) != expected_row_counts or (
            slot_counts < 0
        ).any():
            raise ValueError("its arrays do not match in shape")
        if not (np.isfinite(clips).all() and np.isfinite(regions).all()):
            raise ValueError("it contains values that are not finite")
        graph_features = zip(clips, np.split(regions, np.cumsum(slot_counts)[:-1]), strict=True)
        return dict(zip(ids.tolist(), graph_features, strict=True)), is_synthetic
    except (OSError, EOFError, zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise MethodError(
            f"Cannot read the features {path}: {error}. Expected the arrays ids [graphs], slots [graphs] "
            "(slot counts), clips [graphs, width] and regions [slots, width]."
        ) from error
