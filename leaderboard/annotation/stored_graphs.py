"""Converts graphs to and from the values of JSON columns."""

from typing import Any

import msgspec

from evaluation.annotation.graphs import GraphAnnotation
from leaderboard.annotation.models import Action, Clip, Task


def convert_to_json(value: object) -> Any:
    """Return `value` as a JSON column returns it: structs become dicts, and tuples become lists."""
    return msgspec.json.decode(msgspec.json.encode(value))


def decode_graph(value: object) -> GraphAnnotation:
    """Return the graph that is stored as `value`."""
    return msgspec.convert(value, GraphAnnotation)


def load_merged_graphs(clip: Clip) -> dict[str, GraphAnnotation]:
    """Return the final graphs of `clip` by action uid, in time order."""
    rows = clip.actions.filter(stage=Action.Stage.MERGED).values_list("uid", "graph")
    return {str(uid): decode_graph(graph) for uid, graph in rows}


def decode_link_graphs(task: Task) -> dict[str, GraphAnnotation]:
    """Return the graphs of the link task `task`. They are stored as pairs, because jsonb reorders keys."""
    return {uid: decode_graph(graph) for uid, graph in task.payload["graphs"]}


def decode_validation_inputs(task: Task) -> tuple[list[GraphAnnotation], tuple[str, str]]:
    """Return the graphs of the validate task `task`, and the verb and noun that their annotators got."""
    verb, noun = task.payload["pair"]
    return list(map(decode_graph, task.payload["graphs"])), (verb, noun)
