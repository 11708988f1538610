import pytest


@pytest.fixture(scope="session")
def compute_action_top5(sample_dataset, get_task):
    """A function from (name, track, **options) to the method's action_top5 on the sample split."""
    from baselines.registry import METHODS
    from baselines.runner import compute_predictions
    from evaluation.scoring import score_predictions

    def compute_score(name, track, **options):
        predictions = compute_predictions(METHODS[name], sample_dataset, get_task(track).inputs, options)
        return score_predictions(predictions, get_task(track)).parts["live"].metrics["action_top5"]

    return compute_score
