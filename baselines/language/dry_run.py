"""Estimates the cost of a language model run, and subsamples a task for a trial run."""

import random
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from msgspec import structs

from baselines.language.requests import compute_response_cache_path, get_effective_parameters
from baselines.method import RunConfig
from evaluation.task import Inputs, Labels, Task

CHARACTERS_PER_TOKEN = 4
"""The common approximation for English. The exact count depends on the model's tokenizer."""


@dataclass(frozen=True)
class UsageEstimate:
    request_count: int
    cached_count: int
    input_tokens: int
    max_output_tokens: int

    def to_dict(self) -> dict[str, int]:
        """Return the estimate under the keys of `--dry-run --json`."""
        return {
            "requests": self.request_count,
            "cached": self.cached_count,
            "input_tokens": self.input_tokens,
            "most_output_tokens": self.max_output_tokens,
        }

    def __str__(self) -> str:
        return (
            f"Requests to send: {self.request_count:,} ({self.cached_count:,} more are cached)\n"
            f"Input tokens: about {self.input_tokens:,}\n"
            f"Output tokens: at most {self.max_output_tokens:,}"
        )


def estimate_usage(run: RunConfig, inputs: Inputs[Any]) -> UsageEstimate:
    """Return the requests and tokens that `run` would use on `inputs`, without sending a request."""
    build_prompt = import_module(run.method.module).build_prompt
    prompts = {build_prompt(sample, run) for sample in inputs.samples}
    parameters = get_effective_parameters(run)
    uncached_prompts = [
        prompt for prompt in prompts if not compute_response_cache_path(prompt, run, parameters).exists()
    ]
    return UsageEstimate(
        len(uncached_prompts),
        len(prompts) - len(uncached_prompts),
        sum(len(part) for prompt in uncached_prompts for part in prompt) // CHARACTERS_PER_TOKEN,
        len(uncached_prompts) * (parameters.get("max_completion_tokens") or parameters["max_tokens"]),
    )


def subsample_task(task: Task[Any, Any], sample_limit: int, seed: int) -> Task[Any, Any]:
    """Return the public `task` restricted to `sample_limit` random samples.

    For one `seed`, a larger limit selects a superset, so cached completions are reused.
    """
    labels, sample_count = task.labels["live"], len(task.inputs.samples)
    indices = sorted(random.Random(seed).sample(range(sample_count), sample_count)[:sample_limit])
    samples, clip_ids, targets = (
        tuple(column[index] for index in indices)
        for column in (task.inputs.samples, labels.clip_ids, labels.targets)
    )
    inputs = structs.replace(task.inputs, samples=samples)
    return Task(inputs, {"live": Labels(tuple(range(len(indices))), clip_ids, targets)})
