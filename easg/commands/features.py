"""`easg features`: run a pretrained backbone over the samples' frames."""

import time
from pathlib import Path

import click

from baselines.features import DEFAULT_BATCH_SIZE, DEFAULT_MODEL, VISION_MODULE_NAMES
from easg.errors import EasgError
from easg.options import data_option, download_option, json_option, resolve_data_directory
from easg.output import print_json, print_message, print_to_stderr, print_warnings
from easg.video_options import output_directory_option, splits_option, track_option
lazy from baselines.features.backbone import Backbone
lazy from baselines.features.extraction import extract_features
lazy from baselines.features.rows import list_row_sources, resolve_missing_frames
lazy from baselines.method import MethodError
lazy from baselines.training.devices import describe_device, select_device
lazy from evaluation.extras import require_extra
lazy from evaluation.video.frame_store import open_frame_store
lazy from evaluation.video.local_samples import find_sample_frames


@click.command("features")
@click.option(
    "--frames",
    "frame_path",
    type=click.Path(exists=True, path_type=Path),
    required=True,
    help="The output of `easg frames`, or a hidden board's frames.zip or its directory.",
)
@track_option
@splits_option
@output_directory_option
@click.option(
    "--model",
    "model_name",
    default=DEFAULT_MODEL,
    show_default=True,
    metavar="NAME",
    help="A transformers or timm image model: a Hugging Face Hub name or a directory.",
)
@click.option(
    "--image-size",
    type=click.IntRange(32, 1024),
    metavar="PIXELS",
    help="The side of the model's input. Default: the model's own.",
)
@click.option(
    "--batch-size",
    type=click.IntRange(1, 4096),
    default=DEFAULT_BATCH_SIZE,
    show_default=True,
    metavar="N",
    help="Images per forward pass.",
)
@click.option("--device", default="auto", help="auto (CUDA, then MPS, then CPU), cpu, mps, cuda or cuda:N.")
@click.option("--allow-missing", is_flag=True, help="Replace missing frames with blank ones.")
@data_option
@download_option
@json_option
def compute_sample_features(
    frame_path: Path,
    track: str,
    splits: tuple[str, ...],
    output_directory: Path,
    model_name: str,
    image_size: int | None,
    batch_size: int,
    device: str,
    allow_missing: bool,
    data: Path | None,
    download: bool,
    as_json: bool,
) -> None:
    """Compute clip and region features from frames.

    Adds them to OUT/features.npz, and skips the rows that it has. A trained method needs those of train and
    of its split: `easg baseline run METHOD --features OUT`.
    """
    require_extra("vision", VISION_MODULE_NAMES, "`easg features`")
    samples = find_sample_frames(track, splits, resolve_data_directory(data, download, track))
    with open_frame_store(frame_path) as store:
        sources, blank_count = resolve_missing_frames(list_row_sources(samples), store, allow_missing)
        if blank_count:
            print_warnings([f"Missing frames replaced with blank ones: {blank_count:,}."])
        try:
            backbone = Backbone(model_name, select_device(device), image_size)
            start_time = time.perf_counter()
            report = extract_features(sources, store, backbone, output_directory, batch_size)
        except MethodError as error:
            raise EasgError(str(error)) from error
    elapsed_seconds = time.perf_counter() - start_time
    print_to_stderr(f"{model_name} ran on {describe_device(backbone.device)} in {elapsed_seconds:.1f} s.")
    if as_json:
        print_json(
            {"file": str(report.path), "computed": report.computed_count, "existing": report.existing_count}
        )
    else:
        print_message(
            f"Wrote {report.computed_count:,} rows to {report.path}; "
            f"{report.existing_count:,} already existed."
        )


command = compute_sample_features
