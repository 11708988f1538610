"""Writes submissions from a model's outputs. It depends only on numpy, and never imports torch."""

import gzip
import io
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from easg.errors import InvalidFile

Predictions = Mapping[str, Any] | Iterable[Any]
"""One prediction per sample, in the JSON submission format: keyed by id, or in the order of `ids`."""

ScoreMatrixLike = Any
"""An array or a tensor [rows, classes], or a list of them (one per batch or graph), which is stacked."""


def write(
    path: str | os.PathLike[str],
    predictions: Predictions | None = None,
    *,
    ids: Iterable[str] | None = None,
    verbs: ScoreMatrixLike = None,
    objects: ScoreMatrixLike = None,
    relations: ScoreMatrixLike = None,
    logits: bool = False,
) -> Path:
    """Save `predictions` as JSON, or `verbs`, `objects` and `relations` as an .npz, and return `path`.

    Rows are in the order of `ids`. The scores are probabilities unless `logits` is true.
    """
    content = encode_submission(
        predictions, ids=ids, verbs=verbs, objects=objects, relations=relations, logits=logits
    )
    return save_submission(path, content)


def save_submission(path: str | os.PathLike[str], content: bytes) -> Path:
    """Write `content` to `path`, gzipped if its suffix is `.gz`, and return the expanded path."""
    output_path = Path(path).expanduser()
    output_path.parent.mkdir(parents=True, exist_ok=True)
    is_gzip = output_path.suffix.lower() == ".gz"
    output_path.write_bytes(gzip.compress(content, 6, mtime=0) if is_gzip else content)
    return output_path


def encode_submission(
    predictions: Predictions | None = None,
    *,
    ids: Iterable[str] | None = None,
    verbs: ScoreMatrixLike = None,
    objects: ScoreMatrixLike = None,
    relations: ScoreMatrixLike = None,
    logits: bool = False,
) -> bytes:
    """Return the file content for `predictions` or the score matrices, with the parameters of `write`."""
    scores_by_name = {"verbs": verbs, "objects": objects, "relations": relations}
    matrices = {
        name: _build_score_matrix(scores, name)
        for name, scores in scores_by_name.items()
        if scores is not None
    }
    if (predictions is None) == (not matrices):
        raise InvalidFile("Pass either predictions, or score matrices such as relations=.")
    if predictions is not None:
        # A pandas Series is not a Mapping, but must be matched by key, not by position.
        predictions_by_id = (
            predictions.to_dict("split")
            if hasattr(predictions, "columns") and hasattr(predictions, "to_dict")
            else dict(predictions)
            if hasattr(predictions, "keys")
            else _index_predictions_by_id(_normalize_sample_ids(ids), predictions)
        )
        document = {"predictions": predictions_by_id} | ({"logits": True} if logits else {})
        try:
            return json.dumps(document, default=_convert_to_json_value).encode()
        except (TypeError, ValueError) as error:
            raise InvalidFile(f"The predictions cannot be written as JSON: {error}.") from None

    buffer = io.BytesIO()
    arrays: dict[str, Any] = {
        "ids": np.array(_normalize_sample_ids(ids)),
        "logits": np.array(bool(logits)),
        **matrices,
    }
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def _normalize_sample_ids(ids: Iterable[Any] | None) -> list[str]:
    if ids is None:
        raise InvalidFile("The sample ids are required. Pass them as ids=.")
    batches = (batch if isinstance(batch, list | tuple | np.ndarray) else [batch] for batch in ids)
    return [
        sample_id.decode() if isinstance(sample_id, bytes) else str(sample_id)
        for batch in batches
        for sample_id in batch
    ]


def _index_predictions_by_id(ids: list[str], predictions: Iterable[Any]) -> dict[str, Any]:
    """Return `predictions` keyed by position in `ids`, except for a record that contains its id."""
    prediction_list = [predictions] if isinstance(predictions, str) else list(predictions)
    if len(ids) != len(prediction_list):
        raise InvalidFile(
            f"There are {len(ids):,} ids and {len(prediction_list):,} predictions. Pass one per id."
        )
    predictions_by_id: dict[str, Any] = {}
    known_ids = set(ids)
    for positional_id, prediction in zip(ids, prediction_list, strict=True):
        fields = prediction.values() if isinstance(prediction, Mapping) else ()
        sample_id = next(
            (field for field in fields if isinstance(field, str) and field in known_ids), positional_id
        )
        if sample_id in predictions_by_id:
            if _are_json_values_equal(predictions_by_id[sample_id], prediction):
                warnings.warn("Ignored identical repeats of an id, as multi-GPU padding makes.", stacklevel=4)
                continue
            raise InvalidFile(f"The id {sample_id} is repeated. Pass one prediction for it.")
        predictions_by_id[sample_id] = prediction
    return predictions_by_id


def _are_json_values_equal(first: Any, second: Any) -> bool:
    try:
        return len({json.dumps(value, default=_convert_to_json_value) for value in (first, second)}) == 1
    except TypeError, ValueError:
        return False


def _build_score_matrix(scores: ScoreMatrixLike, name: str) -> NDArray[Any]:
    try:
        matrix = (
            np.vstack(list(map(convert_to_numpy, scores)))
            if isinstance(scores, list | tuple)
            else convert_to_numpy(scores)
        )
        # Numpy cannot save other libraries' dtypes, such as JAX's bfloat16.
        return matrix if matrix.dtype.kind in "biuf" else matrix.astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InvalidFile(
            f"{name} is not a matrix of scores, with a column for each class: {error}"
        ) from None


def convert_to_numpy(values: Any) -> NDArray[Any]:
    """Return the tensor or array-like `values` as an array."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        # Numpy has no bfloat16 or float8; float32 holds their values exactly.
        values = (
            values.float() if values.is_floating_point() and values.element_size() < 4 else values
        ).numpy()
    return np.asarray(values)


def _convert_to_json_value(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"unsupported type {type(value).__name__}")
    return value.tolist()
