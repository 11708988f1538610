import gzip
import json

import pytest

from evaluation.datasets.ego4d_easg.master_file import read_master_file
from evaluation.errors import DataError
from tests.evaluation.formats.submission_files import encode_zip

BOX = {"left": -20, "top": 10, "width": 100, "height": 50}
TRIPLETS = [["Put-down", "with", "right_hand"], ["CW", "verb", "Put-down"], ["Put-down", "dobj", "leek:1"]]


def build_graph(uid="g", pnr=10, **fields):
    return {"graph_uid": uid, "pre": pnr - 5, "pnr": pnr, "post": pnr + 5, "triplets": TRIPLETS} | fields


def build_master(*graphs, **fields):
    return {"c": {"split": "test", "video_uid": "vidéo", "W": 200, "H": 100, "graphs": graphs} | fields}


@pytest.fixture
def read_clip(tmp_path):
    def read_clip(content):
        path = tmp_path / "master.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_master_file(path)["c"]

    return read_clip


def test_action_has_the_public_labels_and_edge_order(read_clip):
    action = read_clip(build_master(build_graph())).graphs[0].action
    assert (action.verb, action.noun, action.narration, action.location) == ("put down", "leek", None, None)
    assert action.triplets == (
        ("camera wearer", "verb", "put down"),
        ("put down", "direct object", "leek"),
        ("put down", "with", "right hand"),
    )


@pytest.mark.parametrize("triplets", [[], TRIPLETS[:2], TRIPLETS[::2], [*TRIPLETS, ["CW", "verb", "hold"]]])
def test_action_needs_one_verb_and_a_direct_object(read_clip, triplets):
    assert read_clip(build_master(build_graph(triplets=triplets))).graphs[0].action is None


def test_instance_boxes_are_merged_and_normalized(read_clip):
    groundings = {"pre": {"leek": BOX, "leek:1": BOX | {"left": 40}, "mug": BOX}, "pnr": None}
    clip = read_clip(build_master(build_graph(groundings=groundings)))
    assert clip.get_normalized_boxes(clip.graphs[0], "leek") == [
        {(-0.1, 0.1, 0.5, 0.5), (0.2, 0.1, 0.5, 0.5)},
        set(),
        set(),
    ]


def test_graphs_are_sorted_and_summaries_are_cleaned(read_clip):
    clip = read_clip(
        build_master(
            build_graph("late", 90),
            build_graph(7, 20),
            summaries=["#Summary c\xa0sang\0", "#Summary #unsure"],
        )
    )
    assert [graph.uid for graph in clip.graphs] == ["7", "late"]
    assert clip.reference_summaries == ("Camera wearer sang",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_numeric_strings_are_accepted(read_clip, encoding):
    lenient_master = build_master(build_graph(pre="5", post=15.0, note="extra"), W="200", video_uid=" vidéo ")
    text = json.dumps(lenient_master, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert read_clip(text.encode(encoding)) == read_clip(build_master(build_graph()))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a master file in JSON"),
        (b"PK\x03\x04", "truncated or damaged"),
        (b"[" * 100_000, "not a master file in JSON"),
        (b'{"c": {}, "c": {}}', "the key 'c' occurs twice"),
        (b'{"c": {"W": 1, "W": 2}}', "the key 'W' occurs twice"),
        (b'{"c": {"W": 1, "w": 2}}', "the key 'W' occurs twice"),
        ('{"c": "wearer’s"}'.encode("gbk"), "encoding is not UTF-8"),
        (
            build_master(build_graph(groundings={"pnr": {"leek": dict.fromkeys(BOX, 0.4)}})),
            "look like fractions",
        ),
        (build_master(build_graph(groundings={"pnr": {"leek": BOX}}), W=40), "contradict W=40 and H=100"),
        (build_master(build_graph(groundings={"pnr": {"leek": BOX}}), H=40), "contradict W=200 and H=40"),
        (
            build_master(
                *(
                    build_graph(left, groundings={"pnr": {"leek": BOX | {"left": left}}})
                    for left in range(100)
                ),
                W=1920,
                H=1080,
            ),
            "none extends beyond x=199, y=60",
        ),
        ([], "one JSON object"),
        ({}, "one JSON object"),
        (build_master(build_graph(), W=0), r"clip 'c'.*\$\.W"),
        (build_master(build_graph(), video_uid=" "), r"\$\.video_uid"),
        (build_master(build_graph(), video_uid="\ud800"), "clip 'c'"),
        (build_master(build_graph(), build_graph()), "two graphs have the graph_uid 'g'"),
        (build_master(build_graph(triplets=[["cut", "leek"]])), r"graphs\[0\]\.triplets\[0\]"),
        (build_master(build_graph(groundings={"mid": {}})), "'mid'"),
        (build_master(build_graph(groundings={"pre": {"leek": BOX | {"top": float("nan")}}})), r"\.top"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_error_has_the_cause_and_location(read_clip, content, message):
    with pytest.raises(DataError, match=message):
        read_clip(content)


@pytest.mark.parametrize(
    "encode_text",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: encode_zip({"new/master.json": text}),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16-le"),
        lambda text: f"```json\n{text}\n```\n".encode(),
        lambda text: text.replace('"c"', '"d"').encode("utf-8-sig") + text.encode("utf-8-sig"),
        lambda text: (
            text.replace('"W"', '"w"').replace('"pnr"', '"PNR"').replace('"left"', '"Left"').encode()
        ),
    ],
)
def test_master_file_is_decoded_like_a_submission(read_clip, encode_text):
    master = build_master(build_graph(groundings={"pnr": {"Top": BOX}}), summaries=["Camera wearer’s leek."])
    clip = read_clip(encode_text(json.dumps(master, ensure_ascii=False)))
    assert clip == read_clip(master)
    assert list(clip.graphs[0].groundings["pnr"]) == ["Top"]


def test_fractions_are_valid_in_a_unit_frame(read_clip):
    clip = read_clip(
        build_master(build_graph(groundings={"pre": {"leek": dict.fromkeys(BOX, 0.4)}}), W=1, H=1)
    )
    assert clip.get_normalized_boxes(clip.graphs[0], "leek")[0] == {(0.4, 0.4, 0.4, 0.4)}


def test_missing_file_error_names_the_path(tmp_path):
    with pytest.raises(DataError, match=r"Cannot read .*none\.json"):
        read_master_file(tmp_path / "none.json")
