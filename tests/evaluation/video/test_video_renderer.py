import numpy as np

from evaluation.datasets.ego4d_easg.synthetic.scene_drawing import Scene, draw_background, draw_scene
from evaluation.datasets.ego4d_easg.synthetic.video_renderer import FRAME_SIZE, render_video
from evaluation.video.probing import probe_video
from evaluation.video.reading import read_frame

BACKGROUND = draw_background("clip", FRAME_SIZE)


def build_scene(verb="cut", label="onion", frame_numbers=(4, 9, 20)):
    boxes = [[(0.125, 0.5, 0.25, 0.25)], [(0.5, 0.5, 0.25, 0.25)], []]
    return Scene(verb, frame_numbers, {label: boxes}, label)


def find_changed_bounds(image):
    """Return the bounding box of the pixels below the motion trail that differ from the background."""
    is_changed = np.abs(np.asarray(image, int) - np.asarray(BACKGROUND)).max(2) > 60
    is_changed[: FRAME_SIZE[1] // 6] = False
    rows, columns = np.nonzero(is_changed)
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None


def test_objects_fill_their_boxes_in_key_frames(tmp_path):
    path = tmp_path / "clip.mp4"
    render_video(path, [build_scene(), build_scene("hold", "knife")])

    assert probe_video(path).frame_count > 20
    assert find_changed_bounds(read_frame(path, 3)) is None
    assert np.allclose(find_changed_bounds(read_frame(path, 4)), (32, 72, 96, 108), atol=2)
    assert np.allclose(find_changed_bounds(read_frame(path, 9)), (128, 72, 192, 108), atol=2)
    assert find_changed_bounds(read_frame(path, 20)) is None


def test_image_depends_on_normalized_labels():
    labels = [
        ("cut", "onion"),
        ("cut", "knife"),
        ("hold", "onion"),
        ("cut", "left hand"),
        ("cut", "right hand"),
    ]
    images = [draw_scene(BACKGROUND, build_scene(*pair), 1).tobytes() for pair in labels]

    assert len(set(images)) == len(labels)
    assert draw_scene(BACKGROUND, build_scene("Cut", "left_hand"), 1).tobytes() == images[3]


def test_next_object_appears_only_after_pnr():
    next_scene = build_scene(label="knife")

    assert draw_scene(BACKGROUND, build_scene(), 1, next_scene) == draw_scene(BACKGROUND, build_scene(), 1)
    assert draw_scene(BACKGROUND, build_scene(), 2, next_scene) != draw_scene(BACKGROUND, build_scene(), 2)
