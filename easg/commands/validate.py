"""`easg validate`: validate a submission file locally."""

from pathlib import Path

import click
lazy import msgspec

from easg.options import (
    EXISTING_FILE_TYPE,
    data_option,
    download_option,
    fold_option,
    json_option,
    require_held_out_split,
    resolve_data_directory,
    split_option,
    track_option,
)
from easg.output import print_json, print_message, print_warnings
lazy from easg.board_inference import infer_local_board, iter_all_board_inputs, open_submission
lazy from easg.local_scoring import format_board_name, get_board_fields
lazy from evaluation.errors import InvalidSubmissionError
lazy from evaluation.submission_reader import read_submission


@click.command("validate")
@click.argument("file", type=EXISTING_FILE_TYPE)
@track_option
@split_option
@fold_option
@data_option
@download_option
@json_option
def validate_submission_file(
    file: Path,
    track: str | None,
    split: str | None,
    fold: int | None,
    data: Path | None,
    download: bool,
    as_json: bool,
) -> None:
    """Check a file against a board's inputs, without a server.

    It needs no labels, so it also works for a hidden board, after `easg download`.
    """
    require_held_out_split(split, fold)
    data_directory = resolve_data_directory(data, download, track)
    result: dict[str, object] = {"track": track, "split": split, "valid": True}
    result |= {"warnings": [], "errors": [], "error_count": 0}
    try:
        with open_submission(file) as stream:
            board = infer_local_board(stream, track, split, data_directory, fold)
            result |= get_board_fields(board)
            _, warnings = read_submission(stream, board.inputs, lambda: iter_all_board_inputs(data_directory))
    except InvalidSubmissionError as error:
        if as_json:
            errors = msgspec.to_builtins(error.issues)
            print_json(result | {"valid": False, "errors": errors, "error_count": error.error_count})
        raise

    if as_json:
        print_json(result | {"warnings": warnings})
        return
    print_message(f"Valid for {format_board_name(board)}: {len(board.inputs.samples):,} predictions.")
    print_warnings(warnings)


command = validate_submission_file
