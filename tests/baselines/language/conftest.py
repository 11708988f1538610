import pytest

from baselines.language.dry_run import subsample_task
from baselines.registry import METHODS
from baselines.runner import compute_predictions


@pytest.fixture
def run_llm_method(chat_server, sample_dataset, get_task):
    """A function from (track, **options) to six samples and the language model's predictions for them."""

    def run_method(track, **options):
        inputs = subsample_task(get_task(track), 6, seed=0).inputs
        method = METHODS[f"llm-{track.partition('-')[0]}"]
        return inputs.samples, compute_predictions(
            method, sample_dataset, inputs, {"model": "echo-model", **options}
        )

    return run_method
