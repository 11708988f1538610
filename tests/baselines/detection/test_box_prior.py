from msgspec.structs import replace

from baselines.registry import METHODS
from baselines.runner import compute_predictions
from evaluation.scoring import score_predictions
from evaluation.tracks import TRACKS, build_task


def test_prior_prefers_boxes_that_recur_across_videos(sample_dataset):
    clip = sample_dataset.select_split("train").clips[0]
    graph = clip.graphs[0]
    common_box, local_box = (0.5, 0.5, 0.25, 0.25), (0.0, 0.0, 0.25, 0.25)

    def build_clip(name, split, box, graph_count=1):
        slot = replace(graph.slots[0], boxes=replace(graph.slots[0].boxes, pnr=(box,)))
        graphs = (replace(graph, slots=(slot,)),) * graph_count
        return replace(clip, uid=name, video_uid=name, split=split, graphs=graphs)

    clips = (
        build_clip("a", "train", local_box, graph_count=9),
        build_clip("b", "train", common_box),
        build_clip("c", "train", common_box),
        build_clip("d", "sample", common_box),
    )
    dataset = replace(sample_dataset, clips=clips)
    task = build_task(TRACKS["easg-det"], dataset, "sample")
    detections = compute_predictions(METHODS["box-prior"], dataset, task.inputs)
    assert tuple(detections.boxes[0, 0]) == common_box
    assert score_predictions(detections, task).parts["live"].metrics["with_constraint_r10"] > 0
