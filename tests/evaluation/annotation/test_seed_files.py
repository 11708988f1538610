import gzip
import json

import pandas as pd
import pytest
from msgspec.structs import replace

from evaluation.annotation import action_table, ego4d_seeds
from evaluation.annotation.graphs import Grounding
from evaluation.annotation.seed_files import read_seed_file
from evaluation.annotation.seeds import ActionSeed
from evaluation.errors import DataError
from evaluation.formats import limits

HEADER = "video,pnr_seconds,narration,pre_seconds,post_seconds,verb,noun,clip\n"
ROWS = 'a.mp4,1.5,"C cuts, then peels",1,2.25,Pick_up,Onion,c1\nb,83.5,C stirs the café,,,,,\n'
EXPECTED_ACTIONS = [
    ActionSeed(
        location="",
        video="a.mp4",
        narration="C cuts, then peels",
        pnr_seconds=1.5,
        pre_seconds=1,
        post_seconds=2.25,
        verb="pick up",
        noun="onion",
        clip="c1",
    ),
    ActionSeed(location="", video="b", narration="C stirs the café", pnr_seconds=83.5),
]


@pytest.fixture
def read_content(tmp_path):
    def read_seeds(content, video_names=None):
        path = tmp_path / "actions"
        if isinstance(content, dict):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_seed_file(path, video_names)

    return read_seeds


