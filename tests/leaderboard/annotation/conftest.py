"""Fixtures: small videos whose frames show their numbers, projects, and members with API clients."""

import io
import itertools
from functools import cache

import pytest
from PIL import Image

from evaluation.video.writing import write_video
from leaderboard.annotation import members, preparation, projects
from leaderboard.annotation.models import Action

FRAME_SIZE = (96, 64)
FRAME_RATE = 10
BIT_COUNT = 12
BIT_WIDTH = FRAME_SIZE[0] // BIT_COUNT


def draw_frame_number(number):
    image = Image.new("RGB", FRAME_SIZE)
    for bit in range(BIT_COUNT):
        if number >> bit & 1:
            image.paste("white", (bit * BIT_WIDTH, 0, (bit + 1) * BIT_WIDTH, FRAME_SIZE[1]))
    return image


def read_frame_number(image):
    """Return the number that `image`, or the JPEG file `image`, shows."""
    pixels = (Image.open(io.BytesIO(image)) if isinstance(image, bytes) else image).convert("L")
    return sum((pixels.getpixel((bit * BIT_WIDTH + 4, 32)) > 128) << bit for bit in range(BIT_COUNT))


def build_graph_body(hand="right hand", verb="take", noun="bowl", left=10):
    """Return the body of an annotate task, with a box of `noun` and `hand` in each key frame."""
    boxes = {
        noun: {"left": left, "top": 5, "width": 20, "height": 20},
        hand: {"left": 50, "top": 30, "width": 30, "height": 30},
    }
    return {
        "triplets": [["CW", "verb", verb], [verb, "dobj", noun], [verb, "with", hand]],
        "groundings": dict.fromkeys(("pre", "pnr", "post"), boxes),
    }


class Annotator:
    """A member of a project, who uses its API."""

    def __init__(self, member, client):
        self.member, self.client = member, client

    def send(self, path, body=None, method="post"):
        url = f"/api/v1/annotation/{self.member.project}/{path}"
        if method == "get":
            return self.client.get(url)
        return getattr(self.client, method)(url, body or {}, content_type="application/json")

    def claim(self, *held_tasks):
        """Return the next task, or None."""
        response = self.send("claim/", {"held": [task["id"] for task in held_tasks]})
        assert response.status_code in (200, 204), response.content
        return response.json() if response.status_code == 200 else None

    def submit(self, task, body):
        return self.send(f"tasks/{task['id']}/", body)

    def complete_task(self, kind="annotate", body=None):
        """Claim a task, which must be of `kind`, submit `body` and return the task."""
        task = self.claim()
        assert task is not None
        assert task["kind"] == kind
        response = self.submit(task, build_graph_body() if body is None else body)
        assert response.status_code == 200, response.content
        return task


@pytest.fixture(scope="session")
def get_video_bytes(tmp_path_factory):
    """`get_video_bytes(frame_count)` returns an MP4 file at FRAME_RATE."""

    @cache
    def render_video(frame_count=80):
        path = tmp_path_factory.mktemp("video") / "video.mp4"
        write_video(path, map(draw_frame_number, range(frame_count)), FRAME_RATE)
        return path.read_bytes()

    return render_video


@pytest.fixture
def video_directory(tmp_path, get_video_bytes):
    """A directory with `kitchen.mp4`, which lasts 8 seconds."""
    directory = tmp_path / "videos"
    directory.mkdir()
    (directory / "kitchen.mp4").write_bytes(get_video_bytes())
    return directory


@pytest.fixture
def write_table(tmp_path):
    """`write_table(*rows)` returns the path of a CSV file of actions."""

    def write_rows(*rows, header="video,pnr_seconds,narration"):
        path = tmp_path / "actions.csv"
        path.write_text("\n".join([header, *rows]) + "\n")
        return path

    return write_rows


@pytest.fixture
def create_project(db, video_directory, write_table):
    """`create_project(action_count)` returns a prepared project. With 0, its video has a mark task."""

    def create_prepared_project(action_count=1, name="pilot", **options):
        rows = [f"kitchen,{1 + index / 2},#C C takes a bowl,take,bowl" for index in range(action_count)]
        table = write_table(*rows, header="video,pnr_seconds,narration,verb,noun") if rows else None
        sources = projects.ProjectSources(table, video_directory)
        project = projects.create_project(None, name, sources, should_enqueue=False, **options)
        preparation.prepare_project(project)
        return project

    return create_prepared_project


@pytest.fixture
def add_annotators(get_api_client):
    """`add_annotators(project, count)` returns that many new members, as Annotator objects."""
    numbers = itertools.count(1)

    def add_members(project, count):
        emails = [f"annotator{next(numbers)}@example.org" for _ in range(count)]
        new_members = [members.add_member(None, project, email)[0] for email in emails]
        return [Annotator(member, get_api_client(member.user)) for member in new_members]

    return add_members


def list_actions(project):
    return list(Action.objects.filter(clip__project=project))
