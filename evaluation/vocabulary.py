"""Class labels, and the types that every scene graph dataset shares."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

Box = tuple[float, float, float, float]
"""(x, y, width, height) as fractions of the frame."""

MAX_FRACTION_COORDINATE = 2
"""Boxes without a larger coordinate are in fractions of the frame, not in pixels."""


Triplet = tuple[str, str, str]
"""(source, relation, target), such as ("put down", "direct object", "wood")."""


_SEPARATOR_PATTERN = re.compile(r"[-_\s]+")


class Vocabulary(Struct, frozen=True):
    """Class names in column order."""

    verbs: tuple[str, ...]
    objects: tuple[str, ...]
    relations: tuple[str, ...]


def normalize_label(label: str) -> str:
    """Return `label` in lower case, with each run of hyphens, underscores and whitespace as one space."""
    return _SEPARATOR_PATTERN.sub(" ", label.lower()).strip()


def find_first_duplicate(names: Iterable[str]) -> str | None:
    """Return the first of `names` that occurs more than once, or None."""
    return next((name for name, count in Counter(names).items() if count > 1), None)
