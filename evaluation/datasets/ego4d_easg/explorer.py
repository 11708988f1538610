"""Describes Ego4D-EASG clips for the clip explorer.

A step is an action with its grounded graph. The two come from different files, which often disagree.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...video.frame_files import KEY_FRAME_NAMES
from ...vocabulary import Triplet, normalize_label
from ..presentation import AnnotatedFrame, ClipExplorer, GraphVariant, StepDescription
from .annotations import Action, Clip, Graph
from .source import normalize_triplets

_DIRECT_OBJECT_RELATION = "dobj"
_UNMATCHED_GRAPH_NOTE = (
    "This graph is only in the generation file. It is listed after the clip's actions, out of time order."
)


class Ego4dEasgExplorer(ClipExplorer[Clip]):
    def list_step_titles(self, clip: Clip) -> list[str]:
        unmatched_graphs = _list_step_graphs(clip)[len(clip.actions) :]
        return [
            *map(_format_action_title, clip.actions),
            *(_format_graph_title(graph) for graph in unmatched_graphs if graph),
        ]

    def describe_step(self, clip: Clip, index: int) -> StepDescription:
        graph = _list_step_graphs(clip)[index]
        if graph is None:
            return StepDescription(clip.actions[index].triplets, narration=clip.actions[index].narration)
        frames, graph_triplets = _describe_frames(graph), _get_graph_triplets(graph)
        if index >= len(clip.actions):
            return StepDescription(graph_triplets, frames, graph_id=graph.id, note=_UNMATCHED_GRAPH_NOTE)
        action = clip.actions[index]
        if set(graph_triplets) == set(action.triplets):
            return StepDescription(action.triplets, frames, action.narration, graph.id)
        variants = (
            GraphVariant(
                _format_graph_title(graph), "Generation file, with the boxes", graph_triplets, graph.id
            ),
            GraphVariant(
                _format_action_title(action),
                "Anticipation and summarization file",
                action.triplets,
                _format_action_id(clip, index),
            ),
        )
        return StepDescription(action.triplets, frames, action.narration, graph.id, variants)

    def get_summaries(self, clip: Clip) -> Sequence[str]:
        return clip.summaries

    def list_sample_ids(self, clip: Clip) -> list[str]:
        return [
            *(graph.id for graph in clip.graphs),
            *(_format_action_id(clip, index) for index in range(len(clip.actions))),
        ]

    def find_step_index(self, clip: Clip, sample_id: str) -> int:
        """`sample_id` is a graph's id or an anticipation sample's id."""
        for index, graph in enumerate(_list_step_graphs(clip)):
            if sample_id in (_format_action_id(clip, index), graph and graph.id):
                return index
        return 0

    def iter_frame_files(self, clip: Clip, directory: Path) -> Iterator[tuple[str, Path]]:
        """The files are `<graph id or annotation id>/<clip uid>_<pre|pnr|post>.jpg`."""
        for graph in clip.graphs:
            for frame_name in KEY_FRAME_NAMES:
                paths = (
                    directory / subdirectory / f"{clip.uid}_{frame_name}.jpg"
                    for subdirectory in (graph.id, *graph.location.annotation_ids)
                )
                if path := next(filter(Path.is_file, paths), None):
                    yield f"{graph.id}/{frame_name}", path


def _list_step_graphs(clip: Clip) -> list[Graph | None]:
    """Return the grounded graph of each action of `clip`, followed by the graphs that no action has.

    An action's graph shares an annotation with it. Among several, one with the action's verb is preferred.
    """
    graphs_by_annotation_id: dict[str, list[Graph]] = defaultdict(list)
    for graph in clip.graphs:
        for annotation_id in graph.location.annotation_ids:
            graphs_by_annotation_id[annotation_id].append(graph)

    def find_graph(action: Action) -> Graph | None:
        annotation_ids = action.location.annotation_ids if action.location else ()
        graphs = (graph for key in annotation_ids for graph in graphs_by_annotation_id[key])
        return max(graphs, key=lambda graph: normalize_label(graph.verb) == action.verb, default=None)

    matched_graphs = [find_graph(action) for action in clip.actions]
    matched_ids = {graph.id for graph in matched_graphs if graph}
    return [*matched_graphs, *(graph for graph in clip.graphs if graph.id not in matched_ids)]


def _get_graph_triplets(graph: Graph) -> tuple[Triplet, ...]:
    """Return the triplets of `graph`, spelled and ordered like an action's: the direct object comes first."""
    edges = [
        (graph.verb, "direct object" if relation == _DIRECT_OBJECT_RELATION else relation, slot.object)
        for slot in graph.slots
        for relation in slot.relations
    ]
    edges.sort(key=lambda edge: edge[1] != "direct object")
    return normalize_triplets([("camera wearer", "verb", graph.verb), *edges])


def _describe_frames(graph: Graph) -> tuple[AnnotatedFrame, ...]:
    return tuple(
        AnnotatedFrame(
            graph.id,
            name,
            getattr(graph.location, name),
            tuple((slot.object, box) for slot in graph.slots for box in getattr(slot.boxes, name)),
        )
        for name in KEY_FRAME_NAMES
    )


def _format_graph_title(graph: Graph) -> str:
    noun = next((slot.object for slot in graph.slots if _DIRECT_OBJECT_RELATION in slot.relations), "")
    return normalize_label(f"{graph.verb} {noun}")


def _format_action_title(action: Action) -> str:
    return f"{action.verb} {action.noun}"


def _format_action_id(clip: Clip, index: int) -> str:
    return f"{clip.uid}_{index:03d}"
