"""The base URL, parameters and response cache path of a run's requests."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from baselines.language.prompts import Prompt
from baselines.method import MethodError, RunConfig
from evaluation.cache import get_cache_directory, open_atomic

_RESERVED_PARAMETERS = {"model", "messages", "stream", "n"}


def get_base_url(run: RunConfig) -> str:
    """Return the base URL from `run` or OPENAI_BASE_URL.

    There is no default, so that annotations and the API key are sent only to a URL that the user set.
    """
    url: str = (run.options["base_url"] or os.environ.get("OPENAI_BASE_URL", "")).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise MethodError(
        "Set --base-url or OPENAI_BASE_URL to an HTTP(S) URL, "
        "such as http://127.0.0.1:8000/v1 or https://api.openai.com/v1."
    )


def build_request_parameters(run: RunConfig, rejected_names: Collection[str] = ()) -> dict[str, Any]:
    """Return the request parameters of `run`, other than the model and the messages.

    The defaults in `rejected_names` are omitted, except that `max_tokens` becomes `max_completion_tokens`.
    """
    defaults = {"max_tokens": run.options["max_tokens"], "temperature": 0, "seed": run.seed}
    custom_parameters = parse_custom_parameters(run)
    if "max_tokens" in rejected_names or "max_completion_tokens" in custom_parameters:
        defaults["max_completion_tokens"] = defaults.pop("max_tokens")
    parameters = {name: value for name, value in defaults.items() if name not in rejected_names}
    return {name: value for name, value in (parameters | custom_parameters).items() if value is not None}


def parse_custom_parameters(run: RunConfig) -> dict[str, Any]:
    """Return the `--parameters` of `run`. Raise MethodError if they are invalid."""
    try:
        parameters = msgspec.json.decode(run.options["parameters"] or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise MethodError(
            f"""--parameters takes a JSON object, such as '{{"reasoning_effort": "low"}}': {error}."""
        ) from None
    if reserved_names := sorted(parameters.keys() & _RESERVED_PARAMETERS):
        raise MethodError(f"--parameters cannot set {', '.join(reserved_names)}, which the method controls.")
    for name in parameters.keys() & {"max_tokens", "max_completion_tokens"}:
        if type(parameters[name]) is not int or parameters[name] < 1:
            raise MethodError(f"{name} in --parameters must be a positive integer, not {parameters[name]!r}.")
    return parameters


def load_rejected_names(run: RunConfig) -> frozenset[str]:
    """Return the names of the default parameters that the model of `run` rejected in earlier requests."""
    path = _compute_model_cache_path(run)
    return frozenset(path.read_text().split() if path.exists() else ())


def save_rejected_names(run: RunConfig, rejected_names: Collection[str]) -> None:
    """Store `rejected_names` for the model of `run`, so that later runs compute the same cache keys."""
    with open_atomic(_compute_model_cache_path(run), 0o600) as file:
        file.write(" ".join(sorted(rejected_names)).encode())


def get_effective_parameters(run: RunConfig) -> dict[str, Any]:
    """Return the parameters that the requests of `run` contain, given what its model has rejected."""
    return build_request_parameters(run, load_rejected_names(run))


def compute_response_cache_path(prompt: Prompt, run: RunConfig, parameters: dict[str, Any]) -> Path:
    """Return the cache path of the response to `prompt` in `run`, requested with `parameters`.

    The key includes the base URL, because two endpoints can serve different models under one name.
    """
    key = [get_base_url(run), run.options["model"], parameters, prompt.build_messages()]
    return _compute_cache_path(key, ".txt")


def _compute_model_cache_path(run: RunConfig) -> Path:
    return _compute_cache_path([get_base_url(run), run.options["model"]], ".rejected")


def _compute_cache_path(key: list[Any], suffix: str) -> Path:
    digest = hashlib.sha256(msgspec.json.encode(key)).hexdigest()
    return get_cache_directory() / "replies" / f"{digest}{suffix}"
