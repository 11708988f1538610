"""Maps labels to score matrix columns."""

import difflib
from collections.abc import Sequence

from ..errors import MAX_REPORTED_ERRORS
from ..vocabulary import normalize_label
from .document import normalize_name
from .limits import MAX_ID_LENGTH
from .message_formatting import quote_text

_SYNONYMS = {"direct object": "dobj"}


class LabelIndex:
    """A lookup table for one label set: the verbs, the objects or the relations."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self.column_by_label = {label: column for column, label in enumerate(labels)}
        # If two classes have the same normalized label, the lower-case one sorts last and takes precedence.
        self._column_by_normalized_label = {
            normalize_label(label): self.column_by_label[label] for label in sorted(labels, key=str.islower)
        }
        for synonym, label in _SYNONYMS.items():
            if label in self._column_by_normalized_label:
                self._column_by_normalized_label.setdefault(synonym, self._column_by_normalized_label[label])
        self._hint_by_label: dict[str, str] = {}

    def find_column(self, label: str) -> int | None:
        """Return the column of `label`, trying an exact, a stripped, then a normalized match. Else None."""
        column = self.column_by_label.get(label)
        if column is None:
            label = label[:MAX_ID_LENGTH].strip()
            column = self.column_by_label.get(
                label, self._column_by_normalized_label.get(normalize_label(label))
            )
        return column

    def get_unknown_label_hint(self, label: str) -> str:
        """Return the fix for the unknown `label`. Fuzzy search is slow, so only the first few get one."""
        if label not in self._hint_by_label and len(self._hint_by_label) < MAX_REPORTED_ERRORS:
            (closest_label,) = difflib.get_close_matches(
                normalize_name(label), self._column_by_normalized_label, 1, 0
            )
            suggestion = quote_text(self.labels[self._column_by_normalized_label[closest_label]])
            self._hint_by_label[label] = (
                f"Use a class of the board's vocabulary; the nearest is {suggestion}."
            )
        return self._hint_by_label.get(label, "Use a class of the board's vocabulary.")
