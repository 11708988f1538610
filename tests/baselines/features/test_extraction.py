import numpy as np
import pytest
from PIL import Image

pytest.importorskip("transformers")

from baselines.features import extraction
from baselines.features.crops import crop_image
from baselines.features.extraction import extract_features
from baselines.features.rows import RowSource, list_row_sources, resolve_missing_frames
from baselines.generation.features import read_features
from baselines.method import MethodError
from evaluation.errors import DataError
from evaluation.tracks import TRACKS
from evaluation.video.frame_store import open_frame_store

LEFT_BOX, RIGHT_BOX = (0.1, 0.1, 0.2, 0.5), (0.7, 0.1, 0.2, 0.5)
SOURCES = [
    RowSource(
        "graph",
        ["0.png", "1.png", "2.png"],
        [([RIGHT_BOX], [], [RIGHT_BOX]), ([], [LEFT_BOX], []), ([], [], [])],
    ),
    RowSource("action", ["2.png", "1.png", None], ()),
    RowSource("other-graph", ["0.png"] * 3, [([LEFT_BOX, RIGHT_BOX], [], [])]),
]


class MeanColourBackbone:
    """Embeds an image as its mean colour, and is interrupted after `max_image_count` images."""

    name, image_size = "mean-colour", 8

    def __init__(self, checksum="first", max_image_count=1000):
        self.checksum, self.max_image_count, self.batch_sizes = checksum, max_image_count, []

    def embed_images(self, images):
        self.batch_sizes.append(len(images))
        if sum(self.batch_sizes) > self.max_image_count:
            raise KeyboardInterrupt
        return images.mean((1, 2), dtype=np.float32)


def write_frame(path, brightness):
    """The left half is red and the right half is blue."""
    image = Image.new("RGB", (80, 40), (brightness, 0, 0))
    image.paste((0, 0, brightness), (40, 0, 80, 40))
    image.save(path)


@pytest.fixture
def store(tmp_path):
    (tmp_path / "frames").mkdir()
    for index, brightness in enumerate((40, 100, 200)):
        write_frame(tmp_path / "frames" / f"{index}.png", brightness)
    with open_frame_store(tmp_path / "frames") as frame_store:
        yield frame_store


@pytest.mark.parametrize("batch_size", [1, 4, 64])
def test_rows_follow_frame_and_slot_order(store, tmp_path, sample_dataset, batch_size):
    extract_features(SOURCES, store, backbone := MeanColourBackbone(), tmp_path / "out", batch_size)

    features = read_features(tmp_path / "out", sample_dataset).features_by_graph_id
    assert np.allclose(features["graph"][0], [20, 0, 20, 50, 0, 50, 100, 0, 100], atol=2)
    assert features["graph"][1].tolist() == [[0, 0, 120], [100, 0, 0], [0, 0, 0]]
    assert np.allclose(features["action"][0], [100, 0, 100, 50, 0, 50, 0, 0, 0], atol=2)
    assert features["other-graph"][1].tolist() == [[20, 0, 20]]
    assert set(backbone.batch_sizes[:-1]) <= {batch_size}


def test_interrupted_run_resumes_with_identical_result(store, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        extract_features(SOURCES, store, MeanColourBackbone(max_image_count=10), tmp_path / "out", 2)
    report = extract_features(SOURCES, store, MeanColourBackbone(), tmp_path / "out")
    expected = extract_features(SOURCES, store, MeanColourBackbone(), tmp_path / "expected")

    assert (report.computed_count, report.existing_count) == (1, 2)
    assert report.path.read_bytes() == expected.path.read_bytes()


def test_rows_are_saved_while_running(store, tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "CHECKPOINT_INTERVAL_SECONDS", 0)
    backbone, file_states = MeanColourBackbone(), []

    def embed_images(images):
        file_states.append((tmp_path / "out" / "features.npz").exists())
        return MeanColourBackbone.embed_images(backbone, images)

    backbone.embed_images = embed_images
    extract_features(SOURCES, store, backbone, tmp_path / "out", 6)

    assert file_states == [False, True, True]


def test_only_rows_with_changed_frames_or_boxes_are_recomputed(store, tmp_path, sample_dataset):
    def count_computed_rows(sources):
        return extract_features(sources, store, MeanColourBackbone(), tmp_path / "out").computed_count

    assert [count_computed_rows(SOURCES), count_computed_rows(SOURCES)] == [3, 0]
    write_frame(store.path / "1.png", 60)
    assert count_computed_rows(SOURCES) == 2
    assert count_computed_rows([SOURCES[2]._replace(slot_boxes=[([LEFT_BOX], [], [])])]) == 1

    features = read_features(tmp_path / "out", sample_dataset).features_by_graph_id
    assert features["graph"][1][1].tolist() == [60, 0, 0]
    assert features["other-graph"][1].tolist() == [[40, 0, 0]]


def test_features_of_another_model_are_retained(store, tmp_path):
    path = extract_features(SOURCES, store, MeanColourBackbone(), tmp_path / "out").path
    content = path.read_bytes()

    with pytest.raises(MethodError, match="has features of mean-colour at 8 pixels"):
        extract_features(SOURCES, store, MeanColourBackbone("second"), tmp_path / "out")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "message"), [("features.npz", "is damaged"), ("mine.npz", "mix"), ("verb_features.pt", "mix")]
)
def test_foreign_files_in_output_directory_are_rejected(store, tmp_path, name, message):
    (tmp_path / name).write_bytes(b"other")

    with pytest.raises(MethodError, match=message):
        extract_features(SOURCES, store, MeanColourBackbone(), tmp_path)
    assert (tmp_path / name).read_bytes() == b"other"


def test_missing_frames_are_blank_only_on_request(store):
    sources = [RowSource("graph", ["0.png", "9.png", None], ())]

    with pytest.raises(DataError, match=r"such as 9\.png.*--allow-missing"):
        resolve_missing_frames(sources, store, False)
    assert resolve_missing_frames(sources, store, True) == ([("graph", ["0.png", None, None], ())], 1)
    with pytest.raises(DataError, match=r"such as 9\.png"):
        resolve_missing_frames([RowSource("graph", ["9.png"] * 3, ())], store, True)


@pytest.mark.parametrize(
    ("box", "expected"), [((-0.5, -0.5, 0.7, 2), (200, 0, 0)), ((1.2, 1.2, 0.1, 0), (0, 0, 200))]
)
def test_boxes_are_clipped_to_the_frame(store, box, expected):
    assert (crop_image(store.read_image("2.png"), box, 8) == expected).all()


def test_generation_rows_have_the_published_slots(get_task):
    samples = get_task("easg-cls").inputs.samples
    sources = list_row_sources(map(TRACKS["easg-cls"].locate_frames, samples))

    assert [(source.id, [boxes[1] for boxes in source.slot_boxes]) for source in sources] == [
        (sample.id, [slot.boxes.pnr for slot in sample.slots]) for sample in samples
    ]
