"""The imports that an organiser starts from the console. Their kinds and argument names are stored."""

from pathlib import Path

from evaluation.datasets import DATASETS
from leaderboard.boards.selectors import get_board
from leaderboard.importer import hidden_splits, public_splits
from leaderboard.importer.hidden_frames import attach_frames_from_videos
from leaderboard.importer.source_archives import extract_source_archive
from leaderboard.workers.jobs import JobContext, register_job

IMPORT_DATA = "import-data"
PLAN_HIDDEN_SPLIT = "plan-hidden-split"
IMPORT_HIDDEN_SPLIT = "import-hidden-split"
ATTACH_FRAMES = "attach-frames"


@register_job(IMPORT_DATA)
def import_public_data(
    context: JobContext, dataset_name: str, directory: str, invalidate_entries: bool
) -> list[str]:
    """Import `dataset_name` from the job's zip file, else from `directory`, else from its download."""
    spec = DATASETS[dataset_name]

    def import_directory(source_directory: Path) -> list[str]:
        spec.list_source_files(source_directory)  # Raises DataError for another dataset's files.
        context.report_step("Building the boards and their first entries")
        has_changed = public_splits.import_source(
            source_directory, invalidate_entries=invalidate_entries, actor=context.actor
        )
        return [public_splits.describe_import(has_changed)]

    context.report_step("Fetching the source files")
    if context.job.input_file:
        with context.open_input_path() as path, extract_source_archive(path, spec) as extracted_directory:
            return import_directory(extracted_directory)
    return import_directory(Path(directory) if directory else spec.download_source())


@register_job(PLAN_HIDDEN_SPLIT, retains_input=True)
def plan_hidden_split(
    context: JobContext, split: str, track_names: list[str], live_share: float, reason: str
) -> list[str]:
    """Return the dry run of the job's master file. It takes the arguments of `import_hidden_split`."""
    return hidden_splits.describe_hidden_plan(_build_plan(context, split, track_names, live_share))


@register_job(IMPORT_HIDDEN_SPLIT)
def import_hidden_split(
    context: JobContext, split: str, track_names: list[str], live_share: float, reason: str
) -> list[str]:
    """Import the job's master file. `reason` is public if it corrects a revealed board."""
    plan = _build_plan(context, split, track_names, live_share)
    context.report_step("Building the boards and their first entries")
    boards = hidden_splits.import_hidden_split(plan, actor=context.actor, reason=reason)
    return hidden_splits.describe_hidden_plan(plan) + hidden_splits.describe_hidden_import(boards)


@register_job(ATTACH_FRAMES)
def attach_frames(
    context: JobContext, track: str, split: str, video_directory: str, allow_missing: bool
) -> list[str]:
    """Attach the frames of a hidden board, which was imported from the job's master file."""
    context.report_step("Extracting the frames")
    with context.open_input_path() as path:
        attachment, failures = attach_frames_from_videos(
            context.actor, get_board(track, split), path, Path(video_directory), allow_missing=allow_missing
        )
    return [*(f"{failure} They are blank." for failure in failures), f"Attached {attachment}."]


def _build_plan(
    context: JobContext, split: str, track_names: list[str], live_share: float
) -> hidden_splits.HiddenImportPlan:
    context.report_step("Reading the master file")
    with context.open_input_path() as path:
        return hidden_splits.plan_hidden_import(path, split, track_names, live_share)
