"""Converts the arrays of a submission to file content and to the JSON form."""

import io

import numpy as np

TRACK_NAMES = ("ag-predcls", "ag-sgcls", "ag-sgdet")


def encode_arrays(arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **{name: array for name, array in arrays.items() if array is not None})
    return buffer.getvalue()


def convert_to_json_form(arrays):
    counts = arrays["box_counts"]
    columns = {name: np.split(arrays[name], counts.cumsum()) for name in ("boxes", "labels", "box_scores")}
    columns["relations"] = np.split(arrays["relations"], np.maximum(counts - 1, 0).cumsum())
    return {
        frame_id: {name: parts[index].tolist() for name, parts in columns.items()}
        for index, frame_id in enumerate(arrays["ids"].tolist())
    }
