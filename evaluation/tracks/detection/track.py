"""Scene graph detection: predict a graph's labels and boxes from the video."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...datasets.ego4d_easg.annotations import Clip, Dataset
from ...datasets.ego4d_easg.spec import EGO4D_EASG
from ...error_analysis import Breakdown, Confusion, Content
from ...task import Inputs, Labels
from .. import unseen_videos
from ..base import MetricColumn, compute_review_threshold
from ..generation import recall
from ..generation.track import EASG_CLS, PERFECT_RECALL, RECALL_VARIANTS, RecallTrack
from ..illustration import SampleIllustration
from .types import Detections, DetectionSample, DetectionTarget

if TYPE_CHECKING:
    from ...formats.base import SubmissionFormat
    from ...video.frame_files import SampleFrames
    from ..hidden_sampling import CandidateSample, SamplingContext

DetectionInputs = Inputs[DetectionSample]
DetectionLabels = Labels[DetectionTarget]


class DetectionTrack(RecallTrack[DetectionSample, DetectionTarget, Detections]):
    """It has its own videos in a hidden split, because the inputs of other tracks contain its targets."""

    @property
    def submission_format(self) -> "SubmissionFormat[DetectionSample, Detections]":
        from .submission_format import DetectionFormat

        return DetectionFormat()

    def build_examples(
        self, clips: Sequence[Clip], train_dataset: Dataset
    ) -> list[tuple[str, DetectionSample, DetectionTarget]]:
        return [
            (
                clip_uid,
                DetectionSample(sample.id, sample.location),
                DetectionTarget(
                    target.verb,
                    tuple(compress(target.objects, boxes)),
                    tuple(compress(target.relations, boxes)),
                    tuple(compress(target.zero_shot_relations, boxes)),
                    tuple(filter(None, boxes)),
                ),
            )
            for clip_uid, sample, target in EASG_CLS.build_examples(clips, train_dataset)
            if any(boxes := [slot.boxes.pnr for slot in sample.slots])
        ]

    def compute_sample_statistics(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels
    ) -> NDArray[np.float64]:
        from . import matching

        truth = matching.build_true_detections(labels)
        hits = matching.compute_hits(matching.match_candidates(predictions, truth))
        # A candidate has its own box and a single score, so grounded and joint recall equal R@K.
        return recall.aggregate_hits(
            recall.Hits(hits, hits, hits),
            truth.triplets,
            len(labels.targets),
            len(inputs.vocabulary.relations),
        )

    def describe_sample(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels, index: int
    ) -> tuple[Content, Content]:
        from .illustration import describe_sample

        return describe_sample(predictions, inputs, labels, index)

    def illustrate_sample(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels, index: int
    ) -> SampleIllustration:
        from .illustration import illustrate_sample

        return illustrate_sample(predictions, inputs, labels, index)

    def compute_breakdowns(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels
    ) -> list[Breakdown]:
        from .error_analysis import compute_breakdowns

        return compute_breakdowns(predictions, labels, inputs.vocabulary)

    def compute_class_breakdowns(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels
    ) -> dict[str, Breakdown]:
        from .error_analysis import compute_class_breakdowns

        return compute_class_breakdowns(predictions, labels, inputs.vocabulary)

    def compute_confusions(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels
    ) -> list[Confusion]:
        from .error_analysis import compute_confusions

        return compute_confusions(predictions, labels, inputs.vocabulary)

    def build_warnings(
        self, predictions: Detections, inputs: DetectionInputs, labels: DetectionLabels
    ) -> list[str]:
        from .box_layouts import build_layout_warnings

        return build_layout_warnings(predictions, labels)

    def locate_frames(self, sample: DetectionSample) -> "SampleFrames":
        from ...video.frame_files import SampleFrames

        return SampleFrames(sample.id, [sample.location])

    def iter_hidden_candidates(self, context: "SamplingContext") -> Iterable["CandidateSample"]:
        from .hidden_sampler import iter_candidates

        return iter_candidates(self, context)


_MODE_HELP_TEXTS = {
    "with_constraint": "Only the first candidate that locates an object counts for it.",
    "no_constraint": "Every candidate that locates an object counts for it.",
}
_COLUMNS = tuple(
    MetricColumn(
        f"{mode}_{variant}{k}",
        f"{RECALL_VARIANTS[variant][0]}@{k}",
        mode.replace("_", " ").title(),
        RECALL_VARIANTS[variant][1].format(k=k) + " A box needs an IoU of 0.5." * (variant == "r"),
        is_visible_by_default=variant == "r",
        group_help_text=_MODE_HELP_TEXTS[mode],
    )
    for mode in recall.CONSTRAINT_MODES
    for variant in ("r", "mr", "zr")
    for k in recall.K_VALUES
)

EASG_DET = DetectionTrack(
    name="easg-det",
    title="EASG detection",
    family="generation",
    dataset=EGO4D_EASG,
    protocol_version=1,
    input_description="three frames",
    output_description="boxes, verb, objects and relations",
    splits=("val",),
    columns=unseen_videos.append_column(_COLUMNS, recall.UNSEEN_VIDEO_METRIC),
    ranking_metric="with_constraint_r20",
    secondary_metric=None,
    review_threshold=compute_review_threshold(1.6, PERFECT_RECALL),
    sample_unit="graphs",
    sample_type=DetectionSample,
    target_type=DetectionTarget,
)
