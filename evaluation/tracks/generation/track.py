"""Scene graph generation: predict a graph's labels from its boxes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...datasets.ego4d_easg.annotations import Clip, Dataset
from ...datasets.ego4d_easg.spec import EGO4D_EASG
from ...error_analysis import Breakdown, ClassSupport, Confusion, Content
from ...task import Inputs, Labels, SampleLike
from ...video.frame_files import SampleFrames
from .. import unseen_videos
from ..averaging import compute_mean
from ..base import MetricColumn, Track, compute_review_threshold
from ..illustration import SampleIllustration
from . import error_analysis, recall, source_order
from .breakdowns import compute_relation_support
from .ground_truth import get_ground_truth_graphs
from .paper_results import PAPER_RESULTS
from .types import GraphLabels, GraphSample, GraphScores, GraphTarget, InputSlot

if TYPE_CHECKING:
    from ...formats.base import SubmissionFormat
    from ..hidden_sampling import CandidateSample, SamplingContext
    from ..response_conversion import ConversionStatistics

RECALL_VARIANTS = {
    "r": ("R", "The share of a graph's true triplets among its best {k} candidates, averaged over graphs."),
    "jr": (
        "jR",
        "Joint recall: as gR@{k}, but a candidate's scores are multiplied, so rescaling them gains nothing.",
    ),
    "gr": ("gR", "Grounded recall: as R@{k}, but a candidate must come from the triplet's own boxes."),
    "mr": ("mR", "Mean recall: R@{k} for each relation, averaged over the relations."),
    "zr": ("zR", "Zero-shot recall: R@{k} on the triplets that never occur in train."),
}
PERFECT_RECALL = 97.8
"""R@20 With Constraint of the true labels on val, where some slots have two relations."""
MODE_HELP_TEXTS = {
    "with_constraint": "Each object may have only its best-scoring relation.",
    "no_constraint": "Each object may have several relations.",
}


class RecallTrack[SampleT: SampleLike, TargetT: GraphLabels, PredictionsT](
    Track[SampleT, TargetT, PredictionsT]
):
    """A track whose sample statistics are those of `recall.aggregate_hits`."""

    def compute_metrics(self, totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        return recall.compute_metrics(totals)

    def compute_ranking_metric(
        self, weights: NDArray[np.float64], per_clip_sums: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        terms = recall.get_recall_sum_and_count(per_clip_sums, self.ranking_metric)
        if terms is None:
            return super().compute_ranking_metric(weights, per_clip_sums)
        recall_sums, graph_counts = np.moveaxis(weights @ terms, -1, 0)
        return 100 * compute_mean(recall_sums, graph_counts)

    def get_unseen_video_terms(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        terms = recall.get_recall_sum_and_count(totals, recall.UNSEEN_VIDEO_METRIC)
        assert terms is not None
        return terms

    def compute_class_support(self, inputs: Inputs[SampleT], labels: Labels[TargetT]) -> list[ClassSupport]:
        return [compute_relation_support(labels.targets, inputs.vocabulary)]


@dataclass(frozen=True, kw_only=True)
class GenerationTrack(RecallTrack[GraphSample, GraphTarget, GraphScores]):
    has_verb_input: bool
    has_object_input: bool

    @property
    def submission_format(self) -> "SubmissionFormat[GraphSample, GraphScores]":
        from .submission_format import GenerationFormat

        return GenerationFormat(self.has_verb_input, self.has_object_input)

    def build_examples(
        self, clips: Sequence[Clip], train_dataset: Dataset
    ) -> list[tuple[str, GraphSample, GraphTarget]]:
        verb_indices, object_indices, relation_indices = (
            {label: index for index, label in enumerate(labels)}
            for labels in (
                train_dataset.vocabulary.verbs,
                train_dataset.vocabulary.objects,
                train_dataset.vocabulary.relations,
            )
        )
        train_triplets = {
            (graph.verb, slot.object, relation)
            for graph in train_dataset.graphs
            for slot in graph.slots
            for relation in slot.relations
        }
        return [
            (
                clip.uid,
                GraphSample(
                    graph.id,
                    tuple(
                        InputSlot(slot.boxes, slot.object if self.has_object_input else None)
                        for slot in graph.slots
                    ),
                    graph.verb if self.has_verb_input else None,
                    graph.location,
                ),
                GraphTarget(
                    verb_indices[graph.verb],
                    tuple(object_indices[slot.object] for slot in graph.slots),
                    tuple(tuple(relation_indices[name] for name in slot.relations) for slot in graph.slots),
                    tuple(
                        tuple(
                            relation_indices[name]
                            for name in slot.relations
                            if (graph.verb, slot.object, name) not in train_triplets
                        )
                        for slot in graph.slots
                    ),
                    tuple(slot.source_index for slot in graph.slots),
                ),
            )
            for clip in clips
            for graph in clip.graphs
        ]

    def locate_frames(self, sample: GraphSample) -> SampleFrames:
        slot_boxes = [(slot.boxes.pre, slot.boxes.pnr, slot.boxes.post) for slot in sample.slots]
        return SampleFrames(sample.id, [sample.location], slot_boxes=slot_boxes)

    def compute_sample_statistics(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget]
    ) -> NDArray[np.float64]:
        return recall.compute_sample_statistics(predictions, get_ground_truth_graphs(inputs, labels))

    def describe_sample(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget], index: int
    ) -> tuple[Content, Content]:
        slot_offset = get_ground_truth_graphs(inputs, labels).slot_offsets[index]
        return error_analysis.describe_sample(
            predictions, inputs.vocabulary, labels.sample_indices[index], slot_offset, labels.targets[index]
        )

    def illustrate_sample(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget], index: int
    ) -> SampleIllustration:
        from .top_triplets import illustrate_graph

        return illustrate_graph(predictions, inputs, labels, index)

    def compute_breakdowns(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget]
    ) -> list[Breakdown]:
        return error_analysis.compute_breakdowns(
            predictions, get_ground_truth_graphs(inputs, labels), inputs.vocabulary
        )

    def compute_class_breakdowns(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget]
    ) -> dict[str, Breakdown]:
        return error_analysis.compute_class_breakdowns(
            predictions, get_ground_truth_graphs(inputs, labels), inputs.vocabulary
        )

    def compute_confusions(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget]
    ) -> list[Confusion]:
        return error_analysis.compute_confusions(
            predictions, get_ground_truth_graphs(inputs, labels), inputs.vocabulary
        )

    def build_warnings(
        self, predictions: GraphScores, inputs: Inputs[GraphSample], labels: Labels[GraphTarget]
    ) -> list[str]:
        return source_order.build_slot_order_warnings(predictions, get_ground_truth_graphs(inputs, labels))

    def prepare_scoring(self, inputs: Inputs[GraphSample], labels: Labels[GraphTarget]) -> None:
        get_ground_truth_graphs(inputs, labels)

    def iter_hidden_candidates(self, context: "SamplingContext") -> Iterable["CandidateSample"]:
        from .hidden_sampler import iter_candidates

        return iter_candidates(self, context)

    def convert_responses(
        self, responses: Sequence[Any], inputs: Inputs[GraphSample], statistics: "ConversionStatistics"
    ) -> GraphScores:
        from .text_conversion import convert_to_graph_scores

        return convert_to_graph_scores(
            responses,
            inputs,
            statistics,
            has_verb_input=self.has_verb_input,
            has_object_input=self.has_object_input,
        )


RECALL_COLUMNS = tuple(
    MetricColumn(
        f"{mode}_{variant}{k}",
        f"{label}@{k}",
        mode.replace("_", " ").title(),
        help_template.format(k=k),
        is_visible_by_default=variant == "r"
        or f"{mode}_{variant}{k}" in ("with_constraint_jr20", "with_constraint_gr20"),
        group_help_text=MODE_HELP_TEXTS[mode],
    )
    for mode in recall.CONSTRAINT_MODES
    for variant, (label, help_template) in RECALL_VARIANTS.items()
    for k in recall.K_VALUES
)


def _build_track(
    name: str,
    title: str,
    input_description: str,
    output_description: str,
    *,
    has_verb_input: bool,
    has_object_input: bool,
    review_threshold: float,
) -> GenerationTrack:
    return GenerationTrack(
        name=name,
        title=title,
        family="generation",
        dataset=EGO4D_EASG,
        protocol_version=1,
        statistics_version=2,
        published_results=PAPER_RESULTS[name],
        input_description=input_description,
        output_description=output_description,
        splits=("val",),
        columns=unseen_videos.append_column(RECALL_COLUMNS, recall.UNSEEN_VIDEO_METRIC),
        ranking_metric="with_constraint_r20",
        secondary_metric="with_constraint_jr20",
        hidden_ranking_metric="with_constraint_jr20",
        review_threshold=review_threshold,
        sample_unit="graphs",
        sample_type=GraphSample,
        target_type=GraphTarget,
        has_verb_input=has_verb_input,
        has_object_input=has_object_input,
    )


EDGE_CLS = _build_track(
    "edge-cls",
    "Edge classification",
    "boxes, verb and object classes",
    "relations",
    has_verb_input=True,
    has_object_input=True,
    review_threshold=compute_review_threshold(85.5, PERFECT_RECALL),
)
SG_CLS = _build_track(
    "sg-cls",
    "Scene graph classification",
    "boxes and verb",
    "objects and relations",
    has_verb_input=True,
    has_object_input=False,
    review_threshold=compute_review_threshold(57.2, PERFECT_RECALL),
)
EASG_CLS = _build_track(
    "easg-cls",
    "EASG classification",
    "boxes",
    "verb, objects and relations",
    has_verb_input=False,
    has_object_input=False,
    review_threshold=compute_review_threshold(17.6, PERFECT_RECALL),
)
