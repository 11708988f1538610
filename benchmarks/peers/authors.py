"""Calls `evaluation()` in a checkout of the authors' repository, on scores that are already computed.

The model, softmax and dataset loader are stubbed, so the measured time is lower than in real use.
"""

import json
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

EVALUATOR_SCRIPT_PATH = "easg-generation/run_easg.py"
RESULT_TABLE_KEYS = [(track, mode) for track in ("edge-cls", "sg-cls", "easg-cls") for mode in ("with", "no")]


@dataclass(frozen=True)
class _LogitsStub:
    """Replaces a logits tensor. `softmax` and `sigmoid` return `values`, which are probabilities already."""

    values: torch.Tensor

    def __getitem__(self, index: int) -> _LogitsStub:
        return _LogitsStub(self.values[index])

    def detach(self) -> _LogitsStub:
        return self

    def softmax(self, dim: int = 0) -> torch.Tensor:
        return self.values

    cpu, sigmoid = detach, softmax


@dataclass(frozen=True)
class _ModelStub:
    """Returns its inputs as outputs. A row of `slots` concatenates the object and relation scores."""

    object_class_count: int

    def eval(self) -> None:
        pass

    def __call__(self, verbs: torch.Tensor, slots: torch.Tensor) -> tuple[_LogitsStub, ...]:
        return tuple(
            map(
                _LogitsStub, (verbs, slots[:, : self.object_class_count], slots[:, self.object_class_count :])
            )
        )


def build_evaluator(
    checkout: Path, submission_path: Path, triplets_path: Path
) -> Callable[[], dict[str, float]]:
    """Return a function that runs the evaluator in `checkout` on the `.npz` at `submission_path`.

    `triplets_path` is a JSON list with each graph's verb, and each slot's object and relations.
    """
    evaluation = runpy.run_path(str(checkout / EVALUATOR_SCRIPT_PATH))["evaluation"]
    torch.set_num_threads(1)  # more threads only slow its tiny tensors
    with np.load(submission_path) as arrays:
        verbs, objects, relations = (
            torch.from_numpy(arrays[name]) for name in ("verbs", "objects", "relations")
        )
    targets = json.loads(triplets_path.read_bytes())
    slots = torch.hstack([objects, relations]).split([len(labels) for _, labels, _ in targets])
    graphs = [
        {
            "clip_feat": verb_scores,
            "obj_feats": slot_scores,
            "verb_idx": torch.tensor([verb]),
            "obj_indices": torch.tensor(labels),
            "rels_vecs": None,
            "triplets": torch.tensor(
                [
                    (verb, label, relation)
                    for label, slot_relations in zip(labels, target_relations, strict=True)
                    for relation in slot_relations
                ]
            ),
        }
        for verb_scores, slot_scores, (verb, labels, target_relations) in zip(
            verbs, slots, targets, strict=True
        )
    ]

    def compute_metrics() -> dict[str, float]:
        tables = evaluation(graphs, _ModelStub(objects.shape[1]), "cpu", SimpleNamespace(random_guess=False))
        return {
            f"{track}/{mode}_constraint_r{k}": value
            for (track, mode), table in zip(RESULT_TABLE_KEYS, tables, strict=True)
            for k, value in table.items()
        }

    return compute_metrics


if __name__ == "__main__":
    print(json.dumps(build_evaluator(*map(Path, sys.argv[1:]))()))
