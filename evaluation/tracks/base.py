"""The interface of a track. The site, the API, the workers and the command depend only on this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..datasets.base import SYNTHETIC_SPLIT, AnyDatasetSpec
from ..error_analysis import Breakdown, ClassSupport, Confusion, Content
from ..errors import DataError
from ..task import Inputs, Labels, SampleLike
from .illustration import SampleIllustration
from .published_results import PublishedResults

if TYPE_CHECKING:
    from ..formats.base import SubmissionFormat
    from ..video.frame_files import SampleFrames
    from .hidden_sampling import CandidateSample, SamplingContext
    from .response_conversion import ConversionStatistics


SampleMapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Applies a function to each sample, like `map`."""


@dataclass(frozen=True)
class MetricColumn:
    """A metric's column on a leaderboard."""

    key: str
    label: str
    group: str
    """The column group's heading, as in the paper's tables."""
    help_text: str
    is_visible_by_default: bool = False
    """Whether the column is displayed before the user expands the table."""
    group_help_text: str = ""
    """An optional explanation of `group`."""
    higher_is_better: bool = True

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that turns a value into a sort key for which higher is better."""
        return 1 if self.higher_is_better else -1

    @property
    def title(self) -> str:
        """The column's name where the group heading is not displayed."""
        return self.label if self.label.startswith(self.group) else f"{self.group} {self.label}"


