"""`easg baseline`: list and run the reference methods."""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from easg.baseline_options import build_click_option
from easg.baseline_sweep import run_all_command
from easg.errors import EasgError
from easg.options import data_option, download_option, json_option, resolve_data_directory, url_option
from easg.output import (
    print_annotation_file,
    print_json,
    print_message,
    print_scores,
    print_table,
    print_to_stderr,
    print_warnings,
)
from easg.reference_entries import download_board_data, require_organiser
lazy from baselines.experiment import (
    Experiment,
    ExperimentOutput,
    build_experiment_config,
    load_experiment,
    run_experiment,
    score_experiment,
)
lazy from baselines.language.dry_run import estimate_usage
lazy from baselines.method import Method, MethodError
lazy from baselines.provenance import build_submission_fields
lazy from baselines.registry import METHODS
lazy from easg.client import Client
lazy from easg.submission_output import report_submission
lazy from evaluation.errors import DataError, MissingExtraError
lazy from evaluation.held_out import FOLD_COUNT, HELD_OUT_SPLIT
lazy from evaluation.tracks import TRACKS


class _MethodCommandGroup(click.Group):
    """One command for each registered method, with the options that it declares."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(METHODS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in METHODS:
            ctx.fail(f"There is no method {cmd_name!r}. The methods are {', '.join(METHODS)}.")
        return _build_method_command(METHODS[cmd_name])


@click.group("baseline")
def command() -> None:
    """List and run the reference methods."""


command.add_command(run_all_command)


@command.command("list")
@json_option
def list_methods(as_json: bool) -> None:
    """Show each method and the tracks that it runs on."""
    if as_json:
        print_json([_serialize_method(method) for method in METHODS.values()])
        return
    rows = [
        (
            method.name,
            method.title,
            ", ".join(method.tracks),
            "yes" if method.requires_training else "no",
            ", ".join(method.required_modules),
        )
        for method in METHODS.values()
    ]
    print_table(("Name", "Method", "Tracks", "Trained", "Needs"), rows, "<<<<<")
    print_message("\nFor a method's options: easg baseline run NAME --help")


@command.group(
    "run", cls=_MethodCommandGroup, subcommand_metavar="NAME --track TRACK --split SPLIT [OPTIONS]"
)
def dispatch_method_command() -> None:
    """Run a method, write its submission and score it."""


def _serialize_method(method: Method) -> dict[str, Any]:
    return {
        "name": method.name,
        "title": method.title,
        "description": method.description,
        "tracks": method.tracks,
        "trained": method.requires_training,
        "needs": method.required_modules,
    }


def _build_method_command(method: Method) -> click.Command:
    @click.command(method.name, help=method.description, short_help=method.title)
    @click.option("--track", required=True, metavar="TRACK", help=f"One of {', '.join(method.tracks)}.")
    @click.option(
        "--split",
        required=True,
        metavar="SPLIT",
        help=f"A board's split, or {HELD_OUT_SPLIT} to tune on train videos.",
    )
    @click.option(
        "--fold",
        type=click.IntRange(0, FOLD_COUNT - 1),
        help="Which train videos are held out.  [default: 0]",
    )
    @data_option
    @download_option
    @click.option(
        "--out",
        "output_path",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Default: a new file in this folder.",
    )
    @click.option(
        "--submit",
        is_flag=True,
        help="Run on the server's data and make a public reference entry (organisers).",
    )
    @url_option
    @json_option
    def run_method_command(**arguments: Any) -> None:
        options = {option.name: arguments.pop(option.name) for option in method.all_options}
        logging.basicConfig(format="%(message)s")
        logging.getLogger("baselines").setLevel(logging.INFO)
        try:
            _run_method(method, options, **arguments)
        except MethodError as error:
            raise EasgError(str(error)) from error

    run_method_command.params += map(build_click_option, method.all_options)
    if "openai" in method.required_modules:
        run_method_command.params += [
            click.Option(
                ["--limit", "sample_limit"],
                type=click.IntRange(1),
                help="Try it on this many random samples.",
            ),
            click.Option(["--dry-run"], is_flag=True, help="Count requests and tokens, and send nothing."),
        ]
    return run_method_command


def _run_method(
    method: Method,
    options: dict[str, Any],
    track: str,
    split: str,
    fold: int | None,
    data: Path | None,
    download: bool,
    output_path: Path | None,
    submit: bool,
    url: str | None,
    as_json: bool,
    sample_limit: int | None = None,
    dry_run: bool = False,
) -> None:
    if submit and split == HELD_OUT_SPLIT:
        raise click.UsageError(f"{HELD_OUT_SPLIT} has no board, so it cannot be submitted.")
    if fold is not None and split != HELD_OUT_SPLIT:
        raise click.UsageError(f"--fold requires --split {HELD_OUT_SPLIT}.")
    if sample_limit and (submit or output_path):
        raise click.UsageError("--limit makes no submission, so it cannot be used with --submit or --out.")
    if url and not submit:
        raise click.UsageError("--url requires --submit.")
    if output_path and not output_path.parent.is_dir():
        raise click.UsageError(f"--out: the directory {output_path.parent} does not exist.")
    config = build_experiment_config(
        method,
        track,
        split,
        options,
        fold=fold or 0,
        sample_limit=sample_limit,
        allow_download=submit or download,
    )

    with Client.configured(url) if submit else nullcontext() as client:
        if client:
            require_organiser(client)
        experiment = load_experiment(
            config,
            resolve_data_directory(data, download, track),
            board_directory=download_board_data(client, track, split) if client else None,
            report_status=print_to_stderr,
        )
        if dry_run:
            usage = estimate_usage(config.run, experiment.inputs)
            if as_json:
                print_json(usage.to_dict())
            else:
                print_message(str(usage))
            return
        # The file is written before the upload, so that it survives an upload error.
        output = run_experiment(experiment, output_path, report_status=print_to_stderr)
        if client:
            fields = build_submission_fields(config.run, split)
            submission = client.submit(track, split, output.file, **fields)
            report_submission(client, client.wait(submission["id"]), as_json)
        else:
            _print_local_scores(experiment, output, as_json)


def _print_local_scores(experiment: Experiment, output: ExperimentOutput, as_json: bool) -> None:
    track, split = experiment.inputs.track, experiment.inputs.split
    summary: dict[str, Any] = {"track": track, "split": split, "file": output.path and str(output.path)}
    try:
        report = score_experiment(experiment, output)
    except (DataError, MissingExtraError) as error:
        print_to_stderr(f"Not scored: {error}")
    else:
        result = report.parts["live"]
        summary |= {"metrics": result.metrics, "intervals": result.intervals, "warnings": report.warnings}
        if report.annotation_file:
            summary["annotation_file"] = report.annotation_file
        if not as_json:
            print_annotation_file(report.annotation_file)
            print_scores(result.metrics, result.intervals, TRACKS[track].ranking_metric)
            print_warnings(report.warnings)
    if as_json:
        print_json(summary)
