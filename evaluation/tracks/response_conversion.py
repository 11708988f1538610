"""Shared parts of `Track.convert_responses`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..formats.message_formatting import format_quoted_list, quote_text
from ..task import Inputs

_MAX_EXAMPLE_COUNT = 3


class ParsedResponse(NamedTuple):
    """`response` and `parsed` are JSON values."""

    sample_id: str
    response: Any
    parsed: object


@dataclass
class ConversionStatistics:
    """The parse of each response, and counts of the content that a conversion discarded."""

    parsed_responses: list[ParsedResponse] = field(default_factory=list)
    triplet_count: int = 0
    unknown_triplet_count: int = 0
    unknown_label_counts: Counter[str] = field(default_factory=Counter)
    unassigned_triplet_count: int = 0

    def format_warnings(self) -> list[str]:
        """Return one warning for each nonzero count."""
        denominator = f"of {self.triplet_count:,} triplets"
        most_frequent = format_quoted_list(label for label, _ in self.unknown_label_counts.most_common())
        unparsed_responses = [item for item in self.parsed_responses if not item.parsed]
        examples = ", ".join(
            f"{quote_text(item.sample_id)} ({quote_text(str(item.response or ''))})"
            for item in unparsed_responses[:_MAX_EXAMPLE_COUNT]
        )
        lines = [
            (len(unparsed_responses), f"of the replies could not be read, such as {examples}"),
            (
                self.unknown_triplet_count,
                f"{denominator} had a label outside the vocabulary, most often {most_frequent}",
            ),
            (self.unassigned_triplet_count, f"{denominator} had an object that no slot could take"),
        ]
        return [f"Counted as misses: {count:,} {description}." for count, description in lines if count]

    def record_parsed_responses(
        self, inputs: Inputs[Any], responses: Sequence[Any], parses: Sequence[object]
    ) -> None:
        """Record the items of `responses` and `parses`, one per sample of `inputs`. Empty is unparsed."""
        self.parsed_responses = [
            ParsedResponse(sample.id, response, parsed)
            for sample, response, parsed in zip(inputs.samples, responses, parses, strict=True)
        ]
