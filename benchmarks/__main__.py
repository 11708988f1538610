"""`python -m benchmarks`: run the selected cases and print one Markdown table row for each."""

import os
import platform
import secrets
import sys
from pathlib import Path
from typing import Any

import click
import psutil

from benchmarks.cases import CASES_BY_NAME
from benchmarks.harness import (
    BenchmarkCase,
    BenchmarkError,
    BenchmarkSkippedError,
    Measurement,
)
from benchmarks.isolation import measure_in_subprocess
from evaluation.formats.limits import BYTES_PER_MEGABYTE

DIRECTORY_PATH_TYPE = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
TABLE_HEADER = ("Row", "What", "Time", "Against", "Its time", "Ratio", "Target", "Met", "Notes")


@click.command(
    epilog="\b\nRows:\n"
    + "\n".join(f"  {case.name:<23}{case.description}" for case in CASES_BY_NAME.values())
)
@click.argument("case_names", metavar="[ROW]...", nargs=-1, type=click.Choice(list(CASES_BY_NAME)))
@click.option(
    "--authors",
    "authors_checkout",
    type=DIRECTORY_PATH_TYPE,
    metavar="CHECKOUT",
    help="A clone of fpv-iplab/EASG. Its evaluator is run.",
)
@click.option(
    "--data",
    "data_directory",
    type=DIRECTORY_PATH_TYPE,
    help="The real annotations. Without it, generated ones are used.",
)
@click.option("--scale", type=click.Choice([1, 10]), default=1, help="Times the real dataset's size.")
@click.option(
    "--seed", type=click.IntRange(0), default=lambda: secrets.randbelow(10**6), help="Fresh by default."
)
@click.option(
    "--repeats", "repeat_count", type=click.IntRange(1), default=7, help="Runs behind each of our medians."
)
@click.option(
    "--max-memory-mb",
    type=click.IntRange(1),
    default=lambda: psutil.virtual_memory().total * 3 // 4 // BYTES_PER_MEGABYTE,
    help="A row whose processes use more fails. Default: three quarters of the machine's.",
)
def main(case_names: tuple[str, ...], max_memory_mb: int, **settings: Any) -> None:
    """Time the selected rows, or all. Exits with 1 if one fails or gives a wrong result."""
    data_directory, scale, seed = settings["data_directory"], settings["scale"], settings["seed"]
    if data_directory and scale != 1:
        raise click.UsageError(
            "The real annotations have one size. Leave out --data to generate larger ones."
        )
    click.echo(
        f"{'Given' if data_directory else 'Generated'} annotations, scale {scale}, seed {seed}. "
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores.\n"
    )
    _print_table_row(TABLE_HEADER)
    _print_table_row(("---",) * len(TABLE_HEADER))
    has_failure = False
    # The cases write to a database, so clear every variable that could point to a real site.
    for name in [name for name in os.environ if name.startswith("EASG_")]:
        del os.environ[name]
    os.environ["EASG_MAX_UPLOAD_MB"] = str(scale * 256)
    for case in (CASES_BY_NAME[name] for name in case_names or CASES_BY_NAME):
        try:
            measurement = measure_in_subprocess(case.name, max_memory_mb * BYTES_PER_MEGABYTE, **settings)
            _print_table_row(_format_result_cells(case, measurement))
        except BenchmarkSkippedError as error:
            _print_table_row(_format_unmeasured_cells(case, "not run", str(error)))
        except BenchmarkError as error:
            has_failure = True
            _print_table_row(_format_unmeasured_cells(case, "failed"))
            click.echo(f"{case.name}: {error}", err=True)
    sys.exit(has_failure)


def _format_result_cells(case: BenchmarkCase, measurement: Measurement) -> tuple[str, ...]:
    reference_time = ratio = status = ""
    if measurement.reference_seconds:
        reference_time = _format_duration(measurement.reference_seconds)
        speedup = measurement.reference_seconds / measurement.elapsed_seconds
        ratio = _format_time_ratio(1 / speedup) if case.max_time_ratio else f"{_format_number(speedup)}×"
    if _format_target(case):
        status = "yes" if case.is_target_met(measurement) else "no"
    return (
        f"`{case.name}`",
        case.description,
        _format_duration(measurement.elapsed_seconds),
        case.reference_description,
        reference_time,
        ratio,
        _format_target(case),
        status,
        measurement.note,
    )


def _format_unmeasured_cells(case: BenchmarkCase, status: str, note: str = "") -> tuple[str, ...]:
    target = _format_target(case)
    return f"`{case.name}`", case.description, "", case.reference_description, "", "", target, status, note


def _format_target(case: BenchmarkCase) -> str:
    if case.min_speedup:
        return f"{case.min_speedup:g}×"
    if case.max_time_ratio:
        return _format_time_ratio(case.max_time_ratio)
    return _format_duration(case.max_seconds) if case.max_seconds else ""


def _format_time_ratio(ratio: float) -> str:
    return f"{_format_number(ratio)}× its time"


def _format_duration(seconds: float) -> str:
    return f"{_format_number(seconds)} s" if seconds >= 1 else f"{_format_number(1000 * seconds)} ms"


def _format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _print_table_row(cells: tuple[str, ...]) -> None:
    click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
