"""A small annotation project with real media, for the annotator's page. Import it lazily, like `database`."""

from pathlib import Path

from evaluation.datasets.ego4d_easg.synthetic.scene_drawing import Scene
from evaluation.datasets.ego4d_easg.synthetic.video_renderer import render_video
from evaluation.video.frame_files import KEY_FRAME_NAMES
from leaderboard.accounts.models import User
from leaderboard.annotation import members, preparation, projects
from leaderboard.annotation.models import Action

FRAME_SIZE = (1920, 1080)


def create_rendered_project(directory: Path, action_count: int) -> str:
    """Create a project of `action_count` seeded actions for the benchmark team, and return its name."""
    scene = Scene("take", (0, 6, 12), {"bowl": [[(0.25, 0.25, 0.5, 0.5)]] * 3}, "bowl")
    (video_directory := directory / "videos").mkdir()
    render_video(video_directory / "kitchen.mp4", [scene], FRAME_SIZE)
    rows = [f"kitchen,{index / 30},#C C takes a bowl,take,bowl,clip-{index}" for index in range(action_count)]
    (table_path := directory / "actions.csv").write_text(
        "\n".join(["video,pnr_seconds,narration,verb,noun,clip", *rows])
    )
    sources = projects.ProjectSources(table_path, video_directory)
    project = projects.create_project(None, "rendered", sources, should_enqueue=False)
    preparation.prepare_project(project)
    boxes = {"bowl": {"left": 480, "top": 270, "width": 960, "height": 540}}
    Action.objects.filter(clip__project=project).update(seed_groundings=dict.fromkeys(KEY_FRAME_NAMES, boxes))
    members.add_member(None, project, User.objects.get(memberships__team__name="Benchmark").email)
    return project.name
