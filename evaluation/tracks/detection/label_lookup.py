"""Resolves the class names of many candidates at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...errors import MAX_REPORTED_ERRORS
from ...formats.error_collector import ErrorCollector
from ...formats.label_index import LabelIndex
from ...formats.message_formatting import quote_text
from .types import NO_LABEL


def find_label_indices(
    field_name: str,
    classes: Sequence[str],
    labels: Sequence[str],
    sample_ids: Sequence[str],
    error_collector: ErrorCollector,
) -> NDArray[np.int32]:
    """Return the index in `classes` of each of `labels`, the candidates' values of `field_name`.

    An unknown label gets NO_LABEL, and an error in `error_collector` with its item of `sample_ids`.
    """
    label_index = LabelIndex(classes)
    columns = {label: label_index.find_column(label) for label in set(labels)}
    index_by_label = {label: NO_LABEL if column is None else column for label, column in columns.items()}
    indices = np.fromiter(map(index_by_label.__getitem__, labels), np.int32, len(labels))
    unknown_rows = np.flatnonzero(indices == NO_LABEL)
    for row in unknown_rows[:MAX_REPORTED_ERRORS].tolist():
        error_collector.add_error(
            f"The {field_name} {quote_text(labels[row])} is unknown.",
            label_index.get_unknown_label_hint(labels[row]),
            sample_ids[row],
            field_name,
        )
    error_collector.count_unreported_errors(len(unknown_rows))
    return indices
