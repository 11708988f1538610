"""The Action Genome protocol in plain Python. It shares no code with the scorer."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

GROUPS = (range(3), range(3, 9), range(9, 26))


def compute_iou(first: Sequence[float], second: Sequence[float]) -> float:
    """Return the IoU of the corners `first` and `second`, counting pixels inclusively."""
    width = min(first[2], second[2]) - max(first[0], second[0]) + 1
    height = min(first[3], second[3]) - max(first[1], second[1]) + 1
    if width <= 0 or height <= 0:
        return 0
    areas = sum((box[2] - box[0] + 1) * (box[3] - box[1] + 1) for box in (first, second))
    return width * height / (areas - width * height)


def compute_metrics(frames: Iterable[tuple[Mapping[str, Any], Any]]) -> dict[str, float]:
    """Return every metric ×100 for `frames`: pairs of a prediction in the JSON form and its true graph."""
    recalls = defaultdict(list)
    hits_by_relation: dict[tuple[str, int], dict[int, list[list[bool]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for prediction, graph in frames:
        for mode in ("with_constraint", "semi_constraint", "no_constraint"):
            candidates = _rank_candidates(prediction, mode)
            for k in (10, 20, 50):
                hits = defaultdict(list)
                for index, relations in enumerate(graph.relations, 1):
                    for relation in relations:
                        hits[relation].append(
                            any(
                                (prediction["labels"][box], predicted) == (graph.labels[index], relation)
                                and compute_iou(prediction["boxes"][0], graph.boxes[0]) >= 0.5
                                and compute_iou(prediction["boxes"][box], graph.boxes[index]) >= 0.5
                                for box, predicted in candidates[:k]
                            )
                        )
                recalls[f"{mode}_r{k}"].append(fmean(hit for row in hits.values() for hit in row))
                for relation, row in hits.items():
                    hits_by_relation[mode, k][relation].append(row)
    metrics = {key: 100 * fmean(values) for key, values in recalls.items()}
    for (mode, k), relations in hits_by_relation.items():
        metrics[f"{mode}_mr{k}"] = 100 * fmean(fmean(map(fmean, rows)) for rows in relations.values())
        metrics[f"{mode}_pooled_mr{k}"] = 100 * fmean(
            fmean(hit for row in rows for hit in row) for rows in relations.values()
        )
    return metrics


def _rank_candidates(prediction: Mapping[str, Any], mode: str) -> list[tuple[int, int]]:
    candidates = []
    for box, scores in enumerate(prediction["relations"], 1):
        best_relations = [max(group, key=scores.__getitem__) for group in GROUPS]
        relations = {
            "with_constraint": best_relations,
            "semi_constraint": [best_relations[0], *(index for index in range(3, 26) if scores[index] > 0.9)],
            "no_constraint": list(range(26)),
        }[mode]
        pair_score = prediction["box_scores"][0] * prediction["box_scores"][box]
        candidates += [(-pair_score * scores[relation], box, relation) for relation in relations]
    return [(box, relation) for _, box, relation in sorted(candidates)]
