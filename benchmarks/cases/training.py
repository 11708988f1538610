"""Training the paper's linear baseline, against the authors' training at batch size 1."""

import importlib.util
from functools import partial

from baselines.generation.features import read_features
from baselines.registry import METHODS
from baselines.runner import build_run_config
from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkSkippedError, Measurement, time_call
from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.datasets.ego4d_easg.synthetic import REAL_DATASET_SCALE, write_synthetic_dataset
from evaluation.scoring import score_predictions
from evaluation.tracks import build_task
from evaluation.tracks.generation.track import EASG_CLS
from evaluation.tracks.generation.types import GraphScores

RECALL_TOLERANCE = 0.5
"""Each side is timed until its recall is within this of the reference model's final recall."""


def measure_linear_training(context: BenchmarkContext) -> Measurement:
    """Measure training time to the reference model's recall.

    The annotations are always synthetic, because synthetic features are rejected with real annotations.
    """
    if importlib.util.find_spec("torch") is None:
        raise BenchmarkSkippedError("needs torch")
    import torch

    from baselines.generation.alignment import align_features
    from baselines.generation.linear import fit_linear_heads
    from baselines.generation.synthetic_features import write_synthetic_features
    from benchmarks.peers.unbatched_linear import EPOCH_COUNT, UnbatchedLinearModel

    source_directory, feature_directory = (
        context.temporary_directory / "training",
        context.temporary_directory / "training-features",
    )
    write_synthetic_dataset(source_directory, context.seed, REAL_DATASET_SCALE)
    write_synthetic_features(source_directory, feature_directory, context.seed)
    dataset = read_source(source_directory)
    train, task = dataset.select_split("train"), build_task(EASG_CLS, dataset, "sample")
    features = read_features(align_features(feature_directory, lambda: source_directory), train)

    def compute_recall(scores: GraphScores) -> float:
        return score_predictions(scores, task).parts["live"].metrics[EASG_CLS.ranking_metric] or 0

    def train_batched(epoch_count: int) -> tuple[float, float]:
        options = {
            "features": feature_directory,
            "epochs": epoch_count,
            "device": "cpu",
            "retrain": True,
            "seed": context.seed,
        }
        run_config = build_run_config(METHODS["linear"], EASG_CLS.name, "sample", options)
        timed_predictor = time_call(partial(fit_linear_heads, train, features, run_config))
        return timed_predictor.elapsed_seconds, compute_recall(timed_predictor.value(task.inputs.samples))

    torch.set_num_threads(1)
    train_batched(1)  # Warm-up: constructing the first optimizer imports modules for about a second.
    torch.manual_seed(context.seed)
    reference_model = UnbatchedLinearModel(train, features)
    epoch_iterator, epoch_durations, recalls = reference_model.iter_training_epochs(), [], []
    for _ in range(EPOCH_COUNT):
        epoch_durations.append(time_call(partial(next, epoch_iterator)).elapsed_seconds)
        recalls.append(compute_recall(reference_model.predict_scores(task.inputs.samples)))
    target_recall = recalls[-1] - RECALL_TOLERANCE
    reference_epoch_count = next(
        epoch_count for epoch_count, recall in enumerate(recalls, 1) if recall >= target_recall
    )

    for epoch_count in range(1, EPOCH_COUNT + 1):
        seconds, recall = train_batched(epoch_count)
        if recall >= target_recall:
            break
    note = (
        f"generated features, one thread; R@20 {recall:.1f} after {epoch_count} epochs, against "
        f"{recalls[reference_epoch_count - 1]:.1f} after {reference_epoch_count} "
        f"and {recalls[-1]:.1f} after {EPOCH_COUNT}"
    )
    return Measurement(
        seconds,
        sum(epoch_durations[:reference_epoch_count]),
        note,
        constraints_satisfied=recall >= target_recall,
    )


CASES = (
    BenchmarkCase(
        "linear-training",
        "The linear baseline, trained to the `easg-cls` recall of one graph a step",
        "one graph a step, until it has that recall",
        measure_linear_training,
        min_speedup=10,
    ),
)
