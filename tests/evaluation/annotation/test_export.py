import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.annotation.export import AnnotatedAction, AnnotatedClip, encode_master_file
from evaluation.annotation.graph_parsing import parse_graph
from evaluation.datasets.ego4d_easg.master_file import read_master_file
from tests.evaluation.annotation.graph_factories import FRAME_SIZE, PROPERTY_SETTINGS, generate_graphs


@PROPERTY_SETTINGS
@given(graphs=st.lists(generate_graphs(), max_size=3))
def test_the_master_file_reader_returns_the_exported_clip(tmp_path_factory, graphs):
    actions = [
        AnnotatedAction(f"g{i}", (10 * i, 10 * i + 1, 10 * i + 2), graph) for i, graph in enumerate(graphs)
    ]
    path = tmp_path_factory.getbasetemp() / "exported-master.json"
    path.write_bytes(encode_master_file([AnnotatedClip("c", "v", FRAME_SIZE, actions[::-1], ["Café work."])]))
    clip = read_master_file(path)["c"]
    assert (clip.video_uid, clip.frame_width, clip.frame_height) == ("v", *FRAME_SIZE)
    assert clip.reference_summaries == ("Café work.",)
    assert actions == [
        AnnotatedAction(
            item.uid, (item.pre, item.pnr, item.post), parse_graph(msgspec.to_builtins(item), FRAME_SIZE)
        )
        for item in clip.graphs
    ]
    assert [(item.action.verb, item.action.noun) for item in clip.graphs] == [
        (x.verb, x.noun) for x in graphs
    ]


def test_two_clips_with_one_uid_are_refused():
    with pytest.raises(ValueError, match="Two clips have the uid 'c'"):
        encode_master_file([AnnotatedClip("c", video_uid, FRAME_SIZE, []) for video_uid in "vw"])