def assert_expected_actions(seed_file):
    assert seed_file.errors == []
    assert [replace(action, location="") for action in seed_file.actions] == EXPECTED_ACTIONS


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROWS,
        (HEADER + ROWS).encode("utf-16"),
        (HEADER + ROWS).replace("\n", "\r\n").encode("cp1252"),
        gzip.compress((HEADER + ROWS).encode(), mtime=0),
        f"Kitchen study\n\n{HEADER}\n{ROWS},,,\n{HEADER}",
        HEADER.replace("pnr_seconds", " PNR Seconds (s)").replace("video", "videoId") + ROWS,
        HEADER
        + ROWS.replace("83.5", "0:01:23.5").replace("1.5", "１.５ s").replace(",,,,,", ",NA,-,N/A,null,"),
        HEADER.replace(",", ";")
        + "a.mp4;1,500;C cuts, then peels;1;2,25;pick up;onion;c1\nb;83,5;C stirs the café",
    ],
    ids=["plain", "utf-16", "cp1252", "gzip", "title", "headers", "spellings", "decimal-comma"],
)
def test_equivalent_text_tables_give_the_same_actions(read_content, content):
    assert_expected_actions(read_content(content))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("to_csv", {"sep": "\t"}),
        ("to_excel", {}),
        ("to_parquet", {}),
        ("to_json", {"orient": "records", "lines": True}),
        *(("to_json", {"orient": orient}) for orient in ("records", "columns", "index", "split", "table")),
    ],
)
def test_files_from_pandas_give_the_same_actions(tmp_path, method, options):
    path = tmp_path / "actions.xlsx"
    path.write_text(HEADER + ROWS, "utf-8")
    getattr(pd.read_csv(path), method)(path, **options)
    assert_expected_actions(read_seed_file(path))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",1,C cuts", "video is empty."),
        ("a,,C cuts", "pnr_seconds is empty."),
        ("a,1,", "narration is empty."),
        ("a,soon,C cuts", 'pnr_seconds is "soon"'),
        ("a,-1,C cuts", 'pnr_seconds is "-1"'),
        ("a,inf,C cuts", 'pnr_seconds is "inf"'),
        ("a,2,C cuts,3", "pre_seconds is 3, pnr_seconds is 2; expected pre_seconds <= pnr_seconds."),
        ("a,2,C cuts,,,cut,a:b", "colon"),
        ("a,2," + "x" * 1001, "narration has 1,001 characters"),
        ("a,2,C cuts,,,,,,extra", "more cells than the header"),
        ('a,2,"C cuts', "quotes do not pair up"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_is_kept(read_content, row, message):
    seed_file = read_content(f"{HEADER}{row}\n{ROWS}")
    [error] = seed_file.errors
    assert error.startswith("line 2: ")
    assert message in error
    assert [action.location for action in seed_file.actions] == ["line 3", "line 4"]


def test_a_repeated_action_is_reported(read_content):
    seed_file = read_content(HEADER + "a,1,C cuts\na,1.0,C cuts\n")
    assert seed_file.errors == ["line 3: The row repeats the action of line 2."]


def test_an_ambiguous_separator_is_reported(read_content):
    header = "video;pnr_seconds;narration\n"
    assert "Write 1.2340 or 1234." in read_content(f"{header}a;1,234;C cuts").errors[0]
    assert read_content(f"{header}a;1.234;C cuts").actions[0].pnr_seconds == 1.234
    assert read_content(f"{header}a;1,234;C cuts\na;2.5;C cuts").actions[0].pnr_seconds == 1234


def test_a_bad_json_record_is_reported_and_the_rest_is_kept(read_content):
    record = {"video": "a", "pnr_seconds": 1, "narration": "C cuts"}
    seed_file = read_content({"actions": [3, record | {"video": ["a"]}, record]})
    assert [error.partition(";")[0] for error in seed_file.errors] == [
        "record 1: The record is the number 3",
        "record 2: video is a list of 1 item",
    ]
    assert [action.location for action in seed_file.actions] == ["record 3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        (HEADER, "no rows"),
        ("video,time,narration\na,1,C cuts", 'no column "pnr_seconds"; it has "video", "time", "narration"'),
        ('[{"video": "a"}]', 'no column "pnr_seconds", "narration"'),
        ("video,pnr_seconds,narration,Video\na,1,C cuts,b", 'two columns for "video"'),
        ('[{"video": "a", ', "truncated"),
        ('{"videos": [{"annotated_intervals": [', "not Ego4D's fho_main.json"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(read_content, content, message):
    with pytest.raises(DataError, match=message):
        read_content(content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(DataError, match="No such file"):
        read_seed_file(tmp_path / "missing.csv")


def test_too_many_actions_are_refused(read_content, monkeypatch):
    monkeypatch.setitem(vars(action_table._SCHEMA), "max_row_count", 1)
    monkeypatch.setattr(ego4d_seeds, "MAX_ACTION_COUNT", 1)
    with pytest.raises(DataError, match=r"at least 2 rows; the limit is 1\.$"):
        read_content(HEADER + ROWS)
    with pytest.raises(DataError, match="more than 1 actions"):
        read_content(build_main_file({}, {}))


def build_object(object_type, noun=None, x=10, instance_number=0):
    box = {"x": x, "y": 20, "width": 30, "height": 40}
    return {
        "object_type": object_type,
        "structured_noun": noun,
        "instance_number": instance_number,
        "bbox": box,
    }


EGO4D_OBJECTS = [
    build_object("left_hand", x=-5),
    build_object("tool", "knife_(knife,_machete)"),
    build_object("object_of_change", "spring_onion"),
    build_object("object_of_change", "spring_onion", 50, instance_number=1),
    build_object("right_hand", x=5000),
]
EXPECTED_BOXES = {
    "left hand": Grounding(0, 20, 25, 40),
    "knife": Grounding(10, 20, 30, 40),
    "spring onion": Grounding(10, 20, 30, 40),
    "spring onion:1": Grounding(50, 20, 30, 40),
}


def build_main_file(*action_overrides):
    action = {
        "narration_text": "#C C chops the onions\n",
        "structured_verb": "cut_(chop,_slice)",
        "is_valid_action": True,
        "critical_frames": {"pre_45": 255, "pre_frame": 300, "pnr_frame": 315, "post_frame": 330},
        "clip_critical_frames": {"pre_45": None, "pre_frame": 0, "pnr_frame": 15, "post_frame": 30},
        "frames": [
            {"frame_type": name, "frame_number": 0, "boxes": EGO4D_OBJECTS}
            for name in ("pre_45", "pnr_frame")
        ],
    }
    interval = {"clip_uid": "clip", "narrated_actions": [action | item for item in action_overrides]}
    metadata = {"width": 640, "height": 480, "fps": 30.0}
    video = {"annotated_intervals": [interval], "video_metadata": metadata, "video_uid": "video"}
    return {"version": "2.0", "videos": [video]}


def build_scod_file():
    frames = {
        f"{name}_frame": {
            "frame_number": 300 + number,
            "clip_frame_number": number,
            "width": 640,
            "height": 480,
            "bbox": EGO4D_OBJECTS if name == "pnr" else [],
        }
        for name, number in (("pre", 0), ("pnr", 15), ("post", 30))
    }
    return {"split": "val", "clips": [{"video_uid": "video", "clip_uid": "clip", **frames}]}


@pytest.mark.parametrize(
    ("content", "narration"), [(build_main_file({}), "#C C chops the onions"), (build_scod_file(), "")]
)
@pytest.mark.parametrize(
    ("video_names", "video", "first_frame"),
    [(None, "video", 300), (["video"], "video", 300), (["clip"], "clip", 0)],
)
def test_ego4d_actions_have_their_frames_and_boxes(
    read_content, content, narration, video_names, video, first_frame
):
    [action] = read_content(content, video_names).actions
    assert (action.video, action.clip, action.narration) == (video, "clip", narration)
    assert action.frame_numbers == (first_frame, first_frame + 15, first_frame + 30)
    assert (action.verb, action.noun, action.frame_size) == (None, "spring onion", (640, 480))
    assert action.groundings == {"pre": {}, "pnr": EXPECTED_BOXES, "post": {}}


def test_ego4d_actions_are_omitted_if_rejected_and_reported_if_malformed(read_content):
    reversed_frames = {"pre_frame": 9, "pnr_frame": 5, "post_frame": 1}
    overrides = [
        {"is_rejected": True},
        {"critical_frames": None},
        {"critical_frames": reversed_frames},
        {"frames": 3},
    ]
    seed_file = read_content(build_main_file(*overrides, {"frames": None}))
    assert [action.location[-3:] for action in seed_file.actions] == ["[4]"]
    assert "narrated_actions[2]: The frames are 9, 5 and 1" in seed_file.errors[0]
    assert "narrated_actions[3]: Expected `array | null`, got `int`" in seed_file.errors[1]


def test_an_ego4d_file_without_the_projects_videos_is_refused(read_content):
    with pytest.raises(DataError, match="Name each video file after its Ego4D clip uid"):
        read_content(build_main_file({}), ["other"])


def test_the_upload_limit_does_not_apply_to_an_ego4d_file(read_content, monkeypatch):
    expected = read_content(build_main_file({}))
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 100)
    assert read_content(build_main_file({})) == expected
