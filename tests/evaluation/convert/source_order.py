"""Builds scores in the slot order of the authors' code, from their pickle alone."""

import pickle

import numpy as np


def build_source_order_export(arrays, task, pickle_path):
    """Return `arrays`, which follow the inputs of `task`, in their order of appearance in `pickle_path`."""
    entries_by_key, objects = pickle.loads(pickle_path.read_bytes()), task.inputs.vocabulary.objects
    graph_rows = {sample.id: row for row, sample in enumerate(task.inputs.samples)}
    pairs = zip(task.inputs.samples, task.labels["live"].targets, strict=True)
    slots = [(sample.id, objects[label]) for sample, target in pairs for label in target.objects]
    slot_rows = {slot: row for row, slot in enumerate(slots)}
    labels_by_graph_id = {}
    for key, entry in entries_by_key.items():
        rows = [row for annotation in entry["annotations"].values() for row in annotation]
        for number, verb in enumerate(dict.fromkeys(row["verb"] for row in rows), 1):
            labels = dict.fromkeys(row["obj"] for row in rows if row["verb"] == verb)
            labels_by_graph_id[key if number == 1 else f"{key}_{number}"] = labels
    order = [
        slot_rows[graph_id, label] for graph_id, labels in labels_by_graph_id.items() for label in labels
    ]
    return {
        "keys": np.array(list(entries_by_key)),
        "classes": np.array([objects.index(slots[row][1]) for row in order]),
        "verbs": arrays["verbs"][[graph_rows[graph_id] for graph_id in labels_by_graph_id]],
        "objects": arrays["objects"][order],
        "relations": arrays["relations"][order],
    }
