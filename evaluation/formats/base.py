"""The interfaces of submission readers and formats."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from ..task import Inputs, SampleLike
from . import limits
from .arrays import ArrayFile
from .document import GENERIC_PREDICTION_FIELDS, RawPrediction, Record, normalize_name
from .error_collector import ErrorCollector, build_fatal_error
from .message_formatting import quote_text


class SubmissionFile(NamedTuple):
    name: str
    content: bytes


class FormatHelp(NamedTuple):
    """The description of a format on the upload page."""

    text: str
    example: str


class SubmissionReader[SampleT: SampleLike, PredictionsT](ABC):
    """Checks a decoded file against a board's inputs."""

    @abstractmethod
    def read_values(
        self,
        values: Mapping[int, Any],
        inputs: Inputs[SampleT],
        has_logits: bool,
        error_collector: ErrorCollector,
    ) -> PredictionsT:
        """Return predictions from `values`, the JSON value for each sample index of `inputs`.

        `has_logits` is the file's `logits` flag. The result is valid only if `error_collector` has no errors.
        """

    def read_arrays(
        self, arrays: ArrayFile, inputs: Inputs[SampleT], error_collector: ErrorCollector
    ) -> PredictionsT:
        """Return predictions for `inputs` from `arrays`, adding any errors to `error_collector`."""
        raise build_fatal_error(
            "This track takes no .npz or safetensors arrays.",
            "Write JSON or CSV, as the board's example does.",
        )

    def convert_records(
        self, records: Sequence[Record], error_collector: ErrorCollector
    ) -> list[RawPrediction]:
        """Return one raw prediction per sample in `records`, adding any errors to `error_collector`."""
        return [RawPrediction(record.id, record.fields, record.location) for record in records]

    def get_max_value_count(self, inputs: Inputs[SampleT]) -> int:
        """Return the maximum number of JSON values or table cells in a file for `inputs`."""
        return max(limits.MAX_VALUE_COUNT, 1000 * len(inputs.samples))


class SubmissionFormat[SampleT: SampleLike, PredictionsT](SubmissionReader[SampleT, PredictionsT]):
    """How a track's submissions are read and written."""

    @property
    @abstractmethod
    def upload_help(self) -> FormatHelp: ...

    @abstractmethod
    def serialize_predictions(self, predictions: PredictionsT, inputs: Inputs[SampleT]) -> SubmissionFile:
        """Return a file for `inputs` that parses back to `predictions`."""

    @abstractmethod
    def build_example_file(self, inputs: Inputs[SampleT]) -> SubmissionFile:
        """Return a valid file for `inputs` that does not depend on the labels."""


def build_json_file(values: Iterable[Any], inputs: Inputs[Any]) -> SubmissionFile:
    """Return a JSON submission with one of `values` for each sample of `inputs`, one per line."""
    encode = msgspec.json.encode
    lines = [
        encode(sample.id) + b": " + encode(value)
        for sample, value in zip(inputs.samples, values, strict=True)
    ]
    fields = (encode(inputs.track), encode(inputs.split), b",\n".join(lines))
    content = b'{"track": %b, "split": %b, "predictions": {\n%b\n}}\n' % fields
    return SubmissionFile(f"{inputs.track}-{inputs.split}.json", content)


def extract_prediction_field(value: Any, field_names: Sequence[str]) -> Any:
    """Return the field of `value` named in `field_names` or GENERIC_PREDICTION_FIELDS, else `value`."""
    if type(value) is not dict:
        return value
    keys = [key for key in value if normalize_name(key) in (*field_names, *GENERIC_PREDICTION_FIELDS)]
    if len(keys) > 1:  # One may be the prompt or the reference.
        message = f"The fields {quote_text(keys[0])} and {quote_text(keys[1])} could each be the prediction."
        raise build_fatal_error(message, "Remove or rename the one that is not.")
    return value[keys[0]] if keys else value
