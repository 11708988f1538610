"""Times whole baseline runs against a checkout from before ensembles were stacked.

It runs from source on Python 3.12, for CUDA images: `python -m benchmarks.training_speedup --help`.
"""

import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from benchmarks.harness import REPOSITORY_ROOT, BenchmarkError, BenchmarkSkippedError, Measurement, time_call
from evaluation.tracks import TRACKS

REFERENCE_COMMIT = "c0a4db9"
CPU_THREAD_COUNT = 2

# `easg` requires Python 3.15. On older versions, this takes the same steps through the same functions.
_EXPERIMENT_SCRIPT = """
import json, sys
from pathlib import Path
from baselines.experiment import build_experiment_config, load_experiment, run_experiment, score_experiment
from baselines.registry import METHODS

method, track, split, data, device, seed, output_path = sys.argv[1:]
options = {"device": device, "seed": int(seed), "retrain": True}
experiment = load_experiment(build_experiment_config(METHODS[method], track, split, options), Path(data))
output = run_experiment(experiment, Path(output_path))
print(json.dumps({"metrics": score_experiment(experiment, output).parts["live"].metrics}))
"""


class TrainingRun(NamedTuple):
    method: str
    track: str
    device: str
    min_speedup: float


RUNS_BY_NAME = {
    "generation-gpu": TrainingRun("graph-transformer", "easg-cls", "cuda", 10),
    "generation-cpu": TrainingRun("graph-transformer", "easg-cls", "cpu", 2),
    "anticipation-gpu": TrainingRun("copy-or-compose", "anticipation-t20", "cuda", 5),
}


def extract_reference_checkout(output_directory: Path) -> Path:
    """Extract REFERENCE_COMMIT of this repository to `output_directory`, and return that."""
    try:
        command = ["git", "archive", REFERENCE_COMMIT]
        archive = subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchmarkSkippedError(f"needs git and a clone with the commit {REFERENCE_COMMIT}") from error
    with tarfile.open(fileobj=BytesIO(archive)) as file:
        file.extractall(output_directory, filter="data")
    return output_directory


def measure_training_speedup(
    run: TrainingRun, reference_checkout: Path, data_directory: Path, split: str, seed: int
) -> Measurement:
    """Time one process of `run` with `seed` on `split` of `data_directory`, here and in `reference_checkout`.

    An untimed run of this checkout first loads the libraries into the page cache. Every run has an empty
    EASG_CACHE, so it includes parsing the annotations.
    """

    def run_process(checkout: Path) -> float:
        with TemporaryDirectory() as directory:
            values = [run.track, split, str(data_directory), run.device, str(seed), f"{directory}/submission"]
            arguments = ["-c", _EXPERIMENT_SCRIPT, run.method, *values]
            if checkout == reference_checkout or sys.version_info >= (3, 15):
                flags = ("--track", "--split", "--data", "--device", "--seed", "--out")
                arguments = ["-m", "easg", "baseline", "run", run.method, "--json"]
                arguments += map("=".join, zip(flags, values, strict=True))
            environment = os.environ | {"EASG_CACHE": directory}
            if run.device == "cpu":
                environment["OMP_NUM_THREADS"] = str(CPU_THREAD_COUNT)
            process = subprocess.run(
                [sys.executable, *arguments],
                cwd=checkout,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
        if process.returncode:
            raise BenchmarkError(f"{run.method} failed in {checkout}:\n{process.stderr[-2000:]}")
        return float(json.loads(process.stdout)["metrics"][TRACKS[run.track].ranking_metric])

    first_score = run_process(REPOSITORY_ROOT)
    current = time_call(lambda: run_process(REPOSITORY_ROOT))
    if current.value != first_score:
        raise BenchmarkError(f"Two runs with the seed {seed} scored {first_score} and {current.value}.")
    reference = time_call(lambda: run_process(reference_checkout))
    note = f"{TRACKS[run.track].ranking_metric} {current.value:.1f}, against {reference.value:.1f}"
    return Measurement(current.elapsed_seconds, reference.elapsed_seconds, note)


@click.command()
@click.argument("run_names", metavar="[ROW]...", nargs=-1, type=click.Choice(list(RUNS_BY_NAME)))
@click.option(
    "--data",
    "data_directory",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    required=True,
    help="The real annotations.",
)
@click.option(
    "--reference",
    "reference_checkout",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help=f"A checkout of {REFERENCE_COMMIT}. Default: extracted with git.",
)
@click.option("--seed", type=click.IntRange(0), default=0)
def main(
    run_names: tuple[str, ...], data_directory: Path, reference_checkout: Path | None, seed: int
) -> None:
    """Time the selected rows, or all, on val."""
    with TemporaryDirectory() as directory:
        try:
            checkout = reference_checkout or extract_reference_checkout(Path(directory))
            for name in run_names or RUNS_BY_NAME:
                result = measure_training_speedup(RUNS_BY_NAME[name], checkout, data_directory, "val", seed)
                reference_seconds = result.reference_seconds or 0
                click.echo(
                    f"{name}: {result.elapsed_seconds:.1f} s against {reference_seconds:.1f} s, "
                    f"{reference_seconds / result.elapsed_seconds:.1f}× "
                    f"(target {RUNS_BY_NAME[name].min_speedup:g}×); {result.note}"
                )
        except (BenchmarkError, BenchmarkSkippedError) as error:
            raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
