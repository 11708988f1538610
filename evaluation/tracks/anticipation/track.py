"""Action anticipation: predict the next verb and noun from the preceding graphs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from ...datasets.ego4d_easg.annotations import Clip, Dataset
from ...datasets.ego4d_easg.spec import EGO4D_EASG
from ...error_analysis import (
    FREQUENCY_BANDS_HELP_TEXT,
    Breakdown,
    Confusion,
    Content,
    compute_frequency_band_rows,
    compute_group_mean_rows,
    find_most_frequent_confusions,
)
from ...formats.limits import MAX_ACTION_PREDICTIONS
from ...task import Inputs, Labels
from ...video.frame_files import SampleFrames
from ...vocabulary import normalize_label
from .. import unseen_videos
from ..base import MetricColumn, SampleMapper, Track, compute_review_threshold
from . import accuracy
from .paper_results import PAPER_RESULTS
from .types import (
    FIRST_TARGET_INDEX,
    ActionPredictions,
    WindowSample,
    WindowTarget,
)

if TYPE_CHECKING:
    from ...formats.base import SubmissionFormat
    from ..hidden_sampling import CandidateSample, SamplingContext
    from ..response_conversion import ConversionStatistics


@dataclass(frozen=True, kw_only=True)
class AnticipationTrack(Track[WindowSample, WindowTarget, ActionPredictions]):
    window_size: int

    @property
    def partition_group(self) -> str:
        """All window sizes have the same targets, so they can share videos."""
        return "anticipation"

    @property
    def submission_format(self) -> "SubmissionFormat[WindowSample, ActionPredictions]":
        from .submission_format import AnticipationFormat

        return AnticipationFormat()

    def build_examples(
        self, clips: Sequence[Clip], train_dataset: Dataset
    ) -> list[tuple[str, WindowSample, WindowTarget]]:
        return self._build_windows(clips, FIRST_TARGET_INDEX)

    def build_training_samples(self, train_dataset: Dataset) -> list[WindowSample]:
        """Includes the shorter windows at the start of each clip."""
        return [sample for _, sample, _ in self._build_windows(train_dataset.clips, 1)]

    def locate_frames(self, sample: WindowSample) -> SampleFrames:
        locations = [action.location for action in sample.observed]
        return SampleFrames(sample.id, locations, sample.observe_until_frame)

    def _build_windows(
        self, clips: Sequence[Clip], first_target_index: int
    ) -> list[tuple[str, WindowSample, WindowTarget]]:
        examples = []
        for clip in clips:
            actions = tuple(structs.replace(action, narration=None) for action in clip.actions)
            for index in range(first_target_index, len(actions)):
                last_action, target = actions[index - 1], actions[index]
                sample = WindowSample(
                    f"{clip.uid}_{index:03d}",
                    actions[max(0, index - self.window_size) : index],
                    target.location.pre - 1 if target.location else None,
                )
                is_action_change = (target.verb, target.noun) != (last_action.verb, last_action.noun)
                examples.append((clip.uid, sample, WindowTarget(target.verb, target.noun, is_action_change)))
        return examples

    def compute_sample_statistics(
        self, predictions: ActionPredictions, inputs: Inputs[WindowSample], labels: Labels[WindowTarget]
    ) -> NDArray[np.float64]:
        return accuracy.compute_sample_statistics(
            [predictions[row] for row in labels.sample_indices], labels.targets
        )

    def compute_metrics(self, totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        return accuracy.compute_metrics(totals)

    def get_unseen_video_terms(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        return totals[..., (1 + accuracy.METRIC_KEYS.index(accuracy.UNSEEN_VIDEO_METRIC), 0)]

    def describe_sample(
        self,
        predictions: ActionPredictions,
        inputs: Inputs[WindowSample],
        labels: Labels[WindowTarget],
        index: int,
    ) -> tuple[Content, Content]:
        predicted_actions, target = predictions[labels.sample_indices[index]], labels.targets[index]
        return Content(actions=tuple(predicted_actions)), Content(actions=((target.verb, target.noun),))

    def compute_breakdowns(
        self, predictions: ActionPredictions, inputs: Inputs[WindowSample], labels: Labels[WindowTarget]
    ) -> list[Breakdown]:
        hits = accuracy.compute_hits([predictions[row] for row in labels.sample_indices], labels.targets)
        breakdowns = []
        for target_type in ("verb", "noun"):
            metric_keys = (f"{target_type}_top1", f"{target_type}_top5", "action_top5")
            classes = np.array([getattr(target, target_type) for target in labels.targets])
            rows = compute_frequency_band_rows(
                classes, hits[:, [accuracy.METRIC_KEYS.index(key) for key in metric_keys]]
            )
            columns = tuple(self.get_column(key).title for key in metric_keys)
            breakdowns.append(
                Breakdown(
                    f"By {target_type} frequency", FREQUENCY_BANDS_HELP_TEXT, self.sample_unit, columns, rows
                )
            )
        return breakdowns

    def compute_class_breakdowns(
        self, predictions: ActionPredictions, inputs: Inputs[WindowSample], labels: Labels[WindowTarget]
    ) -> dict[str, Breakdown]:
        hits = accuracy.compute_hits([predictions[row] for row in labels.sample_indices], labels.targets)
        columns = tuple(self.get_column(key).title for key in accuracy.METRIC_KEYS)
        breakdowns = {}
        for target_type in ("verb", "noun"):
            classes, class_indices = np.unique(
                [getattr(target, target_type) for target in labels.targets], return_inverse=True
            )
            breakdowns[target_type] = Breakdown(
                f"By {target_type}",
                f"Accuracy on the samples with that true {target_type}.",
                self.sample_unit,
                columns,
                compute_group_mean_rows(classes.tolist(), class_indices, hits),
            )
        return breakdowns

    def compute_confusions(
        self, predictions: ActionPredictions, inputs: Inputs[WindowSample], labels: Labels[WindowTarget]
    ) -> list[Confusion]:
        top1_actions = [next(iter(predictions[row]), ("", "")) for row in labels.sample_indices]
        confusions = []
        for pair_index, target_type in enumerate(("verb", "noun")):
            true_labels = [getattr(target, target_type) for target in labels.targets]
            predicted_labels = [predicted_action[pair_index] for predicted_action in top1_actions]
            sorted_labels = sorted({*true_labels, *predicted_labels} - {""})
            index_by_label = {label: index for index, label in enumerate(("", *sorted_labels), -1)}
            label_indices = (
                np.array([index_by_label[label] for label in column])
                for column in (true_labels, predicted_labels)
            )
            confusions += find_most_frequent_confusions(target_type, sorted_labels, *label_indices)
        return confusions

    def iter_hidden_candidates(self, context: "SamplingContext") -> Iterable["CandidateSample"]:
        from .hidden_sampler import iter_candidates

        return iter_candidates(self, context)

    def convert_responses(
        self, responses: Sequence[Any], inputs: Inputs[WindowSample], statistics: "ConversionStatistics"
    ) -> ActionPredictions:
        from .text_conversion import convert_to_actions

        return convert_to_actions(responses, inputs, statistics)

    def run_predictor(
        self, predictor: Callable[[Any], Any], samples: Sequence[WindowSample], map_samples: SampleMapper
    ) -> ActionPredictions:
        """The predictor gets one window at a time, because later windows contain earlier targets."""
        return [
            [
                (normalize_label(verb), normalize_label(noun))
                for verb, noun in actions[:MAX_ACTION_PREDICTIONS]
            ]
            for actions in map_samples(predictor, samples)
        ]


def _build_column(target_type: str, k: int, is_change_only: bool) -> MetricColumn:
    subject = "verb and noun are together" if target_type == "action" else f"{target_type} is"
    rank_phrase = "the first guess" if k == 1 else "in one of the five guesses"
    sample_phrase = "samples where the action changes" if is_change_only else "samples"
    return MetricColumn(
        f"{'changed_' if is_change_only else ''}{target_type}_top{k}",
        f"Top-{k}",
        f"Changed {target_type}" if is_change_only else target_type.capitalize(),
        f"The share of {sample_phrase} whose true {subject} {rank_phrase}.",
        is_visible_by_default=not is_change_only or (target_type, k) == ("action", 5),
    )


def _build_track(window_size: int, best_baseline_score: float) -> AnticipationTrack:
    columns = tuple(
        _build_column(target_type, k, is_change_only)
        for is_change_only in (False, True)
        for target_type in accuracy.TARGET_TYPES
        for k in accuracy.TOP_K_VALUES
    )
    return AnticipationTrack(
        name=f"anticipation-t{window_size}",
        title=f"Action anticipation, T = {window_size}",
        family="anticipation",
        dataset=EGO4D_EASG,
        protocol_version=1,
        statistics_version=2,
        published_results=PAPER_RESULTS[f"anticipation-t{window_size}"],
        input_description=f"the last {window_size} graphs",
        output_description="five guesses at the next action",
        splits=("val", "trainval"),
        columns=unseen_videos.append_column(columns, accuracy.UNSEEN_VIDEO_METRIC),
        review_threshold=compute_review_threshold(best_baseline_score, 100),
        ranking_metric="action_top5",
        secondary_metric="changed_action_top5",
        sample_unit="samples",
        sample_type=WindowSample,
        target_type=WindowTarget,
        window_size=window_size,
    )


ANTICIPATION_T5 = _build_track(5, best_baseline_score=57.2)
ANTICIPATION_T20 = _build_track(20, best_baseline_score=61.6)
