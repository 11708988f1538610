"""An alias of the `evaluation` package, for processes in which that name belongs to the user's code."""

from easg.shadowing import INSTALL_DIRECTORY

__path__ = [str(INSTALL_DIRECTORY / "evaluation")]
