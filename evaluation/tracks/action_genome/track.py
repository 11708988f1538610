"""The three Action Genome tracks. Modules that other tracks do not need are imported on first use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import (
    FILTERED_OBJECT_FILE_NAME,
    OBJECT_FILE_NAME,
    ActionGenomeDataset,
    FrameGraph,
    Video,
)
from ...datasets.action_genome.spec import ACTION_GENOME
from ...error_analysis import Breakdown, ClassSupport, Confusion, Content
from ..base import MetricColumn, Track
from ..illustration import SampleIllustration
from .types import CONSTRAINT_MODES, K_VALUES, FrameInputs, FrameLabels, FramePredictions, FrameSample

if TYPE_CHECKING:
    from ...formats.base import SubmissionFormat
    from .matching import Matches


@dataclass(frozen=True, kw_only=True)
class ActionGenomeTrack(Track[FrameSample, FrameGraph, FramePredictions]):
    gives_boxes: bool
    gives_labels: bool

    @property
    def submission_format(self) -> "SubmissionFormat[FrameSample, FramePredictions]":
        from .submission_format import ActionGenomeFormat

        return ActionGenomeFormat()

    def get_annotation_file(self, dataset: ActionGenomeDataset) -> str:
        return (
            FILTERED_OBJECT_FILE_NAME
            if dataset.has_filtered_file and not self.gives_labels
            else OBJECT_FILE_NAME
        )

    def build_examples(
        self, clips: Sequence[Video], train_dataset: ActionGenomeDataset
    ) -> list[tuple[str, FrameSample, FrameGraph]]:
        is_filtered = self.get_annotation_file(train_dataset) == FILTERED_OBJECT_FILE_NAME
        return [
            (
                video.uid,
                FrameSample(
                    frame.id,
                    frame.size,
                    frame.graph.boxes if self.gives_boxes else (),
                    frame.graph.labels if self.gives_labels else (),
                ),
                frame.graph,
            )
            for video in clips
            for frame in (video.filtered_frames if is_filtered else video.frames)
        ]

    def compute_sample_statistics(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels
    ) -> NDArray[np.float64]:
        return self.sum_statistics(predictions, labels, np.arange(len(labels.targets)))

    def sum_statistics(
        self, predictions: FramePredictions, labels: FrameLabels, groups: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        from .recall import sum_statistics

        return sum_statistics(_match_predictions(predictions, labels), groups)

    def compute_metrics(self, totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        from .recall import compute_metrics

        return compute_metrics(totals)

    def compute_ranking_metric(
        self, weights: NDArray[np.float64], per_clip_sums: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        from .recall import compute_resampled_metric

        return compute_resampled_metric(self.ranking_metric, weights, per_clip_sums)

    def describe_sample(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels, index: int
    ) -> tuple[Content, Content]:
        illustration = self.illustrate_sample(predictions, inputs, labels, index)
        return illustration.predicted, illustration.target

    def illustrate_sample(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels, index: int
    ) -> SampleIllustration:
        from .error_analysis import illustrate_frame

        return illustrate_frame(predictions, inputs, labels, index)

    def compute_breakdowns(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels
    ) -> list[Breakdown]:
        from .error_analysis import compute_breakdowns

        return compute_breakdowns(_match_predictions(predictions, labels), inputs.vocabulary)

    def compute_class_breakdowns(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels
    ) -> dict[str, Breakdown]:
        from .error_analysis import compute_class_breakdowns

        return compute_class_breakdowns(_match_predictions(predictions, labels), inputs.vocabulary)

    def compute_class_support(self, inputs: FrameInputs, labels: FrameLabels) -> list[ClassSupport]:
        from .ground_truth import compute_relation_support

        return [compute_relation_support(labels, inputs.vocabulary)]

    def compute_confusions(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels
    ) -> list[Confusion]:
        from .error_analysis import compute_confusions

        return compute_confusions(_match_predictions(predictions, labels), inputs.vocabulary)

    def prepare_scoring(self, inputs: FrameInputs, labels: FrameLabels) -> None:
        from .ground_truth import get_ground_truth

        get_ground_truth(labels)

    def build_warnings(
        self, predictions: FramePredictions, inputs: FrameInputs, labels: FrameLabels
    ) -> list[str]:
        from .diagnostics import build_convention_warnings

        return build_convention_warnings(_match_predictions(predictions, labels), inputs, labels)


def _match_predictions(predictions: FramePredictions, labels: FrameLabels) -> "Matches":
    from .matching import match_predictions

    return match_predictions(predictions, labels)


_MODE_HELP_TEXTS = {
    "with_constraint": "Each object has its best attention, spatial and contacting relation.",
    "semi_constraint": "Each object has its best attention relation, and all others that score above 0.9.",
    "no_constraint": "Each object has all 26 relations.",
}
_RECALL_VARIANTS = {
    "r": ("R", "The share of a frame's true triplets among its best {k} candidates, averaged over frames."),
    "mr": ("mR", "Mean recall: R@{k} for each relation, averaged over the relations."),
    "pooled_mr": ("pooled mR", "As mR@{k}, but each relation's triplets are pooled over all frames."),
}

AG_PREDCLS = ActionGenomeTrack(
    name="ag-predcls",
    title="Predicate classification",
    family="video scene graphs",
    dataset=ACTION_GENOME,
    protocol_version=1,
    input_description="frames, boxes and object classes",
    output_description="relations",
    splits=("test",),
    columns=tuple(
        MetricColumn(
            f"{mode}_{variant}{k}",
            f"{label}@{k}",
            mode.replace("_", " ").title(),
            help_text.format(k=k),
            is_visible_by_default=variant == "r" or (mode, variant, k) == ("with_constraint", "mr", 20),
            group_help_text=_MODE_HELP_TEXTS[mode],
        )
        for mode in CONSTRAINT_MODES
        for variant, (label, help_text) in _RECALL_VARIANTS.items()
        for k in K_VALUES
    ),
    ranking_metric="with_constraint_r20",
    secondary_metric="with_constraint_mr20",
    sample_unit="frames",
    sample_type=FrameSample,
    target_type=FrameGraph,
    gives_boxes=True,
    gives_labels=True,
)
AG_SGCLS = replace(
    AG_PREDCLS,
    name="ag-sgcls",
    title="Scene graph classification",
    input_description="frames and boxes",
    output_description="object classes and relations",
    gives_labels=False,
)
AG_SGDET = replace(
    AG_SGCLS,
    name="ag-sgdet",
    title="Scene graph detection",
    input_description="frames",
    output_description="boxes, object classes and relations",
    gives_boxes=False,
)
