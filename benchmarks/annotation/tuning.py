"""`python -m benchmarks.annotation.tuning DATA`: fit the proposals' FEATURE_WEIGHTS on train."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from benchmarks.annotation.proposal_recall import list_examples
from evaluation.annotation.proposal_features import OBJECT_GROUPS, Array, build_candidates
from evaluation.annotation.proposals import PROPOSAL_COUNT, build_proposal_model
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.held_out import FOLD_COUNT, HELD_OUT_SPLIT, build_held_out_dataset

L2_PENALTY = 1.0
MAX_STEP_COUNT, STEP_TOLERANCE = 50, 0.005


@dataclass(frozen=True)
class FoldFeatures:
    """The candidate edges of one fold's graphs. Their features use only the other folds' counts."""

    names: list[str]
    features: Array  # [candidates, features]
    groups: NDArray[np.intp]  # [candidates]
    labels: Array  # [candidates]
    graph_boundaries: list[int]
    target_count: int
    """Includes the edges that are not candidates."""

    def count_hits(self, weights: Array) -> int:
        """Return the number of targets among each graph's PROPOSAL_COUNT best candidates by `weights`."""
        all_scores = (self.features * weights[self.groups]).sum(axis=1)
        scores, labels = (np.split(values, self.graph_boundaries) for values in (all_scores, self.labels))
        return sum(
            int(graph_labels[np.argsort(-graph_scores, kind="stable")[:PROPOSAL_COUNT]].sum())
            for graph_scores, graph_labels in zip(scores, labels, strict=True)
        )


def compute_fold_features(dataset: Dataset, fold: int) -> FoldFeatures:
    """Return the features of the train videos of `dataset` that are in `fold`."""
    fold_dataset = build_held_out_dataset(dataset, fold)
    model = build_proposal_model(fold_dataset)
    examples = list_examples(fold_dataset.select_split(HELD_OUT_SPLIT).clips)
    features, groups, labels = [], [], []
    for example in examples:
        candidates = build_candidates(
            model.counts, example.narration, *example.get_seeded_pair(model), example.earlier_graphs
        )
        targets = {(target.object, target.relation) for target in example.targets}
        edges = [(label, relation) for label in candidates.objects for relation in model.counts.relations]
        labels.append([edge in targets for edge in edges])
        groups.append(np.repeat(candidates.groups, len(model.counts.relations)))
        columns = np.broadcast_arrays(*candidates.features.values())
        features.append(np.stack(columns, axis=-1, dtype=np.float32).reshape(len(edges), -1))
    return FoldFeatures(
        list(candidates.features),
        np.concatenate(features),
        np.concatenate(groups),
        np.concatenate(labels, dtype=np.float32),
        np.cumsum([len(row) for row in labels])[:-1].tolist(),
        sum(len(example.targets) for example in examples),
    )


def fit_weights(folds: Sequence[FoldFeatures]) -> Array:
    """Return [OBJECT_GROUPS, features]: a logistic regression on `folds` for each group."""
    return np.array(
        [
            _fit_logistic_regression(
                np.concatenate([fold.features[fold.groups == group] for fold in folds], dtype=np.float64),
                np.concatenate([fold.labels[fold.groups == group] for fold in folds]),
            )
            for group in range(len(OBJECT_GROUPS))
        ]
    )


def _fit_logistic_regression(features: Array, labels: Array) -> Array:
    """Use Newton's method with an L2 penalty."""
    weights = np.zeros(features.shape[1])
    for _ in range(MAX_STEP_COUNT):
        probabilities = expit(features @ weights)
        gradient = (probabilities - labels) @ features + L2_PENALTY * weights
        hessian = (features.T * (probabilities * (1 - probabilities))) @ features
        step = np.linalg.solve(hessian + L2_PENALTY * np.eye(len(weights)), gradient)
        weights -= step
        if np.abs(step).max() < STEP_TOLERANCE:
            return weights
    raise ArithmeticError(f"The weights did not converge in {MAX_STEP_COUNT} steps.")


@click.command()
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
def main(data_directory: Path) -> None:
    """Print the cross-validated recall on the train split of DATA, and the weights from all of its folds."""
    train = read_source(data_directory).select_split("train")
    folds = [compute_fold_features(train, fold) for fold in range(FOLD_COUNT)]
    hit_count = sum(fold.count_hits(fit_weights([x for x in folds if x is not fold])) for fold in folds)
    target_count = sum(fold.target_count for fold in folds)
    click.echo(
        f"# The top {PROPOSAL_COUNT} contain {hit_count / target_count:.1%} of {target_count:,} edges."
    )
    for name, weights in zip(folds[0].names, fit_weights(folds).T, strict=True):
        click.echo(f'"{name}": {tuple((weights.round(2) + 0.0).tolist())},')


if __name__ == "__main__":
    main()
