"""Checks for optional dependencies, and builds the command that installs a missing extra."""

import json
import shlex
import sys
from collections.abc import Iterable
from importlib.util import find_spec

from .errors import MissingExtraError

DISTRIBUTION_NAME = "easg-leaderboard"


def require_extra(extra: str, module_names: Iterable[str], feature: str) -> None:
    """Raise MissingExtraError unless all `module_names`, which `extra` installs, can be imported.

    `feature` names what requires them, as the subject of the error message.
    """
    if missing_names := [name for name in module_names if find_spec(name) is None]:
        raise MissingExtraError(
            f"{feature} requires the `{extra}` extra (not installed: {', '.join(missing_names)}). "
            f"Install it with:\n  {format_install_command(extra)}"
        )


def format_install_command(extra: str) -> str:
    """Return the shell command that adds `extra` to the running interpreter's environment."""
    installer = (
        [sys.executable, "-m", "pip", "install"]
        if find_spec("pip")
        else ["uv", "pip", "install", "--python", sys.executable]
    )
    return shlex.join([*installer, *_build_requirement_arguments(extra)])


def _build_requirement_arguments(extra: str) -> list[str]:
    """The project is not on PyPI, so the requirement names the origin of this installation (PEP 610)."""
    from importlib.metadata import distributions

    distribution = next(iter(distributions(name=DISTRIBUTION_NAME)), None)
    origin_text = distribution.read_text("direct_url.json") if distribution else None
    if not origin_text:
        return [f".[{extra}]"]
    origin = json.loads(origin_text)
    url = origin["url"]
    if vcs_info := origin.get("vcs_info"):
        url = f"{vcs_info['vcs']}+{url}@{vcs_info['commit_id']}"
    editable_flags = ["--editable"] if origin.get("dir_info", {}).get("editable") else []
    return [*editable_flags, f"{DISTRIBUTION_NAME}[{extra}] @ {url}"]
