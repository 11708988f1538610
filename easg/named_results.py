"""Parses the `[NAME=]FILE` arguments of `easg table` and `easg plot`."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import click

from easg.options import parse_submission_id


@dataclass(frozen=True)
class NamedSource:
    name: str | None
    source: Path | str
    """A file, or the id of an entry on the server."""


def parse_named_sources(arguments: Iterable[str]) -> list[NamedSource]:
    """Return a source for each file that `arguments` name or match with wildcards, and for each entry id."""
    sources = []
    for argument in arguments:
        # A name or a path can contain the separator too, as in lr=0.1, so each position is tried.
        parts = argument.split("=")
        splits = [("=".join(parts[:index]), "=".join(parts[index:])) for index in range(len(parts))]
        name, value = next((split for split in splits if _find_files(split[1])), splits[-1])
        matches: list[Path | str] = [*_find_files(value)]
        if not matches and (submission_id := parse_submission_id(value)):
            matches = [submission_id]
        if not matches:
            raise click.UsageError(f"{value!r} is neither a file nor an entry id. Pass [NAME=]FILE.")
        sources += [NamedSource(name or None, match) for match in matches]
    # A repeated source would count as a second seed.
    return list(dict.fromkeys(sources))


def _find_files(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    matches = [path] if path.is_file() else map(Path, sorted(glob.glob(str(path))))  # noqa: PTH207
    return [match for match in matches if match.is_file()]