@dataclass(frozen=True, kw_only=True)
class Track[SampleT: SampleLike, TargetT, PredictionsT](ABC):
    """A task on one dataset: its samples, submission format, metrics and optional hooks."""

    name: str
    """Unique across datasets. It is stored and appears in URLs, so it must not change."""
    title: str
    family: str
    """The heading that the home page shows above the title. It is only displayed."""
    dataset: AnyDatasetSpec
    protocol_version: int
    """Increment it whenever the same file on the same data would get another score."""
    input_description: str
    output_description: str
    splits: tuple[str, ...]
    """The real dataset's splits that have a board."""
    columns: tuple[MetricColumn, ...]
    ranking_metric: str
    secondary_metric: str | None
    """The metric displayed next to `ranking_metric`, to expose overfitting to it."""
    sample_unit: str
    """The plural name of a sample, such as `graphs`."""
    sample_type: type[SampleT]
    target_type: type[TargetT]
    statistics_version: int = 1
    """Increment it when a metric is added. Stored scores stay valid, and are completed by rescoring."""
    hidden_ranking_metric: str | None = None
    """What a new hidden board ranks by, if not `ranking_metric`."""
    review_threshold: float | None = None
    """On a public board, a `ranking_metric` better than this has no rank until an organiser verifies it."""
    published_results: Mapping[str, PublishedResults] = field(default_factory=dict, compare=False)
    """By split."""

    @property
    def ranking_column(self) -> MetricColumn:
        return self.get_column(self.ranking_metric)

    @property
    def partition_group(self) -> str:
        """In a hidden split, only tracks of one group share videos: inputs can reveal another's targets."""
        return self.name

    @property
    @abstractmethod
    def submission_format(self) -> "SubmissionFormat[SampleT, PredictionsT]":
        """The reader and writer of this track's submissions."""

    @abstractmethod
    def build_examples(self, clips: Sequence[Any], train_dataset: Any) -> list[tuple[str, SampleT, TargetT]]:
        """Return (clip uid, sample, target) for each sample of `clips`, with `train_dataset`'s vocabulary."""

    @abstractmethod
    def compute_sample_statistics(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT]
    ) -> NDArray[np.float64]:
        """Return additive statistics [samples, statistics] of `predictions` for `inputs` on `labels`."""

    @abstractmethod
    def compute_metrics(self, totals: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        """Return each metric ×100 by key, from `totals` [..., statistics]. An undefined value is NaN.

        `totals` may be of an earlier `statistics_version`. The metrics added since then are undefined.
        """

    @abstractmethod
    def describe_sample(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT], index: int
    ) -> tuple[Content, Content]:
        """Return the prediction and the target of the sample at `index` of `labels`."""

    def sum_statistics(
        self, predictions: PredictionsT, labels: Labels[TargetT], groups: NDArray[np.intp]
    ) -> NDArray[np.float64] | None:
        """Return [groups, statistics]: the sample statistics, summed by each sample's index in `groups`.

        A track with many samples defines it, so that scoring builds a row per sample only for details.
        """
        return None

    def get_annotation_file(self, dataset: Any) -> str:
        """Return the file of `dataset` that has this track's targets, or "" if there is no alternative."""
        return ""

    def compute_ranking_metric(
        self, weights: NDArray[np.float64], per_clip_sums: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Return the ranking metric of `weights @ per_clip_sums`. It runs for every leaderboard row."""
        return self.compute_metrics(weights @ per_clip_sums)[self.ranking_metric]

    def illustrate_sample(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT], index: int
    ) -> SampleIllustration:
        """Return a figure's content for the sample at `index` of `labels`, `inputs` and `predictions`."""
        return SampleIllustration(*self.describe_sample(predictions, inputs, labels, index))

    def compute_breakdowns(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT]
    ) -> list[Breakdown]:
        """Return the scores of `predictions` on `labels` by class. The caller adds those by clip."""
        return []

    def compute_class_breakdowns(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT]
    ) -> dict[str, Breakdown]:
        """Return the scores of `predictions` on `labels` with a row per class, by class type."""
        return {}

    def compute_class_support(self, inputs: Inputs[SampleT], labels: Labels[TargetT]) -> list[ClassSupport]:
        """Return the class counts in `labels` of each metric that averages over classes."""
        return []

    def get_unseen_video_terms(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return [..., 2] from `totals`: the sum and count of the metric reported on unseen videos.

        The default is empty, for a track without that metric. See `unseen_videos.py`.
        """
        return totals[..., :0]

    def compute_confusions(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT]
    ) -> list[Confusion]:
        """Return the most frequent top-1 errors of `predictions` on `labels`."""
        return []

    def build_warnings(
        self, predictions: PredictionsT, inputs: Inputs[SampleT], labels: Labels[TargetT]
    ) -> list[str]:
        """Return warnings about `predictions` that depend on `labels`. Never called for a hidden split."""
        return []

    def prepare_scoring(self, inputs: Inputs[SampleT], labels: Labels[TargetT]) -> None:
        """Preload what the first scoring on `inputs` and `labels` needs."""
        return

    def build_training_samples(self, train_dataset: Any) -> list[SampleT]:
        """Return the samples of `train_dataset` that a method can train on."""
        return [sample for _, sample, _ in self.build_examples(train_dataset.clips, train_dataset)]

    def locate_frames(self, sample: SampleT) -> "SampleFrames":
        """Return what `sample` shows of its video, for `easg frames`, `easg features` and hidden boards."""
        raise DataError(f"The samples of {self.name} have no PRE, PNR and POST frames.")

    def iter_hidden_candidates(self, context: "SamplingContext") -> Iterable["CandidateSample"]:
        """Yield the samples that `context.clips` can contribute to a hidden split.

        A sample must neither identify its source nor contain another sample's target.
        """
        raise DataError(f"The track {self.name} does not support hidden splits.")

    def convert_responses(
        self, responses: Sequence[Any], inputs: Inputs[SampleT], statistics: "ConversionStatistics"
    ) -> PredictionsT:
        """Return predictions parsed from `responses`, one text or JSON value per sample of `inputs`.

        Unusable content is counted in `statistics`.
        """
        raise DataError(f"The track {self.name} has no conversion from text. Write its submission format.")

    def run_predictor(
        self, predictor: Callable[[Any], Any], samples: Sequence[SampleT], map_samples: SampleMapper
    ) -> PredictionsT:
        """Return a baseline's predictions for `samples`. By default `predictor` gets all of them at once.

        An override passes one sample at a time through `map_samples`, which adds concurrency and progress.
        """
        predictions: PredictionsT = predictor(samples)
        return predictions

    def get_board_splits(self, is_synthetic: bool) -> tuple[str, ...]:
        """Return the splits that have a public board, for synthetic data if `is_synthetic`."""
        return (SYNTHETIC_SPLIT,) if is_synthetic else self.splits

    def get_column(self, key: str) -> MetricColumn:
        return next(column for column in self.columns if column.key == key)


AnyTrack = Track[Any, Any, Any]


def compute_review_threshold(best_baseline_score: float, perfect_score: float) -> float:
    """Return `best_baseline_score` plus two thirds of its gap to `perfect_score`, rounded to 0.1."""
    return round(best_baseline_score + 2 / 3 * (perfect_score - best_baseline_score), 1)
