"""Saves figures reproducibly."""

from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from ..cache import open_atomic

_SETTINGS = {
    "text.parse_math": False,  # A method's name is text, even with dollar signs.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers reject the default Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "easg",
}


def save_figure(draw_figure: Callable[[], Figure], path: Path) -> None:
    """Write the result of `draw_figure` to `path`, in the format of its suffix."""
    with matplotlib.rc_context(_SETTINGS), open_atomic(path) as file:  # type: ignore[arg-type]
        draw_figure().savefig(file, format=path.suffix[1:].lower(), dpi=200)
