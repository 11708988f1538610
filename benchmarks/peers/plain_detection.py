"""A plain implementation of detection recall, which shares no code with the track."""

from collections import defaultdict
from statistics import fmean


def compute_iou(first, second):
    width = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    height = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    if width <= 0 or height <= 0:
        return 0
    return width * height / (first[2] * first[3] + second[2] * second[3] - width * height)


def is_recalled(candidates, verb, slot, relation, has_constraint):
    for candidate in candidates:
        if (candidate["verb"], candidate["object"]) == (verb, slot.object) and any(
            compute_iou(candidate["box"], box) >= 0.5 for box in slot.boxes.pnr
        ):
            if candidate["relation"] == relation:
                return True
            if has_constraint:
                return False
    return False


def compute_metrics(candidates_by_id, graphs, train_graphs):
    """Return R@K, mR@K and zR@K of `candidates_by_id` on the dataset's `graphs`, by key."""
    train_triplets = {
        (graph.verb, slot.object, relation)
        for graph in train_graphs
        for slot in graph.slots
        for relation in slot.relations
    }
    metrics = {}
    for mode in ("with_constraint", "no_constraint"):
        for k in (10, 20, 50):
            recalls = defaultdict(list)
            for graph in graphs:
                candidates = sorted(
                    candidates_by_id.get(graph.id, []), key=lambda item: -item.get("score", 0)
                )
                hits = defaultdict(list)
                for slot in graph.slots:
                    for relation in slot.relations if slot.boxes.pnr else ():
                        hit = is_recalled(
                            candidates[:k], graph.verb, slot, relation, mode == "with_constraint"
                        )
                        hits["r"].append(hit)
                        hits[relation].append(hit)
                        if (graph.verb, slot.object, relation) not in train_triplets:
                            hits["zr"].append(hit)
                for subset, values in hits.items():
                    recalls[subset].append(100 * fmean(values))
            for variant in ("r", "zr"):
                metrics[f"{mode}_{variant}{k}"] = fmean(recalls.pop(variant))
            metrics[f"{mode}_mr{k}"] = fmean(map(fmean, recalls.values()))
    return metrics
