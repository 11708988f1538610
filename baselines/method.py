"""The interface of a baseline method.

Each family's package lists its methods in `METHODS` without importing them. A method's module defines
`fit(train: Dataset, run: RunConfig)`, which returns the predictor type of its family. If the predictor has
a method `format_warnings()`, its messages are logged after the last prediction.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation.submission_metadata import Representation
from evaluation.tracks.anticipation.types import WindowSample
from evaluation.tracks.generation.types import GraphSample, GraphScores
from evaluation.tracks.summarization.types import ClipSample

GenerationPredictor = Callable[[Sequence[GraphSample]], GraphScores]
"""Scores all graphs of a board in one call, so that it can use adjacent graphs as context."""

AnticipationPredictor = Callable[[WindowSample], list[tuple[str, str]]]
"""Predicts from one window at a time, because a window contains the targets of earlier windows."""

SummarizationPredictor = Callable[[ClipSample], str]


@dataclass(frozen=True)
class BatchPredictor[SampleT, OutputT]:
    """A predictor of one sample that is vectorized over several. An output depends only on its own sample."""

    predict_batch: Callable[[Sequence[SampleT]], list[OutputT]]

    def __call__(self, sample: SampleT) -> OutputT:
        return self.predict_batch([sample])[0]


class MethodError(Exception):
    """A method cannot run with the requested options or data. The message names the cause and the fix."""


@dataclass(frozen=True)
class Option:
    """A parameter of a method, never a secret. The name `batch_size` maps to the flag `--batch-size`."""

    name: str
    value_type: type[bool | int | float | str | Path]
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    required: bool = False
    affects_training: bool = True
    """If False, runs that differ only in this option share a checkpoint."""
    is_recorded: bool = True
    """If False, public provenance omits the value, such as a private URL. A path is always omitted."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


SEED_OPTION = Option("seed", int, 0, "Seed of every random choice.", minimum=0, maximum=2**32 - 1)
TORCH_OPTIONS = (
    Option(
        "device",
        str,
        "auto",
        "auto (CUDA, then MPS, then CPU), cpu, mps, cuda or cuda:N.",
        affects_training=False,
    ),
    Option("retrain", bool, False, "Train even if a checkpoint fits.", affects_training=False),
)


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    description: str
    module: str
    tracks: tuple[str, ...]
    requires_training: bool
    """Whether it uses the train labels. If False, `fit` receives the vocabulary and no clips."""
    representation: Representation = Representation.EASG
    """The input representation. An option named `representation` overrides it."""
    runs_on_import: bool = False
    """Whether the server runs it on data import. It must then be fast and work with the `server` extra."""
    is_prior: bool = False
    """Whether it is the simplest method of its tracks, with which a submission's page compares scores."""
    required_modules: tuple[str, ...] = ()
    """The frameworks of the `baselines` extra that it imports, such as `torch`."""
    requires_scipy: bool = False
    """Whether it also imports scipy, which the `baselines` and `server` extras both install."""
    options: tuple[Option, ...] = ()
    """Method-specific options. One named `concurrency` sets the number of prediction threads."""

    @property
    def all_options(self) -> tuple[Option, ...]:
        return (*self.options, SEED_OPTION, *(TORCH_OPTIONS if "torch" in self.required_modules else ()))


@dataclass(frozen=True)
class RunConfig:
    """A method and a track, with a validated value for each of the method's options."""

    method: Method
    track: str
    options: Mapping[str, Any]

    @property
    def seed(self) -> int:
        return int(self.options["seed"])

    @property
    def device(self) -> str:
        """The resolved device name, never `auto`."""
        return str(self.options.get("device", "cpu"))
